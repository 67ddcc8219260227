// for T in I8 I32 U64
// Constants that the code generator regroups, and arms that only compute, where the results wrap.
use probe.{INTEGERS, Trace}

@uniform static shared: T = 113

fn run(x: U32, y: U32) -> UVec4 {
    var (trace, a) = (Trace {}, INTEGERS[(x + y * 19) % 31] as T)
    trace.note([(a + 100 + 90) * 77, (a + 1) * 77 + 3, (a * 0 + a * 1) & !0, -(-a) | 0, !(!a) - 0])
    trace.note([(a + 127) as U8 as U64, (a + 127) as U32 as U64 * 9, (a + 127) as I64 as U64 * 9])
    var b = a as F64
    if x % 3 != 1 {
        for _ in 0..y % 2 { a = a * a + shared }
        if x % 2 == 0 {
            a = ((a as I64 * 31 + 7) / (shared as I64 - x as I64 | 1) ^ a as I64 >> 3) as T
            b = sqrt(abs(b)) / (b + shared as F64) - floor(b / 3)
        }
    }
    trace.note(a)
    trace.note(b)
    trace.color()
}
