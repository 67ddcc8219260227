// Built-in constants, `saturate`, `select`, numbers that start with a dot, and constants with no written type.
const AREA = SIDE * SIDE
const SIDE = 3
const QUARTER = TAU / 4
static TINT = vec3(QUARTER, .5, -.25e1)
const TWICE = (x: F32) => x * SIDE as F32 / 1.5
const PAIR = (SIDE, [TINT; SIDE])

@uniform @range(-PI, QUARTER) static angle: F32

fn last_line(x: F32) -> F32 {
    let unused = x
    .5
}

fn both(a: Bool, b: Bool) -> Bool { a && b }

fn main() {
    let single = PI //~ type F32
    let double: F64 = PI
    assert(single == 3.1415927 && double == 3.141592653589793 && TAU == 2 * single, "each is the nearest of its type")
    assert(message: "by name", condition: match single { PI => true, _ => false })

    assert(saturate(vec3(-1, .25, 2)) == vec3(0, .25, 1) && saturate(sqrt(-single)) == 0 && saturate(double) == 1)
    assert(select(1, 2, true) == 2 && select(false, true, false) == false)
    assert(select(vec2(1, 2), 9, bvec2(true, false)) == vec2(9, 2) && select(vec2(1), vec2(2), true) == vec2(2))

    var sum = .0
    for i in 0..5 { sum += .5 }
    assert(sum == 2.5 && last_line(1) == 0.5 && [.5, 1.][0] == .5)

    let cells = [0; AREA] //~ type [I32; 9]
    let pair = PAIR //~ type (I32, [Vec3; 3])
    assert(TWICE(2) == 4 && pair[1][2] == vec3(PI / 2, 0.5, -2.5))

    // These are comparisons, though they look like generic arguments.
    assert(SIDE as F32 < sum + 1 && both(SIDE < AREA, 3 > (2)))
}
