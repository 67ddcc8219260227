fn walk(n: Int, then: (Int) -> Int) -> Int {
    if n == 0 { then(1) } else { walk(n - 1, (x) => then(x)) + walk(n - 1, (x) => -then(x)) } // fails: would contain itself
}

fn main() -> Int { walk(3, (x) => x) }
