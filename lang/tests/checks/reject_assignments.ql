// What can change, and where control can go.
use LIMIT as BOUND

const LIMIT: Int = 1
static TABLE: [Int; 2] = [1, 2]
const EARLY: Int = return 1 //~ error[control-flow] outside any function
@uniform static weights: Slice[F32]

struct Counter { value: Int }

impl Counter {
    fn bump(var self) { self.value += 1 }
    fn reset(self) { self.value = 0 } //~ error[immutable] take `var self`
}

fn body(given: Int) {
    let counter = Counter { value: 1 }
    var v = vec3(0.0)
    var x = 1.0
    BOUND = 2 //~ error[immutable] `LIMIT`, which never changes
    TABLE[0] = 3 //~ error[immutable] `TABLE`, which never changes
    body = body //~ error[immutable] must be a `var`
    given = 1 //~ error[immutable] var given = given
    counter.value = 5 //~ error[immutable] declare it with `var`
    counter.bump() //~ warning[immutable] changes a copy of `counter`
    Counter.bump(counter) //~ warning[immutable] changes a copy of `counter`
    given + 1 = 2 //~ error[immutable] must be a `var`
    v.xx = vec2(1.0) //~ error[immutable] repeats a component
    weights[0] = 1.0 //~ error[immutable] read-only
    x *= v //~ error[type-mismatch] `*=` gives `Vec3`
    let change = () => x = 2.0 //~ error[immutable] within a closure
    for i in 0..3 { i = 2 } //~ error[immutable] not a `var`
    break //~ error[control-flow] outside any loop
    loop {
        defer { continue } //~ error[control-flow] cannot leave a `defer`
        defer { return } //~ error[control-flow] cannot leave a `defer`
        defer loop { break }
        let leave = () => break //~ error[control-flow] cannot leave a closure
    }
}
