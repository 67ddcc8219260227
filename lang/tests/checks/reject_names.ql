// Unknown, repeated and hidden names.
use parts.tools
use parts.tools.factor //~ error[private] `factor` is private
use parts.tools.llabs //~ error[private] `llabs` is private
use parts.tools.tripel //~ error[unknown-name] did you mean `triple`?
use nowhere.thing //~ error[import] cannot find the module `nowhere`
use std.mathh //~ error[import] did you mean `math`?
use ping as pong //~ error[cycle] never arrives
use pong as ping

enum Light { Off, Bulb(Int), Off } //~ error[duplicate] the variant `Off`
struct Point { x: Int, x: Int } //~ error[duplicate] the field `x`
fn twice(a: Int, a: Int) {} //~ error[duplicate] the parameter `a`
fn twice[T, T]() {} //~ error[duplicate] the name `twice` //~ error[duplicate] the generic parameter `T`

impl Light {
    fn on(self) {}
    fn on(self) {} //~ error[duplicate] the method `on`
}

fn body(distance: F32, gauge: tools.Gauge) {
    let a = distnace + thing + factor() //~ error[unknown-name] did you mean `distance`?
    let b = smoothstpe(0.0, 1.0, a) //~ error[unknown-name] did you mean `smoothstep`?
    let c: Pointt = b //~ error[unknown-name] did you mean `Point`?
    let d = Bulb(1) //~ error[unknown-name] write `Light.Bulb`
    let e = self //~ error[unknown-name] only a method
    let (f, f) = (1, 2) //~ error[duplicate] the binding `f`
    let Upper = 1 //~ error[unknown-name] lower-case letter
    let g = Point //~ error[wrong-kind] expected a value, but `Point` is a type
    let h = tools //~ error[wrong-kind] is a module
    let i = raw_bits(1.0) //~ error[unknown-name] cannot find `raw_bits`
    { let inner = 1 }
    let j = inner //~ error[unknown-name] cannot find `inner`
    gauge.raw() //~ error[private] the method `raw` is private
}
