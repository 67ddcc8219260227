const SIZE: Int = size()

fn size() -> Int {
    SIZE + 1 // fails: its own value
}

fn main() -> Int { SIZE }
