// MIR's texture routines, for every dimension: cube faces, layers, the level of detail, and anisotropy.

use std.filter.{ANISOTROPY, LINEAR_MIPMAPS, Lookup, NO_MIPMAPS, adjust_level, adjust_lod, at_lod, gathered, in_level}
use std.filter.{is_linear, lod_bias, mipmap_filter, scale}
use std.texel.{Level, as_float, axes, is_array, is_cube, last_level, layers, level_at, pick, read_texel, rounded}
use std.texel.{buffer_texels, is_buffer, row_start, samples, swizzle}

// ---- Cubes and layers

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

// How far a step of the direction moves the point on its face.
fn step_on_face(direction: Vec3, step: Vec3) -> Vec2 {
    let face = face_of(direction)
    let (local, change) = (on_face(face, direction), on_face(face, step))
    let inverse = 1.0 / local.z
    (change.xy - local.xy * inverse * change.z) * (0.5 * inverse)
}

fn locate(texture: U32, point: Vec4, offset: IVec3) -> Lookup {
    var (at, slice) = (point.xyz, 0 as U32)
    if is_array(texture) {
        slice = rounded(min(max(point.w, 0.0), as_float(layers(texture) - 1)))
    }
    if is_cube(texture) {
        let face = face_of(at)
        let local = on_face(face, at)
        at = vec3(min(max(local.xy * (0.5 / local.z) + 0.5, 0.0), 1.0), 0.0)
        slice = 6 * slice + face
    }
    Lookup { texture, at, slice, offset, compares: false, reference: 0.0 }
}

fn locate_comparing(texture: U32, point: Vec4, offset: IVec3, reference: F32) -> Lookup {
    var lookup = locate(texture, point, offset)
    lookup.compares = true
    lookup.reference = reference
    lookup
}

// ---- The level of detail

// The level at which a texel is as long as a step whose square is this many of level 0's. It is exact at whole levels
// and within 0.004 elsewhere, which is about one step of the weight between two.
fn lod_for(squared: F32) -> F32 {
    let bits = raw_bits(max(squared, 1e-30))
    let fraction = from_bits((bits & 0x7fffff) | 0x3f800000) - 1.0
    0.5 * (((bits >> 23) as I32 - 127) as F32 + fraction * (1.3466 - 0.3466 * fraction))
}

// The square of a step's length in texels of level 0.
fn squared_texels(texture: U32, at: Vec3, step: Vec3) -> F32 {
    let size = level_at(texture, 0).size
    let moved = if is_cube(texture) { vec3(step_on_face(at, step), 0.0) } else { step }
    let texels = moved * vec3(scale(texture, size.x), scale(texture, size.y), size.z)
    if axes(texture) == 3 { dot(texels, texels) } else { dot(texels.xy, texels.xy) }
}

// How to cover a pixel's footprint: some probes along its long axis, at the level that suits the rest.
struct Probes {
    count: F32,
    lod: F32,
    along_x: Bool,
}

fn probes_for(texture: U32, at: Vec3, step_x: Vec3, step_y: Vec3) -> Probes {
    let (x, y) = (squared_texels(texture, at, step_x), squared_texels(texture, at, step_y))
    let (long, short, most) = (max(x, y), max(min(x, y), 1.0), as_float(resource_state(texture, ANISOTROPY)))
    let count = if most == 1.0 { 1.0 } else { min(max(ceil(sqrt(long / short)), 1.0), most) }
    Probes { count, lod: lod_for(long / (count * count)), along_x: x > y }
}

// A shader's bias, clamped so that its sum with the sampler's is within 16 levels, as Vulkan has it.
fn bounded_bias(texture: U32, bias: F32) -> F32 {
    clamp(bias, -16.0 - lod_bias(texture), 16.0 - lod_bias(texture))
}

// The mean of the probes around a point. `lookup_at` locates each.
fn over_footprint(texture: U32, at: Vec3, step_x: Vec3, step_y: Vec3, bias: F32, lookup_at: (Vec3) -> Lookup) -> Vec4 {
    let probes = probes_for(texture, at, step_x, step_y)
    let lod = adjust_lod(texture, if bias == 0.0 { probes.lod } else { probes.lod + bounded_bias(texture, bias) })
    let probe = (lookup: Lookup) => {
        if mipmap_filter(texture) == NO_MIPMAPS { in_level(lookup, 0, is_linear(texture, lod)) } else { at_lod(lookup, lod) }
    }
    if resource_state(texture, ANISOTROPY) == 1 {
        return probe(lookup_at(at))
    }
    let step = if probes.count == 1.0 { vec3(0.0) } else if probes.along_x { step_x } else { step_y }
    var sum = vec4(0.0)
    for index in 0..16 {
        sum += probe(lookup_at(at + ((index as F32 + 0.5) / probes.count - 0.5) * step))
        if (index + 1) as F32 >= probes.count {
            break
        }
    }
    sum / probes.count
}

// ---- The routines

pub fn sample_level(texture: U32, point: Vec4, level: F32, offset: IVec3) -> Vec4 {
    swizzle(texture, at_lod(locate(texture, point, offset), adjust_level(texture, level)))
}

pub fn sample_grad(texture: U32, point: Vec4, step_x: Vec3, step_y: Vec3, bias: F32, offset: IVec3) -> Vec4 {
    let lookup_at = (at: Vec3) => locate(texture, vec4(at, point.w), offset)
    swizzle(texture, over_footprint(texture, point.xyz, step_x, step_y, bias, lookup_at))
}

pub fn sample_compare(texture: U32, point: Vec4, reference: F32, level: F32, offset: IVec3) -> F32 {
    at_lod(locate_comparing(texture, point, offset, reference), adjust_level(texture, level)).x
}

pub fn sample_compare_grad(texture: U32, point: Vec4, reference: F32, step_x: Vec3, step_y: Vec3, bias: F32, offset: IVec3) -> F32 {
    let lookup_at = (at: Vec3) => locate_comparing(texture, vec4(at, point.w), offset, reference)
    over_footprint(texture, point.xyz, step_x, step_y, bias, lookup_at).x
}

pub fn query_lod(texture: U32, point: Vec4, step_x: Vec3, step_y: Vec3) -> Vec2 {
    let lod = probes_for(texture, point.xyz, step_x, step_y).lod
    let level = clamp(adjust_lod(texture, lod), 0.0, as_float(last_level(texture)))
    let filter = mipmap_filter(texture)
    vec2(if filter == NO_MIPMAPS { 0.0 } else if filter == LINEAR_MIPMAPS { level } else { round_even(level) }, lod + lod_bias(texture))
}

fn gather_with(lookup: Lookup, value: (Vec4) -> F32) -> Vec4 {
    let at = (x: U32, y: U32) => value(gathered(lookup, uvec2(x, y)))
    vec4(at(0, 1), at(1, 1), at(1, 0), at(0, 0))
}

pub fn gather(texture: U32, point: Vec4, channel: I32, offset: IVec3) -> Vec4 {
    gather_with(locate(texture, point, offset), (color) => pick(swizzle(texture, color), clamp(channel, 0, 3) as U32))
}

pub fn gather_compare(texture: U32, point: Vec4, reference: F32, offset: IVec3) -> Vec4 {
    gather_with(locate_comparing(texture, point, offset, reference), (passed) => passed.x)
}

// The nearest index below `count`. A constant 0 stays a constant.
fn existing(index: I32, count: U32) -> U32 {
    if index == 0 { 0 } else { clamp(index, 0, (count - 1) as I32) as U32 }
}

fn existing_level(texture: U32, level: I32) -> Level {
    level_at(texture, existing(level, last_level(texture) + 1))
}

pub fn fetch(texture: U32, at: IVec4, level: I32, sample: I32) -> Vec4 {
    let own = existing_level(texture, level)
    let layer = existing(at.z, rounded(own.size.z)) + existing(at.w, layers(texture))
    let slice = layer * samples(texture) + existing(sample, samples(texture))
    let within = uvec2(clamp(at.xy, ivec2(0), ivec2(rounded(own.size.x), rounded(own.size.y)) - 1) + 1)
    swizzle(texture, read_texel(texture, row_start(own, slice, within.y), within.x, 0))
}

pub fn size(texture: U32, level: I32) -> (IVec3, IVec3) {
    if is_buffer(texture) {
        return (ivec3(buffer_texels(texture), 1, 1), ivec3(1))
    }
    let sides = existing_level(texture, level).size
    (ivec3(rounded(sides.x), rounded(sides.y), rounded(sides.z)), ivec3(layers(texture), last_level(texture) + 1, samples(texture)))
}
