// for T in I8 U32 I64 U64
// faults: index out of range
fn run(x: U32, y: U32) -> UVec4 {
    var items = [1, 2, 3]
    // The low word of the widest index is in range, and the signed ones are negative.
    let wild = if x > 3 && x + y == 11 { !0 << 32 - (y % 2) } else { 0 }
    items[(x % 3) as T + wild] = x
    if x == 2 * y && y > 0 { uvec4(items[y as T]) } else { uvec4(items[0]) }
}
