fn name(n: Int) -> Int {
    match n { 0 => 1, k if k > 5 => 2 } // fails: no arm
}

fn main() -> Int { name(0) + name(3) }
