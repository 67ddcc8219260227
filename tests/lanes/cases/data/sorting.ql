// Each lane moves elements of an array that is too long to stay in registers.
use probe.Trace

fn run(x: U32, y: U32) -> UVec4 {
    var (trace, items) = (Trace { hash: x * 31 + y }, [0 as U32; 40])
    let count = 3 + (x + y) % 9
    for i in 0..count { trace.add(i); items[i * 3] = trace.hash % 100 }
    for i in 1..count {
        var (at, item) = (i * 3, items[i * 3])
        while at > 0 && items[at - 3] > item { items[at] = items[at - 3]; at -= 3 }
        items[at] = item
    }
    trace.note(items)
    trace.color()
}
