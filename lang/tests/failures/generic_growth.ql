fn nest[T](value: T, n: Int) -> Int {
    if n == 0 { 0 } else { nest((value, value), n - 1) } // fails: type arguments of this function are too large
}

fn main() -> Int { nest(true, 2) }
