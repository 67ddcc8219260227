use probe.Trace

struct Lamp { place: Vec3, id: I64, on: Bool, steps: [U8; 3] }
enum Fog { None, Linear(F32, F64) }

@uniform static lamps: [Lamp; 2] = [
    Lamp { place: vec3(1, 2, 3), id: -5_000_000_000, on: true, steps: [1, 200, 3] },
    Lamp { place: vec3(-4, 0.5, 9), id: 17, on: false, steps: [255, 0, 9] },
]
@uniform static fog: Fog = Fog.Linear(0.25, 1e-3)
@uniform static turn: Mat2 = mat2(0.6, 0.8, -0.8, 0.6)
@uniform static which: U32 = 1
@uniform static near: Slice[UVec3]
@uniform static far: Slice[UVec3]

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    for lamp in [lamps[x % 2], lamps[which]] {
        if lamp.on || y % 2 == 0 { trace.note(lamp.id); trace.note(lamp.steps[x % 3]) }
        trace.note(inverse(turn) * lamp.place.xz * x as F32)
    }
    match fog { Fog.Linear(start, rate) if start * x as F32 > 1 => trace.note(rate * y as F64), _ => {} }
    for row in near { if row.y == x { break }; trace.note(row) }
    let source = if x % 3 == 0 { near } else { far }
    uvec4(trace.hash, source[(x + y) % source.len() as U32] + near[which])
}
