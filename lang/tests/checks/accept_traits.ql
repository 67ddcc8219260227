// Generics, bounds and the ways to reach a method.
trait Area {
    fn area(self) -> F32
    fn unit() -> Self
    fn doubled(self) -> F32 { 2.0 * self.area() }
}

trait Convert[T] {
    fn convert(self) -> T
}

trait Named where Self: Area {
    fn tag(self) -> F32 { self.area() + 100.0 }
}

struct Square { side: F32 }
data struct Both[A, B] { first: A, second: B }
struct Ring[T, N] { items: [T; N], at: I32 = 0 }
struct Wrapped[N] { ring: Ring[Int, N] }
type Twins[T] = Both[T, T]
opaque type Metres = F32
enum Maybe[T] { Nothing, Just(T) }
const SIZE: I32 = 3

impl Area for Square {
    fn area(self) -> F32 { self.side * self.side }
    fn unit() -> Square { Self { side: 1.0 } }
}

impl Named for Square {}

impl[A: Area, B] Area for Both[A, B] where B: Area {
    fn area(self) -> F32 { self.first.area() + self.second.area() }
    fn unit() -> Self { Both { first: A.unit(), second: B.unit() } }
}

impl Convert[Bool] for Int {
    fn convert(self) -> Bool { self != 0 }
}

impl[T, N] Ring[T, N] {
    fn new(fill: T) -> Self { Ring { items: [fill; N] } }
    fn push(var self, item: T) { self.items[self.at % N] = item; self.at += 1 }
}

impl[T] Maybe[T] {
    fn or(move self, other: T) -> T { match self { Self.Just(value) => value, Self.Nothing => other } }
}

extend [F32; 2] {
    fn total(self) -> F32 { self[0] + self[1] }
}

fn measure[T: Area](shape: T) -> F32 { shape.doubled() }
fn through[T, U](value: T) -> U where T: Convert[U] { value.convert() }

fn main() {
    let twins: Twins[Square] = Area.unit()
    assert(measure(twins) == 4.0 && Square.unit().tag() == 101.0 && Area.area(twins) == 2.0)
    let converted = through(5) //~ type Bool
    assert(converted && 2.convert())
    var wrapped: Wrapped[SIZE] = Wrapped { ring: Ring.new(0) }
    wrapped.ring.push(4)
    assert(wrapped.ring.items[0] == 4 && wrapped.ring.items.len() == 3)
    let nothing = Maybe.Nothing //~ type Maybe[F32]
    assert(nothing.or(1.5) == 1.5 && [1.0, 2.0].total() == 3.0)
    let far = 2.0 as Metres //~ type Metres
    assert(far == far && far as F32 == 2.0)
}
