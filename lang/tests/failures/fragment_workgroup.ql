@workgroup static tint: Vec4

@fragment
fn shade() -> Vec4 { tint } // fails: only the compute stage has workgroup memory
