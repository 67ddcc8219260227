// Loops whose iterations run in pairs, with every count from none to five, and values that pass from one carried
// variable to another.
// size: 45 5

fn run(x: U32, y: U32) -> UVec4 {
    var (sum, last, before, steps) = (0.0, x as F32, y as F32, 0)
    for count in 0..2000 {
        if count == 6 { break }
        var weight = 1.0
        for i in 0..count {
            let length = sqrt((x * x + y) as F32 + i as F32)
            before = last
            last = weight / (1.0 + length)
            sum = 0.75 * sum + before * sin(length)
            weight += 0.5
            steps += 1
        }
        sum += weight * before
    }
    if x % 3 == 0 { for i in 0..steps { sum += 1.0 / (x as F32 + 0.5 + i as F32) } }
    uvec4(float_bits_to_uint(sum), float_bits_to_uint(last), float_bits_to_uint(before), steps as U32)
}
