// Patterns that cannot fit, and matches that may have no arm.
struct Point { x: Int, y: Int }
enum Light { Off, Bulb(Bool), Spot { power: Int, wide: Bool } }
const ORIGIN: Point = Point { x: 0, y: 0 }
const YES: Bool = true
fn Helper() {}

fn wrong(light: Light, point: Point, n: Int) {
    let Light.Bulb(on) = light //~ error[pattern] does not fit every value
    let (a, b) = (1, 2, 3) //~ error[type-mismatch] this pattern is for `(_, _)`
    let [c] = [a, b] //~ error[type-mismatch] this pattern is for `[_; 1]`
    let Point { x } = point //~ error[missing-field] does not mention `y`
    let Point { z, .. } = point //~ error[unknown-member] has no field `z`
    let Point(d, e) = point //~ error[wrong-kind] has named fields
    match light {
        Light.Bulb(f, g) => f, //~ error[pattern] has 1 field, but this pattern has 2
        Light.Bulb => 1, //~ error[wrong-kind] `Bulb(...)`
        Light.Off { h } => h, //~ error[wrong-kind] has no fields
        Light.Dim => 1, //~ error[unknown-member] has no variant `Dim`
        Point => 1, //~ error[wrong-kind] `Point` is a type
        Helper => 1, //~ error[wrong-kind] `Helper` is a function
        3 => 1, //~ error[type-mismatch] this pattern is for an integer
        _ if n => 1, //~ error[type-mismatch] expected `Bool`
    }
    match point { ORIGIN => 1, _ => 2 } //~ error[operator] cannot be compared
}

fn partial(light: Light, flag: Bool, n: Int) {
    match n { 0 => 1, -1 => 2 } //~ warning[non-exhaustive] some values
    match flag { true => 1, other if other => 2 } //~ warning[non-exhaustive] `false` is not covered
    match flag { YES => 1, false => 2 }
    match (flag, [flag]) { (true, _) => 1, (_, [false]) => 2 } //~ warning[non-exhaustive] `(false, [true])`
    match light { Light.Off => 1, Light.Bulb(false) => 2, Light.Spot { .. } => 3 } //~ warning[non-exhaustive] `Light.Bulb(true)`
    match light { //~ warning[non-exhaustive] `Light.Spot { wide: false, .. }`
        Light.Off => 1,
        Light.Bulb(_) => 2,
        Light.Spot { wide: true, .. } => 3,
    }
    match (light, flag) {
        (Light.Off, true) => 1,
        (Light.Bulb(_), _) => 2,
        (_, false) => 3,
        (Light.Spot { power, wide }, true) => 4,
    }
}
