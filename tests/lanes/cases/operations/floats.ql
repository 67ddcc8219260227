// for T in F32 F64
// size: 41 41
use probe.FLOATS

fn one(a: T) {
    print((-a, abs(a), sqrt(a), floor(a), ceil(a), trunc(a), round(a), is_nan(a), is_inf(a)))
    print((a as I8, a as U8, a as I16, a as U16, a as I32, a as U32, a as I64, a as U64, a as F32, a as F64))
    print((a + 0.0, a - 0.0, a - -0.0, 0.0 - a, a * 0.0, a * 1.0, a * -1.0, a / 1.0, a / 3.0, a / 4.0, a - a, a / a))
    print((min(a, 0.0), min(0.0, a), max(a, -0.0), max(-0.0, a), clamp(a, 0.0, 1.0), a == a, a < a))
}

fn two(a: T, b: T) {
    print((a + b, a - b, a * b, a / b, a * b + a, min(a, b), max(a, b), if a <= b { a } else { b }))
    print((a == b, a != b, a < b, a <= b, a > b, a >= b, !(a < b), !(a >= b)))
}

fn run(x: U32, y: U32) -> UVec4 {
    let (a, b) = (FLOATS[x] as T, FLOATS[y] as T)
    two(a, b)
    if y == 0 { one(a) }
    if x == 0 {
        one(b)
        two(b, FLOATS[40 - y] as T)
    }
    uvec4(x)
}
