// exit: 0
// An expression that never finishes can stand anywhere.
struct Point { x: Int, y: Int }

fn stuck() -> Never { loop {} }
fn add(a: Int, b: Int) -> Int { a + b }

fn leave(at: Int) -> Int {
    let a = add(1, if at == 0 { return 10 } else { 1 })
    let b = [1, if at == 1 { return 11 } else { 2 }][1]
    let c = Point { x: 1, y: match at { 2 => return 12, 99 => stuck(), _ => 3 } }.y
    let d = at != 3 || return 13
    if at == 4 {
        add(return 14, stuck())
    }
    if at == 5 {
        let never: Int = if a > 0 { return 15 } else { return 16 }
        return never
    }
    a + b + c
}

fn nothing(n: Int) {
    if n > 0 { return }
    if n < 0 { 1 } else { false }
}

fn main() {
    for at in 0..6 {
        assert(leave(at) == 10 + at)
    }
    assert(leave(6) == 7)
    nothing(1)
    nothing(-1)
    let early = (n: Int) => { if n > 0 { return 1 }; 2 }
    assert(early(1) + early(0) == 3)
}
