// for T in I8 U16 U32 I64 F32 F64
use probe.Trace

const TABLE: [T; 7] = [9, 8, 7, 60, 5, 4, 3]
@uniform static weights: [T; 5] = [1, 20, 3, 40, 5]

fn rotated(items: [T; 5], by: U32) -> [T; 5] {
    if by == 0 { return items }
    var result = items
    for i in 0..5 { result[(i + by) % 5] = items[i] }
    result
}

fn run(x: U32, y: U32) -> UVec4 {
    var (trace, own) = (Trace {}, weights)
    own[x % 5] = TABLE[(x + y) % 7]
    if x % 3 == 1 { own[y % 5] += weights[x % 5] } else { own[2] = x as T }
    if x % 4 != 0 { own = rotated(own, (x + y) % 3) }
    var shared = TABLE
    shared[3] = weights[1]
    trace.note(own)
    trace.note(shared[x % 7] - own[(x * y) % 5])
    trace.color()
}
