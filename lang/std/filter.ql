// Filters the texels of one level, or of two: wrapping, borders, comparisons and weights.
//
// A slice's border holds the opposite edge, or the neighbouring face of a cube, so the four texels of a bilinear
// sample are two pairs of neighbours and need no wrapping one by one.

use std.texel.{FIXED, Level, ROUNDER, SAMPLER, SAMPLER_NUMBERS, SRGB, UNORM, as_float, axes, decode_texel, field_offset}
use std.texel.{field_width, is_cube, last_level, level_at, numeric, pick, read_texel, rounded, row_start, stored_one}
use std.texel.{FIXED_ONE, texel_bytes, with_absent_channels}

// Words of the state.
const MAGNIFY: U32 = SAMPLER
const MINIFY: U32 = SAMPLER + 1
const MIPMAP: U32 = SAMPLER + 2
pub const ANISOTROPY: U32 = SAMPLER + 3
const WRAPS: U32 = SAMPLER + 4
const COMPARISON: U32 = SAMPLER + 7
const LOD_BIAS: U32 = SAMPLER + 8
const MIN_LOD: U32 = SAMPLER + 9
const MAX_LOD: U32 = SAMPLER + 10
const BORDER_COLOR: U32 = SAMPLER + 11
const IS_UNNORMALIZED: U32 = SAMPLER + 15
const HAS_FOREIGN_BORDERS: U32 = SAMPLER + 16

// In place of the bias, a limit or the border colour: the descriptor has the number.
const IN_DESCRIPTOR: U32 = 0xffffffff

pub const NO_MIPMAPS: U32 = 0
pub const LINEAR_MIPMAPS: U32 = 2

const REPEAT: U32 = 0
const MIRROR: U32 = 1
const BORDER: U32 = 3
const MIRROR_ONCE: U32 = 4

// Integer texels are filtered in integers, with weights that add up to this.
const WHOLE: U32 = 16384

pub fn mipmap_filter(texture: U32) -> U32 {
    resource_state(texture, MIPMAP)
}

// Whether the texels of a level are mixed at this level of detail.
pub fn is_linear(texture: U32, lod: F32) -> Bool {
    let (magnify, minify) = (resource_state(texture, MAGNIFY) != 0, resource_state(texture, MINIFY) != 0)
    if magnify == minify { minify } else { minify == (lod > 0.0) }
}

fn wrap_mode(texture: U32, axis: U32) -> U32 {
    resource_state(texture, WRAPS + axis)
}

fn sampler_number(texture: U32, word: U32) -> F32 {
    let compiled = resource_state(texture, word)
    from_bits(if compiled == IN_DESCRIPTOR { resource_descriptor(texture, word - LOD_BIAS + SAMPLER_NUMBERS) } else { compiled })
}

// What to read, in any level.
pub struct Lookup {
    texture: U32,
    // For a cube, from 0 to 1 across one face.
    at: Vec3,
    // The layer, or the face counted through all layers.
    slice: U32,
    offset: IVec3,
    // Whether each texel is replaced by its comparison with `reference`.
    compares: Bool,
    reference: F32,
}

// ---- Coordinates

// The texels in one unit of a coordinate.
pub fn scale(texture: U32, size: F32) -> F32 {
    if resource_state(texture, IS_UNNORMALIZED) != 0 { 1.0 } else { size }
}

// Whether the texture is a cube whose filter reads the neighbouring faces in its borders.
fn is_seamless_cube(texture: U32) -> Bool {
    is_cube(texture) && resource_state(texture, HAS_FOREIGN_BORDERS) == 0
}

// A coordinate moved by some texels, and then repeated or mirrored into 0 to 1, which takes NaN to 0. Clamping is left
// to the filter, which knows how large a texel is.
fn wrapped(texture: U32, axis: U32, coordinate: F32, offset: I32, size: F32) -> F32 {
    let x = if offset == 0 { coordinate } else { coordinate + offset as F32 / scale(texture, size) }
    let mode = wrap_mode(texture, axis)
    if is_seamless_cube(texture) {
        x
    } else if mode == REPEAT {
        max(x - floor(x), 0.0)
    } else if mode == MIRROR {
        max(1.0 - abs(x - 2.0 * floor(0.5 * x) - 1.0), 0.0)
    } else if mode == MIRROR_ONCE {
        abs(x)
    } else {
        x
    }
}

// The column, row or plane that holds a coordinate. The first is 1.
fn nearest_index(texture: U32, axis: U32, coordinate: F32, offset: I32, size: F32) -> U32 {
    if axis >= axes(texture) {
        return 1
    }
    clamped_index(texture, axis, floor(wrapped(texture, axis, coordinate, offset, size) * scale(texture, size)) + 1.0, size)
}

// The nearest index that is in the level, or in its border if that has a colour.
fn clamped_index(texture: U32, axis: U32, index: F32, size: F32) -> U32 {
    rounded(if wrap_mode(texture, axis) == BORDER { min(max(index, 0.0), size + 1.0) } else { min(max(index, 1.0), size) })
}

// A coordinate in 256ths of a texel from the centre of the border, in the low 23 bits. Unless `linear`, it is moved to
// the centre of its texel.
fn fixed_point(texture: U32, axis: U32, coordinate: F32, offset: I32, size: F32, linear: Bool) -> U32 {
    if axis >= axes(texture) {
        return 256
    }
    let (x, mode) = (wrapped(texture, axis, coordinate, offset, size), wrap_mode(texture, axis))
    var steps = x * (256.0 * scale(texture, size))
    if !linear {
        let index = floor(x * scale(texture, size))
        steps = 256.0 * (if mode == REPEAT { min(index, size - 1.0) } else { index }) + 128.0
    }
    if mode == BORDER {
        steps = min(max(steps, -128.0), 256.0 * size + 128.0)
    } else if mode != REPEAT {
        steps = min(max(steps, 128.0), 256.0 * size - 128.0)
    }
    raw_bits(steps + (ROUNDER + 128.0))
}

fn whole_part(fixed: U32) -> U32 {
    (fixed >> 8) & 0x7fff
}

// Whether an index stands for the border colour.
fn is_outside(texture: U32, axis: U32, index: U32, size: F32) -> Bool {
    wrap_mode(texture, axis) == BORDER && index - 1 >= rounded(size)
}

// The texel that an index in the border stands for, where no border holds a copy of it.
fn inner_index(texture: U32, axis: U32, index: U32, size: F32) -> U32 {
    let last = rounded(size)
    if wrap_mode(texture, axis) != REPEAT {
        clamp(index, 1, last)
    } else if index == 0 {
        last
    } else if index > last {
        1
    } else {
        index
    }
}

// Whether the texture repeats, but its borders do not hold its opposite edges.
fn lacks_border(texture: U32) -> Bool {
    resource_state(texture, HAS_FOREIGN_BORDERS) != 0 && (wrap_mode(texture, 0) == REPEAT || wrap_mode(texture, 1) == REPEAT)
}

// The slice of a volume's plane, or else the lookup's own.
fn slice_of(lookup: Lookup, level: Level, plane: U32) -> U32 {
    if axes(lookup.texture) == 3 { inner_index(lookup.texture, 2, plane, level.size.z) - 1 } else { lookup.slice }
}

// ---- One texel

// Bits 0, 1 and 2 of the comparison accept a reference that is less than, equal to and greater than the texel.
fn compare(lookup: Lookup, stored: F32) -> F32 {
    let accepted = resource_state(lookup.texture, COMPARISON)
    // A normalised depth cannot be beyond 0 or 1, and so neither can what it is compared with.
    let is_depth = numeric(lookup.texture) == UNORM && field_width(lookup.texture, 1) == 0
    let reference = if is_depth { clamp(lookup.reference, 0.0, 1.0) } else { lookup.reference }
    let less = (accepted & 1) != 0 && reference < stored
    let greater = (accepted & 4) != 0 && reference > stored
    if less || greater || ((accepted & 2) != 0 && reference == stored) { 1.0 } else { 0.0 }
}

// What the filter sees at a column, row and plane, or a constant `step` further along the first two.
fn tap(lookup: Lookup, level: Level, first: UVec3, step: UVec2) -> Vec4 {
    let (texture, at, slice) = (lookup.texture, first.xy + step, slice_of(lookup, level, first.z))
    let color = if lacks_border(texture) {
        let row = row_start(level, slice, inner_index(texture, 1, at.y, level.size.y))
        read_texel(texture, row, inner_index(texture, 0, at.x, level.size.x), 0)
    } else {
        read_texel(texture, row_start(level, slice, first.y) + step.y * level.pitch, first.x, step.x)
    }
    as_filtered(lookup, level, uvec3(at, first.z), color)
}

// The same for the 2x2 texels from `first` on, which share their loads if they can.
fn footprint_tap(lookup: Lookup, level: Level, first: UVec3, step: UVec2) -> Vec4 {
    let (texture, words) = (lookup.texture, texel_bytes(lookup.texture) >> 2)
    if lacks_border(texture) || words == 0 || words > 2 {
        return tap(lookup, level, first, step)
    }
    let at = row_start(level, slice_of(lookup, level, first.z), first.y) + first.x * words
    let word = (index: U32) => {
        let (upper, lower, _, _) = resource_column(texture, at + (step.x * words + index), level.pitch)
        if step.y == 0 { upper } else { lower }
    }
    as_filtered(lookup, level, first + uvec3(step, 0), decode_texel(texture, word))
}

// What the filter sees of the texel at a column, row and plane: the border colour if that is outside, and any comparison.
fn as_filtered(lookup: Lookup, level: Level, at: UVec3, texel: Vec4) -> Vec4 {
    let texture = lookup.texture
    var color = texel
    let is_beside = is_outside(texture, 0, at.x, level.size.x) || is_outside(texture, 1, at.y, level.size.y)
    if is_beside || is_outside(texture, 2, at.z, level.size.z) {
        let channel = (index: U32) => sampler_number(texture, BORDER_COLOR + index)
        color = with_absent_channels(texture, vec4(channel(0), channel(1), channel(2), channel(3)))
    }
    if lookup.compares { vec4(compare(lookup, color.x)) } else { color }
}

fn nearest(lookup: Lookup, level: Level) -> Vec4 {
    let x = nearest_index(lookup.texture, 0, lookup.at.x, lookup.offset.x, level.size.x)
    let y = nearest_index(lookup.texture, 1, lookup.at.y, lookup.offset.y, level.size.y)
    let z = nearest_index(lookup.texture, 2, lookup.at.z, lookup.offset.z, level.size.z)
    tap(lookup, level, uvec3(x, y, z), uvec2(0))
}

// ---- Mixing texels

// The 2x2 texels around a point, or the 2x2x2 of a volume.
struct Footprint {
    first: UVec3,
    // The weight of the second texel on each axis, in 256ths.
    weights: UVec3,
    // Whether the weights on the first two axes are both zero.
    is_centred: Bool,
}

fn footprint(lookup: Lookup, level: Level, linear: Bool) -> Footprint {
    let x = fixed_point(lookup.texture, 0, lookup.at.x, lookup.offset.x, level.size.x, linear)
    let y = fixed_point(lookup.texture, 1, lookup.at.y, lookup.offset.y, level.size.y, linear)
    let z = fixed_point(lookup.texture, 2, lookup.at.z, lookup.offset.z, level.size.z, linear)
    let first = uvec3(whole_part(x), whole_part(y), whole_part(z))
    Footprint { first, weights: uvec3(x, y, z) & 255, is_centred: ((x | y) & 255) == 0 }
}

// One of the two columns or rows around a coordinate. At an edge that clamps or mirrors they are not those of the
// footprint, so each is wrapped by itself.
fn gathered_index(texture: U32, axis: U32, coordinate: F32, offset: I32, size: F32, side: U32) -> U32 {
    let (mode, texels) = (wrap_mode(texture, axis), scale(texture, size))
    // Rounded to 256ths, as the filter's weights are.
    let index = floor(coordinate * texels - 127.5 / 256.0) + side as F32
    if mode == REPEAT || mode == MIRROR || mode == MIRROR_ONCE {
        return nearest_index(texture, axis, (index + 0.5) / texels, offset, size)
    }
    clamped_index(texture, axis, index + (offset + 1) as F32, size)
}

// One of the four texels around a point in level 0.
pub fn gathered(lookup: Lookup, corner: UVec2) -> Vec4 {
    let (texture, level) = (lookup.texture, level_at(lookup.texture, 0))
    if is_seamless_cube(texture) || (wrap_mode(texture, 0) == REPEAT && wrap_mode(texture, 1) == REPEAT) {
        return footprint_tap(lookup, level, footprint(lookup, level, true).first, corner)
    }
    let x = gathered_index(texture, 0, lookup.at.x, lookup.offset.x, level.size.x, corner.x)
    let y = gathered_index(texture, 1, lookup.at.y, lookup.offset.y, level.size.y, corner.y)
    tap(lookup, level, uvec3(x, y, 1), uvec2(0))
}

// Whether the texels are four normalised channels of 8 or 16 bits, which can be filtered straight from memory.
fn filters_integers(lookup: Lookup) -> Bool {
    let texture = lookup.texture
    let (kind, width) = (numeric(texture), field_width(texture, 3))
    let has_border_color = wrap_mode(texture, 0) == BORDER || wrap_mode(texture, 1) == BORDER || wrap_mode(texture, 2) == BORDER
    (kind == UNORM || kind == FIXED || kind == SRGB) && width >= 8 && !(lookup.compares || has_border_color || lacks_border(texture))
}

// For each field of an integer texel and the one below it: the two values as the signed halves of a word. A 16-bit
// value is signed by taking 32768 from it. sRGB is decoded to the 16 bits that an immutable texture holds.
fn column_pairs(texture: U32, at: U32, pitch: U32) -> UVec4 {
    let (_, _, low, high) = resource_column(texture, at, pitch)
    if texel_bytes(texture) == 4 {
        if numeric(texture) == SRGB {
            return uvec4(decode_srgb_halves(low), decode_srgb_halves(low >> 8), decode_srgb_halves(high), high & 0xff00ff00) ^ 0x80008000
        }
        return uvec4(low, low >> 8, high, high >> 8) & 0x00ff00ff
    }
    let (_, _, third, fourth) = resource_column(texture, at + 1, pitch)
    uvec4(low, high, third, fourth) ^ 0x80008000
}

fn weigh_column(values: UVec4, weights: U32) -> UVec4 {
    uvec4(dot_halves(values.x, weights), dot_halves(values.y, weights), dot_halves(values.z, weights), dot_halves(values.w, weights))
}

// The sum of four integer texels, with weights that add up to exactly `share`, so that equal texels come back unchanged.
fn weigh_integers(lookup: Lookup, level: Level, first: UVec3, weights: UVec3, share: U32) -> UVec4 {
    let (texture, words) = (lookup.texture, texel_bytes(lookup.texture) >> 2)
    let is_shared = mipmap_filter(texture) == LINEAR_MIPMAPS || axes(texture) == 3
    let lower = if is_shared { multiply_halves_high(share, weights.y << 8) } else { weights.y * (WHOLE / 256) }
    let rows = (share - lower) | (lower << 16)
    let right = multiply_halves_high(rows, (weights.x << 8) | (weights.x << 24))
    let at = row_start(level, slice_of(lookup, level, first.z), first.y) + first.x * words
    weigh_column(column_pairs(texture, at, level.pitch), rows - right) + weigh_column(column_pairs(texture, at + words, level.pitch), right)
}

// `weight` is that of `b`, in 256ths. At zero not even an infinite `b` counts.
fn mix_floats(a: Vec4, b: Vec4, weight: U32) -> Vec4 {
    if weight == 0 { a } else { mix(a, b, as_float(weight) / 256.0) }
}

// A filtered colour: sums of integers, or else floats. The other field is zero.
struct Filtered {
    sums: UVec4,
    floats: Vec4,
}

fn bilinear(lookup: Lookup, level: Level, first: UVec3, weights: UVec3, share: U32) -> Filtered {
    if filters_integers(lookup) {
        return Filtered { sums: weigh_integers(lookup, level, first, weights, share), floats: vec4(0.0) }
    }
    let texel = (x: U32, y: U32) => footprint_tap(lookup, level, first, uvec2(x, y))
    let row = (y: U32) => mix_floats(texel(0, y), texel(1, y), weights.x)
    Filtered { sums: uvec4(0), floats: mix_floats(row(0), row(1), weights.y) }
}

// `b` has the weight `weight`, which its sums already include.
fn combine(a: Filtered, b: Filtered, weight: U32) -> Filtered {
    Filtered { sums: a.sums + b.sums, floats: mix(a.floats, b.floats, as_float(weight) / 256.0) }
}

fn filter_level(lookup: Lookup, index: U32, linear: Bool, share: U32) -> Filtered {
    let level = level_at(lookup.texture, index)
    let around = footprint(lookup, level, linear)
    let far_share = (share * around.weights.z) >> 8
    var color = bilinear(lookup, level, around.first, around.weights, share - far_share)
    if around.weights.z != 0 {
        color = combine(color, bilinear(lookup, level, around.first + uvec3(0, 0, 1), around.weights, far_share), around.weights.z)
    }
    color
}

// The colour of the fields of an integer texel, each of which has been multiplied by `weight`.
fn normalized(texture: U32, sums: UVec4, weight: U32) -> Vec4 {
    let one = if numeric(texture) == SRGB { FIXED_ONE } else { stored_one(texture, 0) }
    let fields = vec4(ivec4(sums)) * (1.0 / one / weight as F32)
    let channel = (index: U32) => pick(fields, field_offset(texture, index) / field_width(texture, 0))
    vec4(channel(0), channel(1), channel(2), channel(3))
}

fn finish(lookup: Lookup, color: Filtered) -> Vec4 {
    if !filters_integers(lookup) {
        return with_absent_channels(lookup.texture, color.floats)
    }
    let is_signed = field_width(lookup.texture, 0) == 16 || numeric(lookup.texture) == SRGB
    normalized(lookup.texture, if is_signed { color.sums + 32768 * WHOLE } else { color.sums }, WHOLE)
}

// Whether a sample at the centre of a texel, as most of post-processing's are, is worth a shortcut. Filtering integers
// that need no decoding is so cheap that the test would cost other samples more than it saves these.
fn has_centre_shortcut(lookup: Lookup) -> Bool {
    let texture = lookup.texture
    let is_flat = mipmap_filter(texture) == NO_MIPMAPS && axes(texture) == 2 && !is_cube(texture)
    is_flat && !lookup.compares && (numeric(texture) == SRGB || !filters_integers(lookup))
}

// What the filter gives there, to the bit.
fn at_centre(lookup: Lookup, level: Level, first: UVec3) -> Vec4 {
    if !filters_integers(lookup) {
        return with_absent_channels(lookup.texture, tap(lookup, level, first, uvec2(0)))
    }
    let word = resource_word(lookup.texture, row_start(level, lookup.slice, first.y) + first.x)
    let (outer, middle) = (decode_srgb_halves(word), decode_srgb_halves((word >> 8) & 255))
    normalized(lookup.texture, uvec4(outer & 0xffff, middle, outer >> 16, (word >> 16) & 0xff00), 1)
}

// ---- Levels

pub fn in_level(lookup: Lookup, index: U32, linear: Bool) -> Vec4 {
    if !is_linear(lookup.texture, 0.0) && !is_linear(lookup.texture, 1.0) {
        return nearest(lookup, level_at(lookup.texture, index))
    }
    let filtered = finish(lookup, filter_level(lookup, index, linear, WHOLE))
    if !has_centre_shortcut(lookup) {
        return filtered
    }
    // Both colours are computed first, so that the optimiser can share and hoist them. It makes the branch later.
    let level = level_at(lookup.texture, index)
    let around = footprint(lookup, level, linear)
    let centre = at_centre(lookup, level, around.first)
    if all_lanes(around.is_centred) { centre } else { filtered }
}

pub fn lod_bias(texture: U32) -> F32 {
    sampler_number(texture, LOD_BIAS)
}

// A level of detail with the sampler's bias and limits.
pub fn adjust_lod(texture: U32, lod: F32) -> F32 {
    let biased = if resource_state(texture, LOD_BIAS) == 0 { lod } else { lod + lod_bias(texture) }
    let raised = if resource_state(texture, MIN_LOD) == 0 { biased } else { max(biased, sampler_number(texture, MIN_LOD)) }
    if is_inf(from_bits(resource_state(texture, MAX_LOD))) { raised } else { min(sampler_number(texture, MAX_LOD), raised) }
}

// The same for a level that a shader names. A constant 0 stays a constant under an upper limit that is not one.
pub fn adjust_level(texture: U32, level: F32) -> F32 {
    let can_rise = resource_state(texture, LOD_BIAS) != 0 || resource_state(texture, MIN_LOD) != 0
    if !can_rise && resource_state(texture, MAX_LOD) == IN_DESCRIPTOR && level == 0.0 { 0.0 } else { adjust_lod(texture, level) }
}

// The colour at a level of detail that has been adjusted.
pub fn at_lod(lookup: Lookup, lod: F32) -> Vec4 {
    let (texture, linear) = (lookup.texture, is_linear(lookup.texture, lod))
    // Written so that a constant 0 stays a constant.
    let within = if lod > 0.0 { min(lod, as_float(last_level(texture))) } else { 0.0 }
    if mipmap_filter(texture) != LINEAR_MIPMAPS {
        return in_level(lookup, rounded(within) & 15, linear)
    }
    let steps = raw_bits(256.0 * within + ROUNDER)
    let (index, weight) = ((steps >> 8) & 15, steps & 255)
    let share = weight * (WHOLE / 256)
    var color = filter_level(lookup, index, linear, WHOLE - share)
    if weight != 0 {
        color = combine(color, filter_level(lookup, index + 1, linear, share), weight)
    }
    finish(lookup, color)
}
