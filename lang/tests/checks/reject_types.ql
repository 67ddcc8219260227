// Nothing converts implicitly.
struct Point { x: Int }
opaque type Id = U32

fn unused[T](a: T, b: T) -> T { a + b } //~ error[operator] `T` and `T`
fn silent() -> Int { 1; } //~ error[type-mismatch] ends without a value
fn partial(flag: Bool) -> Int { if flag { return 1 } } //~ error[type-mismatch] only if it has an `else`
fn bare() -> Int { return } //~ error[type-mismatch] must give `Int`
fn extra() { return 1 } //~ error[type-mismatch] expected `Void`
fn leaves() -> Int { loop { break } } //~ error[type-mismatch] found `Void`
fn sized[N]() -> [Int; N] { [0; N] }
fn vague() { let s = sized() } //~ error[cannot-infer] the length `N`

fn body(n: I32, wide: Int, x: F32, point: Point) {
    let a: Int = n //~ error[type-mismatch] convert it with `as Int`
    let b: I64 = wide //~ error[type-mismatch] expected `I64`, found `Int`
    let c: Vec3 = x //~ error[type-mismatch] `vec3(value)` fills
    let d: I32 = 1.5 //~ error[type-mismatch] found a float
    let e: U8 = 256 //~ error[literal-range] from 0 to 255
    let f: U32 = -1 //~ error[literal-range] does not fit in `U32`
    let g = 1e39 //~ error[literal-range] does not fit in `F32`
    let h = 9223372036854775808 //~ error[literal-range] does not fit in `Int`
    let i = if n > 0 { 1 } else { true } //~ error[type-mismatch] expected an integer, found `Bool`
    let j = [1, true] //~ error[type-mismatch] found `Bool`
    let k: [Int; 2] = [1, 2, 3] //~ error[type-mismatch] expected `[Int; 2]`, found `[Int; 3]`
    let l = (1, 2)[n] //~ error[not-constant] must be a constant
    let m = (1, 2)[2] //~ error[unknown-member] has no element 2
    var changing = 0
    let o = (1, 2)[changing] //~ error[not-constant] must be a constant
    let p = [1, 2][x] //~ error[type-mismatch] must be an integer
    let q = [0; n] //~ error[not-constant] not a constant
    let r = [0; -1] //~ error[limit] this is -1
    let t: Id = 1 //~ error[type-mismatch] expected `Id`
    let u = n as Bool //~ error[operator] value != 0
    let v = point == point //~ error[operator] cannot be compared
    let w = -true //~ error[operator] `-` cannot be applied
    let y = x & x //~ error[operator] `&` cannot be applied
    let z = mat2(1.0) * vec3(1.0) //~ error[operator] `Mat2` and `Vec3`
    if n { } //~ error[type-mismatch] value != 0
    for i in 0..x {} //~ error[operator] a range is of integers
    for i in 0..3 { x * i } //~ error[operator] `F32` and an integer
    for i in (1, true) {} //~ error[operator] must have one type
    for i in n {} //~ error[operator] cannot go over `I32`
    let endless = (f) => f(f) //~ error[type-mismatch] a part of itself
}

fn undecided() {
    let values = [] //~ error[cannot-infer] cannot infer what `values` holds
    let same = values
}

fn decided_by_a_mistake() {
    let values = []
    missing(values) //~ error[unknown-name] cannot find `missing`
}
