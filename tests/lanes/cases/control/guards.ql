use probe.Trace

struct Point { x: I32, y: I32 }
enum Shape { Dot, Ring(F32), Pair(Point, [I8; 2]), Box { corner: Point, filled: Bool } }
const EDGE: I32 = 3

fn shape(x: U32, y: U32) -> Shape {
    let point = Point { x: x as I32 % 5, y: y as I32 % 4 }
    match (x + y) % 4 {
        0 => Shape.Dot,
        1 => Shape.Ring(x as F32 / 3),
        2 => Shape.Pair(point, [x as I8 % 3, y as I8 % 2]),
        _ => Shape.Box { corner: point, filled: x % 3 == 0 },
    }
}

fn run(x: U32, y: U32) -> UVec4 {
    var (tried, trace) = (0 as U32, Trace {})
    let kind = match shape(x, y) {
        Shape.Ring(radius) if { tried += 1; radius > 2 } => radius as I32,
        Shape.Pair(Point { x: EDGE, .. }, _) => -1,
        Shape.Pair(point, [0, last]) if (tried += 10) > 0 && last == 1 => point.y,
        Shape.Box { corner: Point { x: 0, y }, filled: true } => return uvec4(y),
        Shape.Box { corner, .. } if (match corner.x { 1 => true, _ => corner.y > 1 }) => 50,
        Shape.Dot => 60,
        _ => 70,
    }
    // So many arms are chosen by bisection.
    match x {
        0 => trace.add(11), 1 => trace.add(12), 2 if y > 3 => trace.add(13), 3 => trace.add(14), 4 => trace.add(15),
        5 => trace.add(16), 6 => return uvec4(6), 7 => trace.add(17), 8 => trace.add(18), 9 => trace.add(19),
        10 => trace.add(20), 11 => trace.add(21), 12 => trace.add(y), n if n % 2 == 0 => trace.add(n), _ => {},
    }
    uvec4(kind, tried, trace.hash, 0)
}
