// Values that are the same in all lanes within a loop, but that lanes take out of it at different times.
use probe.Trace

@uniform static limit: U32 = 9
@uniform static gain: F32 = 1.7
@uniform static wanted: Bool = true

fn first_above(threshold: F32) -> (U32, F32) {
    var level = gain
    for turn in 0..limit {
        level *= gain
        if level > threshold { return (turn, level) }
    }
    (limit, gain)
}

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    var (count, seen, marks) = (0 as U32, false, [0 as U32; 4])
    while count < limit {
        marks[count % 4] += count
        if count == x { break }
        if count == 3 && wanted { seen = true }
        count += 1
    }
    var level = sin(gain)
    if x % 2 == 0 { level = if wanted { exp(gain) } else { log(gain) } }
    if y > limit / 2 { level += sqrt(y as F32) }
    let (turn, reached) = first_above((x * y) as F32)
    trace.note(vec2(level, reached))
    trace.note(marks)
    uvec4(trace.hash, count, seen, turn)
}
