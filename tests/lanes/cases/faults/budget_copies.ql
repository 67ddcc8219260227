// budget: 600
// faults: this loop exhausted the iteration budget
// Copies are charged only within a loop, and the fault names a `while` and not the `for` in a function that it calls.
fn turned(values: [U32; 48], by: U32) -> [U32; 48] {
    var copy = values
    for i in 0..by { copy[i] += 1 }
    copy
}

fn run(x: U32, y: U32) -> UVec4 {
    var values = turned([x; 48], 2)
    var left = x * y / 8
    while left > 0 {
        left -= 1
        if x % 2 == 0 { values = turned(values, y) }
    }
    uvec4(values[y])
}
