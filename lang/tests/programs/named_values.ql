// exit: 0
// Bound methods and tuple variants as function values.
struct Gain { by: Int, table: [Int; 2] = [3, 4] }
enum Slot[T] { Empty, Left(T), Right(T), Both(T, T) }
use Slot.Right

trait Offset { fn shifted(self, n: Int) -> Int { n + 1 } }
impl Offset for Gain {}
impl Gain {
    fn apply(self, n: Int) -> Int { self.by * n + self.table[n % 2] }
    fn pick[T](self, a: T, b: T) -> T { if self.by > 0 { a } else { b } }
}

const DOUBLE: (Int) -> Int = Gain { by: 2 }.apply
const WRAP: (Int) -> Slot[Int] = Slot.Left

fn bind[T](value: T) -> (Int) -> Int where T: Offset { value.shifted }
fn weigh(slot: Slot[Int]) -> Int {
    match slot { Slot.Empty => 0, Slot.Left(n) => -n, Right(n) => n, Slot.Both(a, b) => a * b }
}

fn main() -> Int {
    var gain = Gain { by: 10 }
    let early = gain.apply
    gain.by = 100
    gain.table[0] = 50
    assert(early(2) == 23 && (gain.apply)(2) == 250 && DOUBLE(1) == 6)
    var total = 0
    for step in [early, gain.apply, bind(gain), (n) => n] { total += step(1) }
    assert(total == 14 + 104 + 2 + 1)
    let choose = gain.pick
    assert(choose(true, false))
    assert(Gain.apply(gain, 0) == 50 && (if total > 0 { Gain.apply } else { (g, n) => n })(gain, 0) == 50)

    total = 0
    for make in [WRAP, Right, (n) => Slot.Both(n, n)] { total = total * 100 + weigh(make(5)) }
    assert(total == -50000 + 500 + 25)
    let both = Slot.Both
    weigh(both(6, 7)) - 42
}
