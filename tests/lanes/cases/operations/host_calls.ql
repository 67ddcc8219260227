use probe.{FLOATS, INTEGERS, Trace, record, scramble}

extern "c" {
    fn gather(a: I8, b: U16, c: I64, d: F32, e: F64, f: Bool) -> F64
    fn float_word(x: F32) -> U32
    @pure fn low_byte(n: I32) -> I8
    @pure fn is_odd(n: U64) -> Bool
}
@uniform static seed: U32 = 77

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace { hash: scramble(seed) + record(seed) }
    let wide = INTEGERS[(x + y * 19) % 31]
    for turn in 0..x % 4 {
        if is_odd(wide >> turn) { trace.add(record(x * 1000 + y * 10 + turn)) } else { trace.note(low_byte(wide as I32)) }
    }
    if x % 3 != 0 {
        print(gather(wide as I8, wide as U16, wide as I64, FLOATS[x] as F32, FLOATS[y + 10], is_odd(seed as U64)))
    }
    let ask = if x % 2 == 0 { record } else { scramble }
    uvec4(trace.hash, ask(y), float_word(FLOATS[x] as F32 / FLOATS[y] as F32), 0)
}
