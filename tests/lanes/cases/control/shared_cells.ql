// Work on the cell of a grid has a scalar version. Some vectors lie in one cell and some do not, with results that are
// used before the rest is computed, with huge angles, with two cells at once, and where lanes have left.
// size: 70 20
use probe.Trace

const PALETTE: [Vec3; 3] = [vec3(0.9, 0.2, 0.1), vec3(0.3, 0.8, 0.4), vec3(0.5, 0.6, 0.7)]
const LIMITS: [F32; 7] = [0.99, 7.5, 2147483520.0, 2147483648.0, 2147483904.0, 1.0 / 0.0, 0.0 / 0.0]

fn hash(cell: Vec2) -> F32 { fract(sin(dot(cell, vec2(127.1, 311.7))) * 43758.547) }

fn noise(p: Vec2) -> F32 {
    let (cell, t) = (floor(p), fract(p))
    let upper = mix(hash(cell), hash(cell + vec2(1.0, 0.0)), t.x)
    mix(upper, mix(hash(cell + vec2(0.0, 1.0)), hash(cell + 1.0), t.x), t.y)
}

fn run(x: U32, y: U32) -> UVec4 {
    let p = vec2(x as F32, y as F32)
    var (octaves, mixed) = (Trace {}, Trace {})
    for octave in 0..6 {
        octaves.note(noise(p / (64 >> octave) as F32 + 300.0 * octave as F32))
        if x + 2 * y > 100 - 15 * octave as U32 { break }
    }
    let column = floor(p.x / 24.0 - 1.0)
    let (early, is_high) = (cos(column) * exp(column), tan(column) > 0.0)
    mixed.note(early * p.y)
    let row = floor(p.y / 16.0)
    mixed.note(if is_high { log(early + row) } else { atan2(row, column) * p.x })
    mixed.note((sinh(row + column) * 1e9) as I32)
    // A branch that gives both a uniform and a varying value.
    for step in 0..4 {
        var (root, factor) = (0.0, step as F32)
        if step % 2 == 0 {
            root = sqrt(column + factor) / (column + 2.0)
            factor *= 2.0
        } else {
            root = sqrt(column * factor) / (factor + column)
            factor += 3.0
        }
        mixed.note(sin(root * (factor + 1.0)) * cos(root) * p.y)
    }
    // Zeros of both signs are equal, but are not the same cell.
    let zero = floor(if x % 5 == 0 && y > 15 { -0.0 } else { 0.0 })
    mixed.note(atan2(zero, -1.0) + asin(zero) + exp(1.0 / zero))
    // Cells that are integers, with reads of a table, and conversions of scalars on both sides of each limit.
    let band = (p.x / 30.0 - 1.5) as I32
    mixed.note(mix(PALETTE[(band + 7) % 3], PALETTE[(band + 8) % 3], 0.25).y * exp(band as F32) * p.y)
    let stripe = (p.y / 8.0) as U32
    mixed.note(length(PALETTE[stripe % 3] * PALETTE[stripe / 2 % 3]) * log(stripe as F32) + p.x)
    for step in 0..LIMITS.len() {
        mixed.note(LIMITS[step] as I32)
        mixed.note((-LIMITS[step]) as I32)
    }
    uvec4(octaves.hash, mixed.hash, 0, 0)
}
