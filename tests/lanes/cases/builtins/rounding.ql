// size: 41 9
use probe.FLOATS

fn run(x: U32, y: U32) -> UVec4 {
    let (wide, other) = (FLOATS[x], FLOATS[(x * y + y * 5) % 41])
    let (a, b, c) = (wide as F32, other as F32, FLOATS[y + 10] as F32)
    print((sign(a), round_even(a), fract(a), mod(a, b), modf(a), a % b, wide % other))
    print((clamp(a, b, c), mix(a, b, c), mix(a, b, a < c), step(a, b), smoothstep(a, b, c), fma(a, b, c)))
    print((frexp(a), ldexp(a, [0, 1, -1, 127, -149, 280, -280, 2147483647, -2147483648][y])))
    print((float_bits_to_int(a * b), int_bits_to_float((x * 0x0631_f00d) as I32), uint_bits_to_float(y << 29)))
    float_bits_to_uint(vec4(a, -a, a - b, sqrt(a)))
}
