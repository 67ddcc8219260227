use probe.Trace

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    // Some angles are huge, and so take the branch within each function.
    let angle = (x * x * y) as F32 * 97.3
    // A call in one arm is not seen by the lanes of the other, nor by those after both.
    if x % 2 == 0 { trace.note(vec3(sin(angle), cos(angle), sin(angle))) } else { trace.note(sin(angle) * 2.0) }
    trace.note(vec4(sin(angle), cos(angle), -sin(angle), cos(angle)))
    // A call that no iteration changes moves out of the loop, past the exits of some lanes.
    for turn in 0..(x + y) % 4 {
        if turn == x % 3 { break }
        trace.note(tan(angle + 1.0) + turn as F32)
    }
    trace.color()
}
