// Loops that would run in pairs, but for a uniform branch that has a uniform result beside a varying one.
// size: 45 5

fn run(x: U32, y: U32) -> UVec4 {
    var (sum, carried, weight) = (0.0, 0.0, 1.0)
    for count in 0..2000 {
        if count == 5 { break }
        for i in 0..count {
            var (factor, value) = (1.0, x as F32)
            if i == 1 { factor = 2.0; value = exp(x as F32 * 0.01 * i as F32) }
            sum += sqrt(value + i as F32) * (factor * 0.01)
        }
        for i in 0..count {
            var value = (x + y) as F32
            let scale = weight * 0.01
            if i % 2 == 0 { weight += 2.0; value = exp(x as F32 * 0.01 * i as F32) }
            carried += sqrt(value + i as F32) * scale
        }
    }
    uvec4(float_bits_to_uint(sum), float_bits_to_uint(carried), float_bits_to_uint(weight), y)
}
