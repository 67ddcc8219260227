fn spin() -> Int { // fails: too many steps
    loop {}
}

const NEVER: Int = spin()

fn main() -> Int { NEVER }
