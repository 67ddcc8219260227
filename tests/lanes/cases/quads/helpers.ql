// fragment only
// budget: 50
// Helpers, past the image's edge or after `discard`, feed derivatives until they would fault. An impure call gives them 0.
use probe.{Trace, record, scramble}

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    let is_dropped = (x + 2 * y) % 5 == 0
    if is_dropped { discard() }
    print(dfdx((x * x) as F32))
    trace.note(fwidth(vec2(record(x + y) % 1000, scramble(x * y) % 1000)))
    assert(x < 19 && !(is_dropped && y % 3 == 0))
    trace.note(dfdx((x * y) as F32))
    while y == 9 || is_dropped && y % 3 == 1 {}
    trace.note(dfdy((x * y * y) as F32))
    trace.color()
}
