// budget: 900
// faults: this loop exhausted the iteration budget
// Work that only some lanes or iterations do is charged to those alone: a long branch, what follows a `continue`, and a
// `for` that is left early.
use probe.scramble

fn run(x: U32, y: U32) -> UVec4 {
    var (sum, left) = (0.0, y + 1)
    while left > 0 {
        left -= 1
        if (x + left) % 3 == 0 { sum += scramble(x) as F32 }
        for i in 0..50 { sum = sin(sum); if i * 4 > x { break } }
        if x % 2 == 0 { continue }
        sum = pow(sum, 1.5) + cos(sum)
    }
    uvec4(float_bits_to_uint(sum))
}
