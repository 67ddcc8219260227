// exit: 0
// An assignment is an expression, and its target can be rooted anywhere.
struct Point { x: Int, y: Int }
struct Box { corners: [Point; 2], tag: (Int, Bool) }

fn make(x: Int) -> Box {
    Box { corners: [Point { x, y: 1 }, Point { x: 2, y: 3 }], tag: (4, true) }
}

fn main() {
    assert((make(0).corners[1].y = 7) == 7)
    assert((make(5).corners[0].x += 2) == 7)
    assert(([1, 2, 3][1] = 9) == 9)
    assert(((if true { make(1) } else { make(2) }).tag[0] *= 3) == 12)

    var b = make(1)
    var i = 0
    b.corners[i].x = i = 1
    assert(b.corners[0].x == 1 && i == 1)
    b.corners[i = 0].y += 10
    assert(b.corners[0].y == 11 && b.corners[1].y == 3)
    assert((b = make(8)).corners[0].x == 8)
    assert((b.corners[1] = Point { x: 6, y: 6 }).y + b.corners[1].x == 12)

    var n = 1
    n += (n = 5)
    assert(n == 6)
    assert(n + (n = 1) + n == 8)
    let (p, q, r) = (n, n = 2, n)
    assert(p == 1 && q == 2 && r == 2)

    var flag = false
    if flag = n == 2 {
        n = 3
    }
    while (n -= 1) > 0 {}
    assert(flag && n == 0)
    assert(match n = 4 { 4 if (n = 9) > 100 => 1, 4 => n, _ => 2 } == 9)
}
