fn compose(f: (Int) -> Int, g: (Int) -> Int) -> (Int) -> Int {
    (x) => g(f(x)) // fails: would contain itself
}

fn power(n: Int) -> (Int) -> Int {
    if n == 0 { (x) => x + 1 } else { compose(power(n - 1), power(n - 1)) }
}

fn main() -> Int { power(3)(0) }
