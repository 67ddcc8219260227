// exit: 0
// A `var self` method runs on a copy of whatever is not a `var`, and an `impl` hides an `extend`.
struct Tally { count: Int, marks: [Int; 2] = [0, 0] }
const START: Tally = Tally { count: 40 }

impl Tally {
    fn add(var self, n: Int) -> Int { self.count += n; self.marks[1] = n; self.count }
    fn peek(self) -> Int { self.add(1) + self.count }
    fn kind(self) -> Int { 1 }
}
extend Tally { fn kind(self) -> Int { 2 } }

fn through(tally: Tally) -> Int { tally.add(5) + tally.count + tally.marks[1] }

fn main() -> Int {
    let fixed = Tally { count: 1 }
    assert(fixed.add(2) == 3 && fixed.count == 1 && fixed.marks[1] == 0)
    assert(through(fixed) == 7 && fixed.peek() == 3 && Tally { count: 7 }.add(1) == 8)
    assert(START.add(2) == 42 && START.count == 40)
    for tally in [fixed, START] { assert(tally.add(1) == tally.count + 1) }

    var live = fixed
    let inside = () => live.add(10) + live.count + live.marks[1]
    let bound = live.add
    assert(inside() == 12 && bound(3) == 4 && bound(3) == 4 && live.count == 1)
    assert(live.add(8) == 9 && live.count == 9)
    live.kind() - 1
}
