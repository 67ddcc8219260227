fn main() -> Int {
    var f = (n: Int) => n
    var rounds = 0
    while (rounds += 1) < 3 {
        let inner = f
        f = (n) => inner(n) + 1 // fails: would contain itself
    }
    f(0)
}
