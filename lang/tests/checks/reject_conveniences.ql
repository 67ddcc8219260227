const A = B + 1
const B = A //~ error[cycle] the type of `A` depends on itself
const AGAIN = () => AGAIN() //~ error[cycle] the type of `AGAIN` depends on itself
const FIRST = LAST
const LAST: I32 = FIRST //~ error[cycle] needed to compute itself
const BARE; //~ error[syntax] `NAME = value`
@uniform static speed = 1.0 //~ error[syntax] `@uniform static speed: Type`
const COUNT = 3

fn f(pair: (F32, F32), x: F32) {
    let a = x / COUNT //~ error[operator] `F32` and `I32`
    let b: I32 = PI //~ error[type-mismatch] expected `I32`
    let c = pair.0 //~ error[syntax] a field cannot be a number
    let d = saturate(COUNT) //~ error[type-mismatch] takes floats
    assert(x > 0, f"x = {x}") //~ error[type-mismatch] a string with no values in it
    assert(x > 0, x) //~ error[type-mismatch] must be a string
    assert(x, "no") //~ error[type-mismatch] expected `Bool`
}
