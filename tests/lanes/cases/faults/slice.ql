// faults: index out of range
@uniform static rows: Slice[UVec3]

fn run(x: U32, y: U32) -> UVec4 { uvec4(rows[x * y / 9], 0) }
