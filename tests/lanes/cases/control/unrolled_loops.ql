use probe.Trace

@uniform static phase: F32 = 0.7
@uniform static weights: [F32; 4] = [0.5, -2.0, 3.0, 0.25]

const TAPS: [I32; 5] = [3, -1, 4, -1, 5]

fn first_above(limit: F32) -> I32 {
    for at in 0..4 { if weights[at] > limit { return at } }
    -1
}

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    // What depends on the counter alone becomes a constant, or is computed once for each call.
    var sums = [0.0; 4]
    for row in 0..3 {
        for column in 0..4 { sums[column] += weights[column] * sin(phase * row as F32 + column as F32) * x as F32 }
    }
    trace.note(sums)
    // Only some lanes store to an array whose indices become constants.
    var kept = [1, 2, 3, 4, 5]
    if (x + y) % 3 == 1 {
        for at in 0..5 {
            if TAPS[at] < 0 || at as U32 == y { continue }
            kept[at] = TAPS[at] * x as I32
        }
    }
    trace.note(kept)
    // Loops that count in floats, test last, never start, or are left early by a uniform or by some lanes.
    var (scale, value) = (1.0, x as F32)
    while scale < 9.0 {
        value += cos(value * scale + 40000.0 * y as F32) / scale
        scale += scale
    }
    var turns = 0
    while true {
        value = value * 0.5 + turns as F32
        turns += 1
        if turns == 3 { break }
    }
    for never in 4..4 { value = 0.0 }
    trace.note(vec3(value, first_above(phase), first_above(x as F32 - 4.0)))
    trace.color()
}
