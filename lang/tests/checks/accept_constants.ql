// What folds to a tuple index or an array length.
use SLOTS as PLACES

struct Layout { first: Int, rest: (Int, Int) = (1, 2) }
enum Side { Left, Right(Int) }

const LAYOUT: Layout = Layout { first: 0 }
static SLOTS: [Int; 3] = [2, 1, 0]
const SIDE: Side = Side.Right(2)
const WIDTH: I32 = 1 << 2
const CELLS: I32 = square(WIDTH) / max(2, 1)

fn square(n: I32) -> I32 { if n == 0 { return 0 }; n * n }
fn unknown() -> Int { var n = 1; n += 1; n }

fn main() {
    var mixed = (1.5, true, vec2(0.0))
    let a = mixed[LAYOUT.first] //~ type F32
    let b = mixed[LAYOUT.rest[0]] //~ type Bool
    let c = mixed[PLACES[LAYOUT.first]] //~ type Vec2
    let (one, _) = (3 - 2, unknown())
    let d = mixed[one] //~ type Bool
    let e = mixed[if one > 0 && !false { 2 } else { 0 }] //~ type Vec2
    let f = mixed[match SIDE { Side.Left => 0, Side.Right(n) if n > 5 => 0, Side.Right(n) => n }] //~ type Vec2
    let g = mixed[{ //~ type Bool
        let two = one * 2
        two - 1
    }]
    let h = () => mixed[one] //~ type () -> Bool
    mixed[one + 1].y = 3.0
    assert(mixed[2].y == 3.0)
    let cells = [0; CELLS] //~ type [I32; 8]
    let more: [Bool; SLOTS.len() + 1] = [true; WIDTH]
}
