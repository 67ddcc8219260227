// fragment only
// With no derivative to serve, a lane that discards does no more that can be seen.
use probe.record

fn sift(n: U32) -> U32 {
    if n % 5 == 0 { discard() }
    n + 1
}

fn run(x: U32, y: U32) -> UVec4 {
    var sum = record(x)
    for turn in 0..x % 3 { sum += sift(x + y + turn); print(turn) }
    if y == 4 { discard() }
    if x == 6 { discard(); assert(false) }
    uvec4(sum, record(y), 0, 0)
}
