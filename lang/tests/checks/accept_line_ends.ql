// Where a line ends a statement, and where it does not.
struct Pair { a: Int
    b: Int }

extend Pair {
    fn sum(self) -> Int { self.a + self.b }
}

fn seven() -> (Int) -> Int { (n) => n * 7 }

fn negated(n: Int) -> Int {
    let m = n
    -m
}

fn halves(n: Int) -> (Int, Int)
{
    let half = n / 2
    (half, n - half)
}

fn listed(n: Int) -> [Int; 1] {
    let m = n
    [m]
}

fn early(stop: Bool) {
    if stop { return }
    return
    assert(false)
}

fn main() {
    let deeper = 5
        - 2
    assert(deeper == 3 && negated(4) == -4)
    let binary = 5
    * 2
    + 1
    assert(binary == 11)
    let unfinished = 5 -
    2
    assert(unfinished == 3)
    let chained = Pair { a: 1, b: 2 }
    .sum()
    assert(chained == 3)
    let called = seven()
        (2)
    assert(called == 14)
    let enclosed = (5
    - 2)
    assert(enclosed == 3)
    let reopened = ({
        let a = 5
        -a
    })
    assert(reopened == -5)
    let picked = match halves(5)
    {
        (0, 0) => 0
        (2, 3) => 1
        _ => 2
    }
    if picked == 1 { early(true) }
    else { assert(false) }
    let a = 1; let b = 2 /* a line
    ends here */ let c = listed(3)[0];;
    if a < b { early(false) } assert(c == 3)
    while false {} (a, b)
}

@test
fn the_line_on_which_a_comment_ends_has_its_own_indent() {
    let difference = 5 /* and then
        less */ - 1
    /* This comment stands
     */ (assert(difference == 4))
}
