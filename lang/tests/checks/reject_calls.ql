// Arguments, fields and members.
use add as plus

struct Point { x: Int, y: Int = 0 }
enum Light { Off, Bulb(Int), Spot { power: Int } }
const VALUE: Int = 1
const STEP: (Int) -> Int = (n) => n + 1

extern "c" { fn scale(by: Int) -> Int }
extern "c" fn shift(by: Int) -> Int

fn add(left: Int, right: Int) -> Int { left + right }
fn build[T]() { let value = T { x: 1 } } //~ error[wrong-kind] expected a struct or variant, found `T`

impl Point {
    fn origin() -> Point { Point { x: 0 } }
    fn norm(self) -> Int { self.x }
    fn flip(var self) { self.x = -self.x }
}

impl Point {
    fn norm(self) -> Int { self.y }
    fn width(self) -> Int { self.y }
}

fn body(point: Point) {
    add(1, true) //~ error[type-mismatch] expected `Int`, found `Bool`
    plus(left: 1, right: 1.5) //~ error[type-mismatch] expected `Int`, found a float
    scale(true) //~ error[type-mismatch] expected `Int`, found `Bool`
    scale() //~ error[arguments] `scale` takes 1 argument, but this call has 0
    shift(1, 2) //~ error[arguments] `shift` takes 1 argument, but this call has 2
    add(left: 1, 2) //~ error[arguments] cannot follow a named one
    add(left: 1, left: 2) //~ error[duplicate] `left` is given twice
    add(1, left: 2) //~ error[duplicate] already given by position
    add(1, rihgt: 2) //~ error[arguments] did you mean `right`?
    VALUE() //~ error[type-mismatch] `Int` cannot be called
    STEP(n: 1) //~ error[arguments] by position
    point.norm() //~ error[ambiguous] 2 methods called `norm`
    point.widht() //~ error[unknown-member] did you mean `width`?
    let size = [1].len //~ error[unknown-member] is a method
    point.origin //~ error[wrong-kind] takes no `self`
    point.flip //~ warning[immutable] on a new copy
    point.z.w.more(1) //~ error[unknown-member] `Point` has no field `z`
    point.origin() //~ error[wrong-kind] takes no `self`
    VALUE.x //~ error[unknown-member] `Int` has no field `x`
    VALUE[0] //~ error[operator] cannot be indexed
    let a = Point.flip //~ error[wrong-kind] can only be called
    let b = sin //~ error[wrong-kind] wrap it in a closure
    let c = Point { y: 1 } //~ error[missing-field] lacks `x`
    let d = Point { x: 1, z: 2 } //~ error[unknown-member] has no field `z`
    let e = Point { x: 1, x: 2 } //~ error[duplicate] `x` is given twice
    let f = Light.Of //~ error[unknown-member] did you mean `Off`?
    let g = Light.Spot //~ error[wrong-kind] has named fields
    let h = Light.Spot(1) //~ error[wrong-kind] has named fields
    let i = Light { power: 1 } //~ error[wrong-kind] expected a struct or variant
    let j = Int { x: 1 }.x + 1 //~ error[wrong-kind] found `Int`
    let k: (Int) -> Int = (a, b) => a.x //~ error[type-mismatch] a closure with 1 parameter
    let l = (p) => p.x //~ error[cannot-infer] must be known
    let m = vec3(1.0, 2.0) //~ error[arguments] needs 3 components
    let n = m.xw //~ error[unknown-member] from `xyz`
    let o = m.xg //~ error[unknown-member] a swizzle
    let p = dot(m, m.xy) //~ error[type-mismatch] expected `Vec3`, found `Vec2`
    let q = sin(1 as F64) //~ error[type-mismatch] `sin` takes `F32`s
    let r = transpose(m) //~ error[type-mismatch] takes a matrix
    print(STEP) //~ error[type-mismatch] cannot be printed
    let sin = 1.0
    sin(2.0) //~ error[type-mismatch] hides the built-in
}
