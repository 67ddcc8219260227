// for T in I8 I16 I32 I64 U8 U16 U32 U64
// size: 31 31
// In the vertex stage `b` and `c` are the same in all lanes, which tries the scalar form of each operation too.
use probe.INTEGERS

fn show(a: T, b: T) {
    print((a + b, a - b, a * b, a & b, a | b, a ^ b, a << b, a >> b, min(a, b), max(a, b)))
    print((a == b, a != b, a < b, a <= b, a > b, a >= b, -a, !a, abs(a), sign(a)))
    if b != 0 { print((a / b, a % b)) }
    print((a / 7, a % 7, a / 8, a % 8, a / !0, a % !0, a * 5, a << 3, a >> 3, a >> 70))
    print((a as I8, a as U16, a as I32, a as U32, a as I64, a as U64, a as F32, a as F64, (a < b) as T))
}

fn run(x: U32, y: U32) -> UVec4 {
    let (a, b, c) = (INTEGERS[x] as T, INTEGERS[y] as T, INTEGERS[(y + 4) % 31] as T)
    show(a, b)
    if x == 0 { show(b, c) }
    uvec4((a ^ b) as U32)
}
