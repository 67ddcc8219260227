// faults: no arm of this `match` fits
fn run(x: U32, y: U32) -> UVec4 {
    uvec4(match (x % 5, y % 2 == 1) { (n, false) => n, (0, _) => 7, (n, _) if n + y != 4 => 8 })
}
