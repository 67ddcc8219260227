// Uniform work in loops is looked up by what it was computed from: with more keys than slots, with two keys, with a
// key of zero, with results of every size, and where only some lanes or vectors get as far as an iteration.
// size: 45 5
use probe.Trace

fn run(x: U32, y: U32) -> UVec4 {
    var (long, nested, mixed) = (0.0, 0.0, Trace {})
    for i in 0..600 {
        long += sin(0.37 * i as F32) * x as F32
        if i as U32 > 13 * x + y { break }
    }
    for row in -3..4 {
        for column in -3..4 {
            nested += exp(-0.1 * (row * row + 2 * column) as F32) * (x + y) as F32
        }
    }
    var heading = 0.0
    for i in 0..9 {
        let lift = cos(heading) + log(2.0 + heading)
        let (wide, narrow, is_high) = ((lift as F64 * 1e12) as U64, (lift * 50.0) as U8, lift > 1.5)
        mixed.add((wide >> x as U64) as U32 ^ (narrow + x as U8) as U32 ^ if is_high { x } else { y })
        heading += 1.25
    }
    uvec4(float_bits_to_uint(long), float_bits_to_uint(nested), mixed.hash, 0)
}
