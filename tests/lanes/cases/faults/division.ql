// for T in U8 I32 I64
// faults: integer division by zero
fn run(x: U32, y: U32) -> UVec4 {
    let (a, b) = (x as T, y as T)
    if x % 2 == 1 { uvec4(100 / (a - b - 4)) } else { uvec4(100 % (a + b - 10)) }
}
