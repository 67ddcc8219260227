// Work that is computed before a branch and used in only one arm, or in an arm and elsewhere.
// size: 70 5
use probe.Trace

const ROWS: [Vec4; 3] = [vec4(1.0, 2.0, 3.0, 4.0), vec4(5.0, 6.0, 7.0, 8.0), vec4(9.0, 10.0, 11.0, 12.0)]

fn early(x: U32, y: U32) -> F32 {
    let (near, far) = (sin(x as F32 * 900.0), exp(y as F32 - 0.1 * x as F32))
    let farther = atan2(far, near)
    if x < 40 { return near }
    if y == 2 { return far }
    farther
}

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    let row = ROWS[x % 3]
    let (first, second, shared) = (log(row.x + x as F32), cos(row.y * y as F32), tanh(x as F32 - row.z))
    if x % 5 == 0 { trace.note(first + shared) } else { trace.note(second * shared) }
    var carried = pow(x as F32, 0.7)
    for turn in 0..(x + y) % 4 {
        let (next, last) = (sin(carried), cos(carried + row.w))
        if turn == 2 {
            trace.note(last)
            break
        }
        if (x + turn) % 2 == 0 { carried = next }
    }
    let chosen = asin(fract(carried))
    trace.note(early(x, y))
    uvec4(trace.hash, 1000.0 * (if y > 2 { 1.0 } else { chosen }), 0, 0)
}
