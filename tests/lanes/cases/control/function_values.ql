use probe.Trace

struct Scale { by: U32 }
enum Signal { Off, Low(U32), High(U32) }
impl Scale { fn apply(self, n: U32) -> U32 { self.by * n } }

@uniform static mode: U32 = 1

fn double(n: U32) -> U32 { n * 2 }
fn halvings(n: U32) -> U32 {
    var (left, count) = (n, 0)
    while left > 1 { left /= 2; count += 1 }
    count
}
fn compose(f: (U32) -> U32, g: (U32) -> U32) -> (U32) -> U32 { (n) => g(f(n)) }

fn run(x: U32, y: U32) -> UVec4 {
    var (trace, table) = (Trace {}, [x, y, 7])
    let lookup = (n: U32) => { if n == 4 { return 0 }; table[n % 3] }
    table[0] = 1000
    var steps = [double, halvings, lookup, Scale { by: x }.apply]
    steps[y % 4] = if x % 2 == 0 { compose(lookup, double) } else { (n) => n + y }
    var chosen = steps[mode]
    for turn in 0..x % 4 {
        trace.add(chosen(turn + y))
        chosen = steps[(x + turn) % 4]
    }
    let make = match x % 3 { 0 => Signal.Low, 1 => Signal.High, _ => (n) => Signal.Off }
    let level = match make(chosen(x)) { Signal.Low(n) => n, Signal.High(n) => n + 100, Signal.Off => 9 }
    uvec4(trace.hash, level, compose(chosen, steps[x % 4])(y), 0)
}
