// A closure's parameters get their types from wherever they can, even a later call.
struct Point { x: Int, y: Int }
struct Handler { run: (Point) -> Int = (p) => p.y }

extend Point {
    fn sum(self) -> Int { self.x + self.y }
}

fn apply[T, U](step: (T) -> U, value: T) -> U { step(value) }
fn adder(by: Int) -> (Int) -> Int { move (n) => n + by }
fn yes(n: Int) -> Bool { n > 0 }

const CHOICE: (Int) -> Int = if yes(1) { adder(1) } else { (n) => n }

fn main() {
    let point = Point { x: 1, y: 2 }
    let first = (p) => p.x //~ type (Point) -> Int
    let both = (p) => first(p) + p.sum() //~ type (Point) -> Int
    assert(both(point) == 4)
    let scale = (v, by) => v * by //~ type (Vec2, F32) -> Vec2
    assert(scale(vec2(1.0, 2.0), 2).y == 4.0)
    assert(apply((p) => p.y, point) == 2)
    let invoke = (step) => step(3) //~ type ((Int) -> Int) -> Int
    assert(invoke(adder(4)) == 7)
    let uncalled = (n) => n + 1 //~ type (I32) -> I32
    let leaves = (n: Int) => { if n > 0 { return 1 }; 2 } //~ type (Int) -> I32
    assert(leaves(1) + leaves(0) == 3)
    assert(Handler {}.run(point) == 2 && apply(Point.sum, point) == 3)
    var held = adder(1)
    assert((held = adder(5))(1) == 6 && CHOICE(1) == 2)
    assert(match point.x { 1 => held, _ => CHOICE }(2) == 7)
    let flag = true
    assert(match 3 { n if (flag) && ((m) => m == 3)(n) && (flag) => true, _ => false })
}
