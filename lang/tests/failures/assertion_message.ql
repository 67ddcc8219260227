fn main() {
    assert(1 > 2, "100% \"wrong\" {x}") // fails: assertion failed: 100% "wrong" {x}
}
