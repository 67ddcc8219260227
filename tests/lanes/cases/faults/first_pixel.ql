// faults: assertion failed
// The fault that is reported is the first in reading order, which is not the first to happen.
fn run(x: U32, y: U32) -> UVec4 {
    for turn in 0..20 { assert(y == 0 || x < 3 || x + turn != 21 + y % 2) }
    uvec4(x)
}
