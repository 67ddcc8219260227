@uniform static yes: Bool = true
@uniform static no: Bool = false

fn show(a: Bool, b: Bool) {
    print((a & b, a | b, a ^ b, !a, a == b, a != b, a && b, a || b, if a { b } else { !b }))
    print((a as I8, a as U16, a as I32, a as U64, a as F32, a as F64))
}

fn run(x: U32, y: U32) -> UVec4 {
    let (a, b) = (x % 2 == 0, (x / 2 + y) % 2 == 0)
    show(a, b)
    show(a, yes)
    show(no, b)
    show(yes, no)
    uvec4(bvec4(a, b, a != b, yes))
}
