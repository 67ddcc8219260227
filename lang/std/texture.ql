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

const NEAREST: U32 = 0
const TRILINEAR: U32 = 2

const REPEAT: U32 = 0
const MIRROR: U32 = 1

// Adding this to a number from 0 to 2^23 rounds it to an integer, which is then in the low bits of the sum.
const ROUNDER: F32 = 8388608.0

// Integer texels are filtered as two pairs of 16-bit channels, in which this is 1.
const PAIR_ONE: F32 = 65280.0
const LOW_BYTES: U32 = 0x00ff00ff

fn storage(texture: U32) -> U32 {
    resource_state(texture) & 15
}

fn filter(texture: U32) -> U32 {
    (resource_state(texture) >> 4) & 15
}

fn wrap_mode(texture: U32, axis: U32) -> U32 {
    (resource_state(texture) >> (8 + 4 * axis)) & 15
}

// Bits 0, 1 and 2 accept a reference that is less than, equal to and greater than the texel.
fn comparison(texture: U32) -> U32 {
    (resource_state(texture) >> 16) & 15
}

fn most_probes(texture: U32) -> U32 {
    resource_state(texture) >> 20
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
    lower: U32,
    // The weights of the right and the lower ones, in 256ths.
    across: U32,
    down: U32,
}

// A coordinate in 256ths of a texel from the centre of the border.
fn fixed_point(x: F32, size: F32, clamps: Bool) -> U32 {
    let steps = x * (256.0 * size)
    raw_bits((if clamps { min(max(steps, 128.0), 256.0 * size - 128.0) } else { steps }) + (ROUNDER + 128.0))
}

fn footprint(texture: U32, level: Level, spot: Spot) -> Footprint {
    let x = fixed_point(spot.uv.x, level.size.x, spot.clamps.x)
    let y = fixed_point(spot.uv.y, level.size.y, spot.clamps.y)
    let upper = address(texture, level, spot.face, (x >> 8) & 0x7fff, (y >> 8) & 0x7fff)
    Footprint { upper, lower: upper + level.pitch, across: x & 255, down: y & 255 }
}

// ---- Reading and mixing texels

// A colour in whichever form its texture is filtered in. The other fields are never computed.
struct Color {
    red_blue: U32,
    green_alpha: U32,
    floats: Vec4,
}

fn texel(texture: U32, at: U32) -> Color {
    let (first, second) = (resource_word(texture, at), resource_word(texture, at + 1))
    if storage(texture) == BYTES {
        Color { red_blue: (first & LOW_BYTES) << 8, green_alpha: first & !LOW_BYTES, floats: vec4(0.0) }
    } else if storage(texture) == HALVES {
        Color { red_blue: first, green_alpha: second, floats: vec4(0.0) }
    } else if storage(texture) == FOUR_FLOATS {
        let (third, fourth) = (resource_word(texture, at + 2), resource_word(texture, at + 3))
        let floats = vec4(from_bits(first), from_bits(second), from_bits(third), from_bits(fourth))
        Color { red_blue: 0, green_alpha: 0, floats }
    } else {
        Color { red_blue: 0, green_alpha: 0, floats: vec4(from_bits(first), 0.0, 0.0, 1.0) }
    }
}

fn channels(texture: U32, color: Color) -> Vec4 {
    let (red_blue, green_alpha) = (color.red_blue, color.green_alpha)
    let integers = uvec4(red_blue & 0xffff, green_alpha & 0xffff, red_blue >> 16, green_alpha >> 16)
    let floats = vec4(integers.x as I32 as F32, integers.y as I32 as F32, integers.z as I32 as F32, integers.w as I32 as F32)
    if storage(texture) <= HALVES { floats * (1.0 / PAIR_ONE) } else { color.floats }
}

// No half borrows from its neighbour, and equal inputs come back unchanged.
fn mix_pairs(a: U32, b: U32, weight: U32) -> U32 {
    let both = (weight << 8) | (weight << 24)
    a - multiply_halves_high(a, both) + multiply_halves_high(b, both)
}

// `weight` is that of `b`, in 256ths. At zero not even an infinite `b` counts.
fn mix_colors(texture: U32, a: Color, b: Color, weight: U32) -> Color {
    var floats = if weight == 0 { a.floats } else { mix(a.floats, b.floats, weight as I32 as F32 / 256.0) }
    if storage(texture) > FOUR_FLOATS {
        floats = vec4(floats.x, 0.0, 0.0, 1.0)
    }
    let (red_blue, green_alpha) = (mix_pairs(a.red_blue, b.red_blue, weight), mix_pairs(a.green_alpha, b.green_alpha, weight))
    Color { red_blue, green_alpha, floats }
}

// The texel at `at` mixed with the one to its right.
fn mix_row(texture: U32, at: U32, weight: U32) -> Color {
    if storage(texture) != BYTES {
        return mix_colors(texture, texel(texture, at), texel(texture, at + texel_words(texture)), weight)
    }
    // A byte times its weight is already a 16-bit channel.
    let (a, b) = (resource_word(texture, at), resource_word(texture, at + 1))
    let of_b = weight | (weight << 16)
    let of_a = 0x01000100 - of_b
    Color {
        red_blue: multiply_halves_low(a & LOW_BYTES, of_a) + multiply_halves_low(b & LOW_BYTES, of_b),
        green_alpha: multiply_halves_low((a >> 8) & LOW_BYTES, of_a) + multiply_halves_low((b >> 8) & LOW_BYTES, of_b),
        floats: vec4(0.0),
    }
}

// ---- Filters

fn in_level(texture: U32, number: U32, spot: Spot) -> Color {
    let level = level_at(texture, number)
    if filter(texture) == NEAREST {
        return texel(texture, nearest_address(texture, level, spot))
    }
    let around = footprint(texture, level, spot)
    mix_colors(texture, mix_row(texture, around.upper, around.across), mix_row(texture, around.lower, around.across), around.down)
}

fn at_detail(texture: U32, spot: Spot, detail: F32) -> Vec4 {
    let within = min(max(detail, 0.0), last_level(texture))
    if filter(texture) != TRILINEAR {
        return channels(texture, in_level(texture, rounded(within) & 15, spot))
    }
    let steps = rounded(256.0 * within)
    let (level, weight) = ((steps >> 8) & 15, steps & 255)
    var color = in_level(texture, level, spot)
    if weight != 0 {
        color = mix_colors(texture, color, in_level(texture, level + 1, spot), weight)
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
    let (stored, accepted) = (channels(texture, texel(texture, at)).x, comparison(texture))
    let less = (accepted & 1) != 0 && reference < stored
    let greater = (accepted & 4) != 0 && reference > stored
    if less || greater || ((accepted & 2) != 0 && reference == stored) { 1.0 } else { 0.0 }
}

fn compared(texture: U32, spot: Spot, reference: F32) -> F32 {
    let level = level_at(texture, 0)
    if filter(texture) == NEAREST {
        return passes(texture, reference, nearest_address(texture, level, spot))
    }
    let (around, next) = (footprint(texture, level, spot), texel_words(texture))
    let (across, down) = (around.across as I32 as F32 / 256.0, around.down as I32 as F32 / 256.0)
    let upper = mix(passes(texture, reference, around.upper), passes(texture, reference, around.upper + next), across)
    let lower = mix(passes(texture, reference, around.lower), passes(texture, reference, around.lower + next), across)
    mix(upper, lower, down)
}

// ---- The methods

pub fn sample_2d(texture: U32, uv: Vec2) -> Vec4 {
    sample_grad_2d(texture, uv, dfdx(uv), dfdy(uv))
}

pub fn sample_level_2d(texture: U32, uv: Vec2, level: F32) -> Vec4 {
    at_detail(texture, flat_spot(texture, uv), level)
}

pub fn sample_grad_2d(texture: U32, uv: Vec2, step_x: Vec2, step_y: Vec2) -> Vec4 {
    if filter(texture) != TRILINEAR {
        return channels(texture, in_level(texture, 0, flat_spot(texture, uv)))
    }
    let probes = probes_for(texture, step_x, step_y)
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
    channels(texture, texel(texture, address(texture, existing_level(texture, level), 0, within.x as U32, within.y as U32)))
}

fn existing_level(texture: U32, level: I32) -> Level {
    level_at(texture, clamp(level, 0, resource_word(texture, 0) as I32) as U32)
}

pub fn size_2d(texture: U32, level: I32) -> IVec2 {
    let size = existing_level(texture, level).size
    ivec2((rounded(size.x) & 0x7fff) as I32, (rounded(size.y) & 0x7fff) as I32)
}

pub fn sample_cube(texture: U32, direction: Vec3) -> Vec4 {
    sample_grad_cube(texture, direction, dfdx(direction), dfdy(direction))
}

pub fn sample_level_cube(texture: U32, direction: Vec3, level: F32) -> Vec4 {
    at_detail(texture, cube_spot(direction), level)
}

pub fn sample_grad_cube(texture: U32, direction: Vec3, step_x: Vec3, step_y: Vec3) -> Vec4 {
    if filter(texture) != TRILINEAR {
        return channels(texture, in_level(texture, 0, cube_spot(direction)))
    }
    let probes = probes_for(texture, cube_step(direction, step_x), cube_step(direction, step_y))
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
