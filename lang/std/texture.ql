// Texture sampling, behind the methods of Texture2D and TextureCube.
//
// A texture's state is a constant once a pipeline is made, so of each branch on it only one side is ever compiled.
// Word 0 of a texture is the number of its last level. From word 4 on each level has four: where its texels start, their
// pitch in words, and its width and height as floats. Each face has a border of one texel, and a cube's faces lie one
// below another, so a bilinear sample is always two pairs of neighbours.

// How texels are stored.
const BYTES: U32 = 0
const HALVES: U32 = 1
const FOUR_FLOATS: U32 = 2

const NO_MIPMAPS: U32 = 0
const LINEAR_MIPMAPS: U32 = 2

const REPEAT: U32 = 0
const MIRROR: U32 = 1

// Adding this to a number from 0 to 2^23 rounds it to an integer, which is then in the low bits of the sum.
const ROUNDER: F32 = 8388608.0

// What 1 is in a 16-bit channel.
const HALF_ONE: F32 = 65280.0

// Integer texels are filtered in integers, with weights that add up to this.
const WHOLE: U32 = 16384

fn storage(texture: U32) -> U32 {
    resource_state(texture, 0)
}

fn is_linear(texture: U32, magnifies: Bool) -> Bool {
    let (magnify, minify) = ((resource_state(texture, 1) & 1) != 0, (resource_state(texture, 1) & 2) != 0)
    if magnify == minify { minify } else { magnify == magnifies }
}

fn mipmap_filter(texture: U32) -> U32 {
    resource_state(texture, 1) >> 2
}

fn wrap_mode(texture: U32, axis: U32) -> U32 {
    resource_state(texture, 2 + axis)
}

// Bits 0, 1 and 2 accept a reference that is less than, equal to and greater than the texel.
fn comparison(texture: U32) -> U32 {
    resource_state(texture, 4)
}

fn most_probes(texture: U32) -> U32 {
    resource_state(texture, 5)
}

fn texel_words(texture: U32) -> U32 {
    if storage(texture) == HALVES { 2 } else if storage(texture) == FOUR_FLOATS { 4 } else { 1 }
}

fn last_level(texture: U32) -> F32 {
    resource_word(texture, 0) as I32 as F32
}

// The low bits of a number from 0 to 2^23, rounded.
fn rounded(x: F32) -> U32 {
    raw_bits(x + ROUNDER)
}

// ---- Where a sample lies

struct Level {
    start: U32,
    pitch: U32,
    size: Vec2,
}

fn level_at(texture: U32, level: U32) -> Level {
    let word = 4 * level
    let size = vec2(from_bits(resource_word(texture, word + 6)), from_bits(resource_word(texture, word + 7)))
    Level { start: resource_word(texture, word + 4), pitch: resource_word(texture, word + 5), size }
}

// A point on one face, from 0 to 1 on each axis that does not clamp.
struct Spot {
    uv: Vec2,
    face: U32,
    // Whether the border is to be kept out, on each axis.
    clamps: BVec2,
}

// Repeating and mirroring take NaN to 0. Clamping is left to the filter, which knows how large a texel is.
fn wrapped(x: F32, mode: U32) -> F32 {
    if mode == REPEAT {
        max(x - floor(x), 0.0)
    } else if mode == MIRROR {
        max(1.0 - abs(x - 2.0 * floor(0.5 * x) - 1.0), 0.0)
    } else {
        x
    }
}

fn flat_spot(texture: U32, uv: Vec2) -> Spot {
    let (across, down) = (wrap_mode(texture, 0), wrap_mode(texture, 1))
    Spot { uv: vec2(wrapped(uv.x, across), wrapped(uv.y, down)), face: 0, clamps: bvec2(across != REPEAT, down != REPEAT) }
}

// The face that a direction points at: +x, -x, +y, -y, +z, -z.
fn face_of(direction: Vec3) -> U32 {
    let size = abs(direction)
    if size.z >= size.x && size.z >= size.y {
        if direction.z < 0.0 { 5 } else { 4 }
    } else if size.y >= size.x {
        if direction.y < 0.0 { 3 } else { 2 }
    } else {
        if direction.x < 0.0 { 1 } else { 0 }
    }
}

// A vector along a face's x, its y and its normal.
fn on_face(face: U32, v: Vec3) -> Vec3 {
    let side = if (face & 1) == 0 { 1.0 } else { -1.0 }
    let (on_x, on_y) = (face < 2, (face & 6) == 2)
    let across = if on_x { -side * v.z } else if on_y { v.x } else { side * v.x }
    let outward = if on_x { v.x } else if on_y { v.y } else { v.z }
    vec3(across, if on_y { side * v.z } else { -v.y }, side * outward)
}

fn cube_spot(direction: Vec3) -> Spot {
    let face = face_of(direction)
    let local = on_face(face, direction)
    Spot { uv: min(max(local.xy * (0.5 / local.z) + 0.5, 0.0), 1.0), face, clamps: bvec2(false, false) }
}

// How far a step of the direction moves the spot.
fn cube_step(direction: Vec3, step: Vec3) -> Vec2 {
    let face = face_of(direction)
    let (local, change) = (on_face(face, direction), on_face(face, step))
    let scale = 1.0 / local.z
    (change.xy - local.xy * scale * change.z) * (0.5 * scale)
}

// The first word of the texel in this column and row, counting the border as 0.
fn address(texture: U32, level: Level, face: U32, column: U32, row: U32) -> U32 {
    let rows_in_face = (rounded(level.size.y) & 0x7fff) + 2
    level.start + (face * rows_in_face + row) * level.pitch + column * texel_words(texture)
}

fn nearest_address(texture: U32, level: Level, spot: Spot) -> U32 {
    let texel = min(max(floor(spot.uv * level.size) + 1.0, 1.0), level.size)
    address(texture, level, spot.face, rounded(texel.x) & 0x7fff, rounded(texel.y) & 0x7fff)
}

// The 2x2 texels around a spot.
struct Footprint {
    upper: U32,
    pitch: U32,
    // The weights of the right and the lower ones, in 256ths.
    across: U32,
    down: U32,
}

// A coordinate in 256ths of a texel from the centre of the border. The nearest filter moves it to a texel's centre.
fn fixed_point(x: F32, size: F32, clamps: Bool, linear: Bool) -> U32 {
    let steps = if linear { x * (256.0 * size) } else { 256.0 * min(floor(x * size), size - 1.0) + 128.0 }
    raw_bits((if clamps { min(max(steps, 128.0), 256.0 * size - 128.0) } else { steps }) + (ROUNDER + 128.0))
}

fn footprint(texture: U32, level: Level, spot: Spot, linear: Bool) -> Footprint {
    let x = fixed_point(spot.uv.x, level.size.x, spot.clamps.x, linear)
    let y = fixed_point(spot.uv.y, level.size.y, spot.clamps.y, linear)
    let upper = address(texture, level, spot.face, (x >> 8) & 0x7fff, (y >> 8) & 0x7fff)
    Footprint { upper, pitch: level.pitch, across: x & 255, down: y & 255 }
}

// ---- Reading and mixing texels

fn as_floats(integers: UVec4) -> Vec4 {
    vec4(ivec4(integers))
}

// A 16-bit texel has red and blue in its first word, and green and alpha in its second.
fn texel(texture: U32, at: U32) -> Vec4 {
    let (first, second) = (resource_word(texture, at), resource_word(texture, at + 1))
    if storage(texture) == BYTES {
        as_floats(uvec4(first, first >> 8, first >> 16, first >> 24) & 255) * (256.0 / HALF_ONE)
    } else if storage(texture) == HALVES {
        as_floats(uvec4(first, second, first >> 16, second >> 16) & 0xffff) * (1.0 / HALF_ONE)
    } else if storage(texture) == FOUR_FLOATS {
        let (third, fourth) = (resource_word(texture, at + 2), resource_word(texture, at + 3))
        vec4(from_bits(first), from_bits(second), from_bits(third), from_bits(fourth))
    } else {
        vec4(from_bits(first), 0.0, 0.0, 1.0)
    }
}

// For each channel of an integer texel and the one below it: the two values as the signed halves of a word. A 16-bit
// value is signed by taking 32768 from it.
fn column(texture: U32, at: U32, pitch: U32) -> UVec4 {
    let (low, high) = resource_halves(texture, at, pitch)
    if storage(texture) == BYTES {
        return uvec4(low, low >> 8, high, high >> 8) & 0x00ff00ff
    }
    let (green, alpha) = resource_halves(texture, at + 1, pitch)
    uvec4(low, green, high, alpha) ^ 0x80008000
}

fn weigh_column(values: UVec4, weights: U32) -> UVec4 {
    uvec4(dot_halves(values.x, weights), dot_halves(values.y, weights), dot_halves(values.z, weights), dot_halves(values.w, weights))
}

// The sum of four integer texels, with weights that add up to exactly `share`, so that equal texels come back unchanged.
fn weigh_integers(texture: U32, around: Footprint, share: U32) -> UVec4 {
    let lower = if mipmap_filter(texture) == LINEAR_MIPMAPS { multiply_halves_high(share, around.down << 8) } else { around.down * (WHOLE / 256) }
    let rows = (share - lower) | (lower << 16)
    let right = multiply_halves_high(rows, (around.across << 8) | (around.across << 24))
    let (at, pitch) = (around.upper, around.pitch)
    weigh_column(column(texture, at, pitch), rows - right) + weigh_column(column(texture, at + texel_words(texture), pitch), right)
}

// `weight` is that of `b`, in 256ths. At zero not even an infinite `b` counts.
fn mix_floats(a: Vec4, b: Vec4, weight: U32) -> Vec4 {
    if weight == 0 { a } else { mix(a, b, weight as I32 as F32 / 256.0) }
}

fn mix_row(texture: U32, at: U32, weight: U32) -> Vec4 {
    mix_floats(texel(texture, at), texel(texture, at + texel_words(texture)), weight)
}

// ---- Filters

// A colour in whichever form its texture is filtered in. The other field is never computed.
struct Color {
    sums: UVec4,
    floats: Vec4,
}

fn channels(texture: U32, color: Color) -> Vec4 {
    if storage(texture) == BYTES {
        as_floats(color.sums) * (256.0 / HALF_ONE / WHOLE as F32)
    } else if storage(texture) == HALVES {
        as_floats(color.sums + 32768 * WHOLE) * (1.0 / HALF_ONE / WHOLE as F32)
    } else if storage(texture) == FOUR_FLOATS {
        color.floats
    } else {
        vec4(color.floats.x, 0.0, 0.0, 1.0)
    }
}

fn bilinear(texture: U32, level: U32, spot: Spot, linear: Bool, share: U32) -> Color {
    let around = footprint(texture, level_at(texture, level), spot, linear)
    let (upper, lower) = (mix_row(texture, around.upper, around.across), mix_row(texture, around.upper + around.pitch, around.across))
    Color { sums: weigh_integers(texture, around, share), floats: mix_floats(upper, lower, around.down) }
}

fn in_level(texture: U32, level: U32, spot: Spot, linear: Bool) -> Vec4 {
    if !is_linear(texture, true) && !is_linear(texture, false) {
        return texel(texture, nearest_address(texture, level_at(texture, level), spot))
    }
    channels(texture, bilinear(texture, level, spot, linear, WHOLE))
}

fn at_detail(texture: U32, spot: Spot, detail: F32) -> Vec4 {
    let within = min(max(detail, 0.0), last_level(texture))
    let linear = is_linear(texture, !(detail > 0.0))
    if mipmap_filter(texture) != LINEAR_MIPMAPS {
        return in_level(texture, rounded(within) & 15, spot, linear)
    }
    let steps = rounded(256.0 * within)
    let (level, weight) = ((steps >> 8) & 15, steps & 255)
    let share = weight * (WHOLE / 256)
    var color = bilinear(texture, level, spot, linear, WHOLE - share)
    if weight != 0 {
        let smaller = bilinear(texture, level + 1, spot, linear, share)
        color = Color { sums: color.sums + smaller.sums, floats: mix(color.floats, smaller.floats, weight as I32 as F32 / 256.0) }
    }
    channels(texture, color)
}

// The level at which a texel is as long as a step whose square is this many of level 0's. It is exact at whole levels
// and within 0.004 elsewhere, which is about one step of the weight between two.
fn detail_for(squared: F32) -> F32 {
    let bits = raw_bits(max(squared, 0.25))
    let fraction = from_bits((bits & 0x7fffff) | 0x3f800000) - 1.0
    0.5 * (((bits >> 23) as I32 - 127) as F32 + fraction * (1.3466 - 0.3466 * fraction))
}

fn squared_texels(texture: U32, step: Vec2) -> F32 {
    let texels = step * level_at(texture, 0).size
    dot(texels, texels)
}

// How to cover a pixel's footprint: some samples along its long axis, at the level that suits the rest.
struct Probes {
    count: F32,
    detail: F32,
    along_x: Bool,
}

fn probes_for(texture: U32, step_x: Vec2, step_y: Vec2) -> Probes {
    let (x, y) = (squared_texels(texture, step_x), squared_texels(texture, step_y))
    let (long, short) = (max(x, y), max(min(x, y), 1.0))
    let most = most_probes(texture) as F32
    let count = if most == 1.0 { 1.0 } else { min(max(ceil(sqrt(long / short)), 1.0), most) }
    Probes { count, detail: detail_for(long / (count * count)), along_x: x > y }
}

// Where a probe lies along the long axis, from -0.5 to 0.5.
fn probe_offset(probe: I32, probes: Probes) -> F32 {
    (probe as F32 + 0.5) / probes.count - 0.5
}

fn passes(texture: U32, reference: F32, at: U32) -> F32 {
    let (stored, accepted) = (texel(texture, at).x, comparison(texture))
    let less = (accepted & 1) != 0 && reference < stored
    let greater = (accepted & 4) != 0 && reference > stored
    if less || greater || ((accepted & 2) != 0 && reference == stored) { 1.0 } else { 0.0 }
}

fn compared(texture: U32, spot: Spot, reference: F32) -> F32 {
    let level = level_at(texture, 0)
    if !is_linear(texture, true) {
        return passes(texture, reference, nearest_address(texture, level, spot))
    }
    let (around, next) = (footprint(texture, level, spot, true), texel_words(texture))
    let (across, down) = (around.across as I32 as F32 / 256.0, around.down as I32 as F32 / 256.0)
    let upper = mix(passes(texture, reference, around.upper), passes(texture, reference, around.upper + next), across)
    let below = around.upper + around.pitch
    let lower = mix(passes(texture, reference, below), passes(texture, reference, below + next), across)
    mix(upper, lower, down)
}

// ---- The routines

pub fn sample_level_2d(texture: U32, uv: Vec2, level: F32) -> Vec4 {
    at_detail(texture, flat_spot(texture, uv), level)
}

pub fn sample_grad_2d(texture: U32, uv: Vec2, step_x: Vec2, step_y: Vec2) -> Vec4 {
    let probes = probes_for(texture, step_x, step_y)
    if mipmap_filter(texture) == NO_MIPMAPS {
        return in_level(texture, 0, flat_spot(texture, uv), is_linear(texture, !(probes.detail > 0.0)))
    }
    if most_probes(texture) == 1 {
        return sample_level_2d(texture, uv, probes.detail)
    }
    let step = if probes.count == 1.0 { vec2(0.0) } else if probes.along_x { step_x } else { step_y }
    var sum = vec4(0.0)
    for probe in 0..16 {
        sum += sample_level_2d(texture, uv + probe_offset(probe, probes) * step, probes.detail)
        if (probe + 1) as F32 >= probes.count {
            break
        }
    }
    sum / probes.count
}

pub fn sample_compare_2d(texture: U32, uv: Vec2, reference: F32) -> F32 {
    compared(texture, flat_spot(texture, uv), reference)
}

// A texel or a level that is not there is taken to be the nearest that is.
pub fn fetch_2d(texture: U32, at: IVec2, level: I32) -> Vec4 {
    let within = clamp(at, ivec2(0), size_2d(texture, level) - 1) + 1
    texel(texture, address(texture, existing_level(texture, level), 0, within.x as U32, within.y as U32))
}

fn existing_level(texture: U32, level: I32) -> Level {
    level_at(texture, clamp(level, 0, resource_word(texture, 0) as I32) as U32)
}

pub fn size_2d(texture: U32, level: I32) -> IVec2 {
    let size = existing_level(texture, level).size
    ivec2((rounded(size.x) & 0x7fff) as I32, (rounded(size.y) & 0x7fff) as I32)
}

pub fn sample_level_cube(texture: U32, direction: Vec3, level: F32) -> Vec4 {
    at_detail(texture, cube_spot(direction), level)
}

pub fn sample_grad_cube(texture: U32, direction: Vec3, step_x: Vec3, step_y: Vec3) -> Vec4 {
    let probes = probes_for(texture, cube_step(direction, step_x), cube_step(direction, step_y))
    if mipmap_filter(texture) == NO_MIPMAPS {
        return in_level(texture, 0, cube_spot(direction), is_linear(texture, !(probes.detail > 0.0)))
    }
    if most_probes(texture) == 1 {
        return sample_level_cube(texture, direction, probes.detail)
    }
    let step = if probes.count == 1.0 { vec3(0.0) } else if probes.along_x { step_x } else { step_y }
    var sum = vec4(0.0)
    for probe in 0..16 {
        sum += sample_level_cube(texture, direction + probe_offset(probe, probes) * step, probes.detail)
        if (probe + 1) as F32 >= probes.count {
            break
        }
    }
    sum / probes.count
}

pub fn sample_compare_cube(texture: U32, direction: Vec3, reference: F32) -> F32 {
    compared(texture, cube_spot(direction), reference)
}

pub fn size_cube(texture: U32, level: I32) -> IVec2 {
    size_2d(texture, level)
}
