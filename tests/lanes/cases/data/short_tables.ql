use probe.{FLOATS, Trace}

// They fill less than one register, one, two and four of some width, and more than those.
const FEW: [Vec3; 3] = [vec3(1, 2, 3), vec3(4, 5, 6), vec3(7, 8, 9)]
const EIGHT: [U32; 8] = [11, 12, 13, 14, 15, 16, 17, 18]
const WIDE: [U64; 5] = [0x1_0000_0002, 0x3_0000_0004, 0x5_0000_0006, 0x7_0000_0008, 0x9_0000_000a]
const GRID: [[I32; 5]; 4] = [[1, 2, 3, 4, 5], [6, 7, 8, 9, 10], [11, 12, 13, 14, 15], [16, 17, 18, 19, 20]]

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    trace.note(FEW[(x + y) % 3])
    trace.note(WIDE[x % 5])
    trace.note(GRID[y % 4][x % 5])
    trace.note(FLOATS[(3 * x + y) % 41])
    // The lanes that stay out have indices beyond the table.
    if x < 8 { trace.note(EIGHT[x]) }
    trace.color()
}
