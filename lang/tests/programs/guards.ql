// exit: 0
// Any expression can be a guard, and it runs only once its pattern fits.
struct State { ready: Bool, levels: [Int; 3] }
enum Shape { Dot, Line(Int), Frame { size: (Int, Int), state: State } }

const LIMIT: Int = 4
static IDLE: State = State { ready: false, levels: [1, 2, 3] }

fn state(ready: Bool) -> State { State { ready, levels: [7, 8, 9] } }
fn positive(n: Int) -> Bool { n > 0 }
fn negative(n: Int) -> Bool { n < 0 }

fn classify(shape: Shape) -> Int {
    match shape {
        Shape.Line(LIMIT) => 1,
        Shape.Line(n) if (if n % 2 == 0 { positive } else { negative })(n) => 2,
        Shape.Line(n) if match n { 3 => state(true), _ => IDLE }.ready => 3,
        Shape.Line(n) if { if n == 5 { return 40 }; false } => 4,
        Shape.Line(n) if [n, n + 1][1] == state(false).levels[1] => 5,
        Shape.Frame { size: (0, h), .. } if ((k: Int) => k + h)(1) == 3 => 6,
        Shape.Frame { state: State { ready: true, levels: [a, _, c] }, size } if a + c == size[0] => 7,
        Shape.Dot if IDLE.ready => 8,
        _ => 9,
    }
}

fn main() {
    assert(classify(Shape.Line(4)) == 1 && classify(Shape.Line(6)) == 2 && classify(Shape.Line(-1)) == 2)
    assert(classify(Shape.Line(3)) == 3 && classify(Shape.Line(5)) == 40 && classify(Shape.Line(7)) == 5)
    assert(classify(Shape.Frame { size: (0, 2), state: IDLE }) == 6)
    assert(classify(Shape.Frame { size: (16, 2), state: state(true) }) == 7)
    assert(classify(Shape.Frame { size: (16, 2), state: state(false) }) == 9 && classify(Shape.Dot) == 9)

    var tried = 0
    var values = [1, 2]
    let seen = match values {
        [0, _] if (tried += 100) > 0 => 0,
        [1, _] if (values[1] = 50) + (tried += 1) < 0 => 0,
        [_, second] => second,
    }
    assert(seen == 2 && tried == 1)

    var sum = 0
    for i in 0..6 {
        sum += match i {
            1 if { continue } => 100,
            n if n == 4 && { break } => 100,
            n => n,
        }
    }
    assert(sum == 5)
}
