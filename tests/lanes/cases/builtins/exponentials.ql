// size: 41 7
use probe.FLOATS

fn run(x: U32, y: U32) -> UVec4 {
    let a = FLOATS[x] as F32 * [1.0, -1.0, 0.7, 1e-3, 1.15, 35.1, 1e20][y]
    print((exp(a), exp2(a), log(a), log2(a), inverse_sqrt(a), pow(a, FLOATS[(x * y + y) % 41] as F32)))
    print((sinh(a), cosh(a), tanh(a), asinh(a), acosh(a), atanh(a)))
    uvec4(x)
}
