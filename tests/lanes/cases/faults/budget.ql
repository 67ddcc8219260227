// budget: 40
// faults: this loop exhausted the iteration budget
// Lanes spend at different rates, and in different rows run out in different loops.
fn run(x: U32, y: U32) -> UVec4 {
    var sum: U32 = 0
    if x % 2 == 0 { for i in 0..12 { sum += i; if i == y { break } } }
    var left = x * y / 3
    while left > 0 { left -= 1; sum += left }
    if x == 15 && y == 1 { loop {} }
    for i in 0..y * 2 { sum += i }
    uvec4(sum)
}
