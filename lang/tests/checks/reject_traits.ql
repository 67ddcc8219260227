// Bounds that do not hold, and implementations that break their promises.
trait Area {
    fn area(self) -> F32
    fn grow(var self, by: F32)
}
trait Mark { fn mark[T](self, with: T) }
trait Solid where Self: Area {}
trait Make { fn make() -> Self }
trait Endless {}

struct Square { side: F32 }
struct Disc { radius: F32 }
struct Boxed[T: Area] { inner: T }
struct Plain[T] { inner: T }

impl Area for Square { //~ error[trait] lacks `grow`
    fn area(self) -> Int { 1 } //~ error[trait] expected `(Square) -> F32`, found `(Square) -> Int`
    fn grwo(var self, by: F32) {} //~ error[trait] did you mean `grow`?
}

impl[T: Area] Area for Plain[T] {
    fn area(self) -> F32 { self.inner.area() }
    fn grow(self, by: F32) {} //~ error[trait] take `var self`
}

impl Mark for Disc {
    fn mark[T: Area](self, with: T) {} //~ error[trait] does not have this bound
}

impl Solid for Disc {} //~ error[trait] `Disc` does not implement `Area`
impl Solid for Square {}
impl Solid for Square {} //~ error[ambiguous] overlaps
impl Disc for Square {} //~ error[wrong-kind] expected a trait
impl[T] Disc {} //~ error[declaration] decides `T`
impl[T] Endless for T where Plain[T]: Endless {}

fn measure[T: Area](shape: T) -> F32 { shape.area() }
fn unbounded[T](shape: T) -> F32 { shape.area() } //~ error[unknown-member] only the methods of its bounds
fn passes[T](shape: T) -> F32 { measure(shape) } //~ error[trait] add the bound `Area` to `T`
fn dynamic(shape: Area) {} //~ error[wrong-kind] [T: Area]
fn needs[T: Endless](value: T) {}
fn vague() { Make.make(); } //~ error[cannot-infer] which type

fn body(disc: Disc) {
    measure(disc) //~ error[trait] `Disc` does not implement `Area`
    measure(Plain { inner: disc }) //~ error[trait] `Plain[Disc]` does not implement `Area`
    Plain { inner: disc }.area() //~ error[unknown-member] has no method `area`
    Boxed { inner: 1 } //~ error[trait] does not implement `Area`
    needs(disc) //~ error[trait] does not implement `Endless`
}
