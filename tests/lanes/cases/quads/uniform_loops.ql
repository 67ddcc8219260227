use probe.Trace

@uniform static layers: I32 = 3

// No lane ends early here, so outside branches a derivative needs no mask.
fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    var height = (x * x + 3 * y) as F32
    for layer in 0..layers {
        height = sin(height) + layer as F32 * x as F32
        trace.note(fwidth(height))
        if x % 3 == 0 { trace.note(dfdx(height) + dfdx(cos(height))) }
    }
    for layer in 0..2 { height += dfdy(height * (layer + 1) as F32) }
    trace.note(dfdx(height))
    trace.color()
}
