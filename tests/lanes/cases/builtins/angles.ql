// size: 41 7
use probe.FLOATS

fn run(x: U32, y: U32) -> UVec4 {
    let a = FLOATS[x] as F32 * [1.0, -1.0, 0.7, 1e-3, 97.3, 40000.1, 1e20][y]
    print((radians(a), degrees(a), sin(a), cos(a), tan(a), asin(a), acos(a), atan(a)))
    print(atan2(a, FLOATS[(x * y + y) % 41] as F32))
    uvec4(x)
}
