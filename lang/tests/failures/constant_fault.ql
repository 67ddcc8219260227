fn share(among: Int) -> Int {
    12 / among // fails: cannot work out `EACH`: integer division by zero
}

const EACH: Int = share(0)

fn main() -> Int { EACH }
