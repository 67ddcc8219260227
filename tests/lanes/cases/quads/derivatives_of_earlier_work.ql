// A derivative in a branch uses what lanes outside the branch computed before it, even if nothing else does.
use probe.Trace

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    let wave = sin(40000.0 * x as F32 + y as F32)
    let chosen = if x % 2 == 0 { exp(0.1 * y as F32) } else { log(1.0 + x as F32) }
    if (x + 2 * y) % 3 == 0 { trace.note(vec2(dfdx(wave), dfdx(chosen))) }
    uvec4(trace.hash, 0, 0, 0)
}
