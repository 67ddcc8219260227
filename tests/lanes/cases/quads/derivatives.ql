use probe.Trace

@uniform static level: F32 = 3.5

fn slope(value: F32, x: U32) -> F32 {
    if x % 7 == 3 { return -1 }
    dfdx(value) + 10 * dfdy(value)
}

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    let height = (x * x * 3 + y * y * x + y) as F32
    trace.note(vec3(dfdx(height), dfdy(height), dfdx(dfdy(height))))
    trace.note(vec2(dfdx(level), dfdy(level / 0)))
    if (x + y * y) % 3 != 0 { trace.note(fwidth(vec2(height, x))) } else { trace.note(dfdy(height)) }
    var running = height
    for turn in 0..(x / 2 + y) % 4 + x % 3 {
        if (x + turn) % 5 == 0 { continue }
        running += dfdx(running * turn as F32)
    }
    // Lanes that parted in a loop or a call meet again after it.
    trace.note(dfdy(running + slope(running, x + y)))
    let measure = if x % 4 == y % 4 { (v: F32) => dfdx(v) } else { (v: F32) => dfdy(v) }
    trace.note(measure(height))
    uvec4(trace.hash, running, 0, 0)
}
