use probe as tools
use probe.{Digest as Hashed, Trace}

trait Area {
    fn area(self) -> F32
    fn grow(var self, by: F32)
    fn is_large(self, above: F32 = 20) -> Bool { self.area() > above }
}
struct Square { side: F32 }
enum Blob { Point, Disc(F32) }
opaque type Metres = F32
struct Stack[V, N] { items: [V; N], used: U32 = 0 }

impl Area for Square {
    fn area(self) -> F32 { self.side * self.side }
    fn grow(var self, by: F32) { if by > 3 { return }; self.side += by }
}
impl Area for Blob {
    fn area(self) -> F32 { match self { Blob.Point => 0, Blob.Disc(radius) => 3 * radius * radius } }
    fn grow(var self, by: F32) { self = Blob.Disc(match self { Blob.Point => by, Blob.Disc(radius) => radius + by }) }
}
impl Hashed for Metres { fn digest(self) -> U32 { (self as F32).digest() } }
impl[V, N] Stack[V, N] {
    fn of(filler: V) -> Self { Self { items: [filler; N] } }
    fn push(var self, item: V) -> Bool {
        if self.used == N { return false }
        self.items[self.used] = item
        self.used += 1
        true
    }
}
extend U32 { fn is_odd(move self) -> Bool { self % 2 == 1 } }

fn total[V, N](stack: Stack[V, N], x: U32) -> F32 where V: Area {
    var (own, sum) = (stack, 0.0)
    own.items[x % N].grow(by: (x % 6) as F32)
    for i in 0..own.used { if !own.items[i].is_large() { sum += own.items[i].area() } }
    sum
}

fn run(x: U32, y: U32) -> UVec4 {
    var trace = tools.Trace {}
    var squares: Stack[Square, 3] = Stack.of(Square { side: 0 })
    var blobs: Stack[Blob, 2] = Stack.of(Blob.Point)
    for i in 0..(x + y) % 6 {
        let fits = if (x + i).is_odd() { squares.push(Square { side: i as F32 }) } else { blobs.push(Blob.Disc(1.5)) }
        trace.note(fits)
    }
    trace.note((total(squares, x) + total(x: y, stack: blobs)) as Metres)
    trace.color()
}
