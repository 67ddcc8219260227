// exit: 0
// Any expression can be called, and it is evaluated before the arguments.
struct Table { step: (Int) -> Int, steps: [(Int) -> Int; 2] }
enum Action { Nothing, Apply((Int) -> Int) }

fn double(n: Int) -> Int { n * 2 }
fn negate(n: Int) -> Int { -n }
fn same[T](value: T) -> T { value }
fn adder(by: Int) -> (Int) -> Int { (n) => n + by }

fn chooser(which: Int) -> (Int) -> Int {
    if which == 0 {
        return double
    }
    match which {
        1 => adder(100),
        _ => { let table = [which, 7, 8]; (n) => table[n] },
    }
}

const TABLE: Table = Table { step: adder(3), steps: [negate, (n) => n * n] }
const PICKED: (Int) -> Int = if TABLE.steps[0](1) < 0 { chooser(5) } else { double }

fn run(action: Action, n: Int) -> Int {
    match action {
        Action.Nothing => n,
        Action.Apply(step) => step(n),
    }
}

fn main() {
    var results = [0; 3]
    for which in 0..3 {
        results[which] = chooser(which)(1)
    }
    assert(results[0] == 2 && results[1] == 101 && results[2] == 7)
    assert((TABLE.step)(1) == 4 && TABLE.steps[results[0] - 1](5) == 25 && PICKED(0) == 5)
    assert((double, negate)[1](4) == -4 && { let f = double; f }(4) == 8 && same(adder)(1)(2) == 3)
    assert(run(Action.Apply(same), 3) == 3 && run(Action.Apply(adder(2)), 3) == 5 && run(Action.Nothing, 6) == 6)

    var f = double
    assert(f({ f = negate; 5 }) == 10 && f(5) == -5)
    assert((f = adder(9))(1) == 10)

    var table = TABLE
    table.steps[results[0] - 2] = chooser(9)
    table.step = f
    assert(table.steps[0](0) == 9 && table.steps[1](3) == 9 && (table.step)(0) == 9)

    var n = 1
    for step in (double, adder(1), TABLE.steps[1]) {
        n = step(n)
    }
    assert(n == 9)
}
