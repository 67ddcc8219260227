// exit: 0
// Ranges at the ends of their types, and exits from the head of a loop.
fn count(from: U8, to: U8) -> Int {
    var n = 0
    for i in from..=to {
        n += 1
    }
    n
}

fn search(limit: Int) -> Int {
    var n = 0
    loop {
        if (n += 3) > limit {
            return n
        }
    }
}

fn main() {
    assert(count(0, 255) == 256 && count(255, 255) == 1 && count(5, 4) == 0 && search(10) == 12)
    var n = 0
    for i in (120 as I8)..=127 {
        if i % 2 == 0 { continue }
        n += 1
    }
    for i in 5..2 {
        n = 100
    }
    var end = 3
    for i in -3..end {
        end = 100
        n += 1
    }
    for i in 0..2000 {
        n += 1
    }
    assert(n == 2010)

    var trace = 0
    for outer in 1..9 {
        defer trace = trace * 10 + outer
        var inner = 0
        while { if outer == 2 { continue }; if outer == 3 && inner == 1 { break }; inner < 2 } {
            inner += 1
            trace = trace * 10
        }
        trace += 5
    }
    assert(trace == 51203)
}
