// budget: 24
// Each lane has a budget of its own, and some use all of it.
fn run(x: U32, y: U32) -> UVec4 {
    var sum: U32 = 0
    if x % 2 == 0 { for i in 0..24 { sum += i * y } } else { for i in 0..20 { sum += i + x } }
    if x % 4 == 1 { for i in 0..4 { sum *= i + 1 } }
    uvec4(sum)
}
