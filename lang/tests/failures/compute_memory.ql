@workgroup static large: [Vec4; 4097]

@compute @workgroup_size(1)
fn run() { large[0].x = 1 } // fails: this stage is too large
