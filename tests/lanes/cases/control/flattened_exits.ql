// Short constructs that become selects: early returns from nested branches, a `match`, and jumps in an unrolled loop.
// size: 45 5

fn classify(x: U32, y: U32) -> (F32, U32) {
    var a = x as F32
    if x & 1 == 0 {
        if y & 1 == 0 { return (sqrt(a), 1) }
        a = -a
        if x & 2 == 0 { a += 3.0 } else if y == 3 { return (a, y) }
    } else if x > 40 {
        return (a / 3.0, 7)
    }
    if a > 20.0 { return (a * a, x) }
    return (1.0 / a, x + y)
}

fn pick(x: U32, y: U32) -> U32 {
    match (x + y) % 6 {
        0 => x * 3 + 1,
        n if n < 3 => { if y > 2 { return x ^ 85 }; x / 3 }
        3 => (sqrt(x as F32) * 9.0) as U32,
        _ => y << 4,
    }
}

fn first_bit(x: U32) -> U32 {
    for bit in 0..4 {
        if x >> bit as U32 & 1 != 0 { return bit as U32 }
    }
    99
}

fn run(x: U32, y: U32) -> UVec4 {
    let (number, kind) = classify(x, y)
    uvec4(float_bits_to_uint(number), kind, pick(x, y), if y != 1 { first_bit(x) } else { 5 })
}
