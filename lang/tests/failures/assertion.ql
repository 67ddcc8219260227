fn main() {
    discard()
    assert(1 > 2) // fails: assertion failed
}
