fn get(index: I8) -> Int {
    [0; 300][index] // fails: index out of range
}

fn main() -> Int { get(127) + get(-1) }
