extern "c" {
    fn host_add(a: Int, b: Int) -> Int
}

fn main() -> Int {
    host_add(1, true)
}
