// size: 41 5
// Values whose ranges let the optimiser drop a clamp, a saturation or the test for a huge angle, and some that nearly do.
use probe.FLOATS

fn run(x: U32, y: U32) -> UVec4 {
    let a = FLOATS[x] as F32 * [1.0, -1.0, 1e-30, 40000.1, 1e20][y]
    let (part, unit) = (fract(a), clamp(a, 0.0, 1.0))
    print((smoothstep(0.0, 1.0, part), min(part, 1.0), max(part, 0.0), max(-unit, 0.0), min(unit, -0.0), max(0.0, unit)))
    print((sin(8000.0 * atan2(a, 3.0)), cos(12000.0 * atan2(-a, -3.0)), sin(32768.0 * unit), sin(40000.0 * unit), exp(sin(a))))
    print(((unit * 2147483520.0) as I32, (unit * 2147483648.0) as I32, (part * 9.0) as I32, (9.0 * sin(a)) as I32, floor(a) as I32))
    print((part < 2.0, 2.0 > unit, part > 1.0, unit < 0.0, (x & 255) as F32 > 254.0, 1.0 / (unit + 1.0) < 1.0))
    uvec4(x)
}
