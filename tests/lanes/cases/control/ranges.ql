// A range may end at the greatest value of its type, or be empty in some lanes.
use probe.Trace

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    for i in (250 + x % 6) as U8..=255 { trace.note(i) }
    for i in -128..(x as I8 - 127 - y as I8 % 2) { trace.note(i) }
    for i in (y as I64 << 40) + 2..(y as I64 << 40) + x as I64 % 5 { trace.note(i) }
    for part in (x, y, x * y) { if part % 3 == 0 { break }; trace.add(part) }
    trace.color()
}
