// Short loops whose lanes leave with the values that an iteration began with: in the first iteration, at a uniform limit,
// and for a loop further out.
// size: 45 5

fn escape(c: Vec2) -> (Vec2, I32) {
    var (z, steps) = (c, 0)
    while steps < 20 && dot(z, z) < 4.0 {
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c
        steps += 1
    }
    return (z, steps)
}

fn first_multiple(start: U32, of: U32) -> U32 {
    var (a, b) = (start, 1 as U32)
    loop {
        if a & of == 0 { return a * 1000 + b }
        let sum = a + b
        b = a
        a = sum
    }
}

fn run(x: U32, y: U32) -> UVec4 {
    let (z, steps) = escape(vec2(x as F32 / 15.0 - 2.2, y as F32 / 5.0))
    var (left, is_odd, wide) = (x + y, false, y as U64)
    while left > 3 { left -= 2; is_odd = !is_odd; wide += wide << 9 }
    let rest = first_multiple(x, 3) ^ left ^ (wide >> 20) as U32 ^ if is_odd { 64 } else { 0 }
    uvec4(float_bits_to_uint(z.x), float_bits_to_uint(z.y), steps as U32, rest)
}
