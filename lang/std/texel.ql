// Where the texels of a texture are, and what their bits stand for.
//
// A texture has three parts. Its state is constant once a pipeline is made, so of each branch on it only one side is
// ever compiled; `TextureState::words` writes it, from the table of formats. Its descriptor says where each level is,
// and `ImageView` in the engine writes that. Its memory holds, for each level, one slice after another: a layer, a
// face, a sample or a plane of a volume. Each slice has a border of one texel, which columns and rows count as 0.

// Words of the state.
const AXES: U32 = 0
const IS_CUBE: U32 = 1
const IS_ARRAY: U32 = 2
const IS_MULTISAMPLED: U32 = 3
const IS_BUFFER: U32 = 4
const NUMERIC: U32 = 5
const BYTES: U32 = 6
const OFFSETS: U32 = 7
const WIDTHS: U32 = 11
const SWIZZLE: U32 = 15
pub const SAMPLER: U32 = 19
pub const BUFFER: U32 = 36

// What the bits of a channel stand for.
pub const UNORM: U32 = 0
pub const SNORM: U32 = 1
pub const UINT: U32 = 2
pub const SINT: U32 = 3
pub const FLOAT: U32 = 4
pub const SRGB: U32 = 5
pub const SHARED_EXPONENT: U32 = 6
pub const FIXED: U32 = 7

// The stored value that stands for 1 in a `FIXED` channel.
pub const FIXED_ONE: F32 = 65280.0

// Sources of a swizzle, after the four channels.
const ZERO: U32 = 4
const ONE: U32 = 5

// Words of the descriptor. The sampler's numbers are in the order that they have in the state. Each level has four
// words: where it starts, its pitch in words, and its width and height as floats.
const LAST_LEVEL: U32 = 0
const LAYERS: U32 = 1
const SAMPLES: U32 = 2
pub const SAMPLER_NUMBERS: U32 = 4
const LEVELS: U32 = 12
const SRGB_TABLE: U32 = 72

// Adding this to a number from 0 to 2^23 rounds it to an integer, which is then in the low bits of the sum.
pub const ROUNDER: F32 = 8388608.0

// A number from 0 to 32767, rounded.
pub fn rounded(x: F32) -> U32 {
    raw_bits(x + ROUNDER) & 0x7fff
}

pub fn as_float(x: U32) -> F32 {
    x as I32 as F32
}

pub fn pick(v: Vec4, index: U32) -> F32 {
    if index == 0 { v.x } else if index == 1 { v.y } else if index == 2 { v.z } else { v.w }
}

// ---- Shape

pub fn axes(texture: U32) -> U32 {
    resource_state(texture, AXES)
}

pub fn is_cube(texture: U32) -> Bool {
    resource_state(texture, IS_CUBE) != 0
}

pub fn is_array(texture: U32) -> Bool {
    resource_state(texture, IS_ARRAY) != 0
}

// Whether it is a plain buffer of texels, which has no descriptor.
pub fn is_buffer(texture: U32) -> Bool {
    resource_state(texture, IS_BUFFER) != 0
}

pub fn buffer_texels(texture: U32) -> U32 {
    buffer_size(resource_state(texture, BUFFER)) / texel_bytes(texture)
}

pub fn last_level(texture: U32) -> U32 {
    resource_descriptor(texture, LAST_LEVEL)
}

// A cube counts as one.
pub fn layers(texture: U32) -> U32 {
    if is_array(texture) { resource_descriptor(texture, LAYERS) } else { 1 }
}

pub fn samples(texture: U32) -> U32 {
    if resource_state(texture, IS_MULTISAMPLED) != 0 { resource_descriptor(texture, SAMPLES) } else { 1 }
}

pub struct Level {
    start: U32,
    pitch: U32,
    size: Vec3,
    // Whether it is one slice of texels so small that the pitch is below 2^15.
    is_narrow: Bool,
}

pub fn level_at(texture: U32, level: U32) -> Level {
    let word = 4 * level + LEVELS
    let width = from_bits(resource_descriptor(texture, word + 2))
    let height = if axes(texture) > 1 { from_bits(resource_descriptor(texture, word + 3)) } else { 1.0 }
    let depth = if axes(texture) > 2 { as_float(max(resource_descriptor(texture, LAYERS) >> level, 1)) } else { 1.0 }
    let (start, pitch) = (resource_descriptor(texture, word), resource_descriptor(texture, word + 1))
    let has_slices = axes(texture) > 2 || is_cube(texture) || is_array(texture) || resource_state(texture, IS_MULTISAMPLED) != 0
    Level { start, pitch, size: vec3(width, height, depth), is_narrow: !has_slices && texel_bytes(texture) <= 4 }
}

// The word at which a row starts.
pub fn row_start(level: Level, slice: U32, row: U32) -> U32 {
    // SSE2 multiplies halves in one instruction, and words in seven.
    let offset = if level.is_narrow { dot_halves(row, level.pitch) } else { (slice * (rounded(level.size.y) + 2) + row) * level.pitch }
    level.start + offset
}

// ---- Formats

pub fn numeric(texture: U32) -> U32 {
    resource_state(texture, NUMERIC)
}

pub fn texel_bytes(texture: U32) -> U32 {
    resource_state(texture, BYTES)
}

// The lowest bit of a channel within its texel.
pub fn field_offset(texture: U32, channel: U32) -> U32 {
    resource_state(texture, OFFSETS + channel)
}

// Zero for a channel that the format lacks.
pub fn field_width(texture: U32, channel: U32) -> U32 {
    resource_state(texture, WIDTHS + channel)
}

// The bits of the 1 that a shader sees.
fn one(texture: U32) -> F32 {
    if numeric(texture) == UINT || numeric(texture) == SINT { from_bits(1) } else { 1.0 }
}

// The stored value that stands for 1 in a normalised channel.
pub fn stored_one(texture: U32, channel: U32) -> F32 {
    let bits = field_width(texture, channel) - (numeric(texture) == SNORM) as U32
    if numeric(texture) == FIXED { FIXED_ONE } else { as_float((1 << bits) - 1) }
}

// The value of a channel, from the word that holds it. An integer is given as its bits.
fn decode(texture: U32, channel: U32, word: U32) -> F32 {
    let (kind, width, shift) = (numeric(texture), field_width(texture, channel), field_offset(texture, channel) & 31)
    if width == 32 {
        return from_bits(word)
    }
    let bits = (word >> shift) & ((1 << width) - 1)
    if kind == SINT || kind == SNORM {
        let signed = (word << (32 - shift - width)) as I32 >> (32 - width) as I32
        if kind == SINT { from_bits(signed as U32) } else { max(signed as F32 / stored_one(texture, channel), -1.0) }
    } else if kind == UINT {
        from_bits(bits)
    } else if kind == FLOAT {
        from_half(if width == 16 { bits } else { bits << (15 - width) })
    } else if kind == SHARED_EXPONENT {
        as_float(bits) * from_bits(((word >> 27) + 103) << 23)
    } else if kind == SRGB && channel < 3 {
        from_bits(resource_descriptor(texture, bits + SRGB_TABLE))
    } else if kind == FIXED || width == 8 {
        as_float(bits) * (1.0 / stored_one(texture, channel))
    } else {
        as_float(bits) / stored_one(texture, channel)
    }
}

// A colour with constants for the channels that the format lacks, so that nothing is computed for those.
pub fn with_absent_channels(texture: U32, color: Vec4) -> Vec4 {
    let value = (channel: U32, own: F32, absent: F32) => if field_width(texture, channel) != 0 { own } else { absent }
    vec4(color.x, value(1, color.y, 0.0), value(2, color.z, 0.0), value(3, color.w, one(texture)))
}

// The colour of a texel. `word` gives each of its words, of which the first may go on beyond a small texel.
pub fn decode_texel(texture: U32, word: (U32) -> U32) -> Vec4 {
    let value = (channel: U32) => {
        if field_width(texture, channel) == 0 { 0.0 } else { decode(texture, channel, word(field_offset(texture, channel) >> 5)) }
    }
    with_absent_channels(texture, vec4(value(0), value(1), value(2), value(3)))
}

// The colour in column `column + step` of a row. A constant `step` lets neighbours share one load.
pub fn read_texel(texture: U32, row: U32, column: U32, step: U32) -> Vec4 {
    let bytes = texel_bytes(texture)
    if bytes >= 4 {
        let at = row + column * (bytes >> 2)
        return decode_texel(texture, (index) => resource_word(texture, at + (step * (bytes >> 2) + index)))
    }
    let byte = (column + step) * bytes
    let word = resource_word(texture, row + (byte >> 2)) >> (8 * (byte & 3))
    decode_texel(texture, (_) => word)
}

pub fn swizzle(texture: U32, color: Vec4) -> Vec4 {
    let value = (channel: U32) => {
        let source = resource_state(texture, SWIZZLE + channel)
        if source == ZERO { 0.0 } else if source == ONE { one(texture) } else { pick(color, source) }
    }
    vec4(value(0), value(1), value(2), value(3))
}
