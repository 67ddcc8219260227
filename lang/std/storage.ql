// MIR's routines for storage images, whose memory is a storage buffer that starts at the first row inside the border.
// A texel buffer has no border.

use std.half.{to_half, to_unsigned_float}
use std.texel.{BUFFER, FLOAT, SINT, SNORM, UINT, decode_texel, field_offset, field_width, is_cube, layers, level_at}
use std.texel.{buffer_texels, is_buffer, numeric, pick, rounded, row_start, samples, stored_one, texel_bytes}

// An offset beyond any buffer, even with a texel's bytes added.
const NOWHERE: U32 = 0x80000000

// Adding this to a number from -2^22 to 2^22 rounds it, and leaves its two's complement in the low bits of the sum.
const SIGNED_ROUNDER: F32 = 12582912.0

// The byte at which a texel starts.
fn offset_of(image: U32, at: IVec4, sample: I32) -> U32 {
    if is_buffer(image) {
        return if (at.x as U32) < buffer_texels(image) { at.x as U32 * texel_bytes(image) } else { NOWHERE }
    }
    let (level, texel) = (level_at(image, 0), uvec4(at))
    let size = uvec4(rounded(level.size.x), rounded(level.size.y), rounded(level.size.z), layers(image) * if is_cube(image) { 6 } else { 1 })
    let slice = (texel.z + texel.w) * samples(image) + sample as U32
    let offset = 4 * row_start(level, slice, texel.y) + (texel.x + 1) * texel_bytes(image)
    if all(less_than(texel, size)) && (sample as U32) < samples(image) { offset } else { NOWHERE }
}

// The bits of one channel, in their place within their word. An integer is given as its bits.
fn encode(image: U32, channel: U32, value: F32) -> U32 {
    let (kind, width) = (numeric(image), field_width(image, channel))
    if width == 32 {
        return if kind == FLOAT && is_nan(value) { 0x7fc00000 } else { raw_bits(value) }
    }
    let mask: U32 = (1 << width) - 1
    let bits = if kind == UINT {
        min(raw_bits(value), mask)
    } else if kind == SINT {
        clamp(raw_bits(value) as I32, -1 - (mask >> 1) as I32, (mask >> 1) as I32) as U32
    } else if kind == FLOAT {
        if width == 16 { to_half(value) } else { to_unsigned_float(value, width - 5) }
    } else {
        let within = if is_nan(value) { 0.0 } else { clamp(value, if kind == SNORM { -1.0 } else { 0.0 }, 1.0) }
        raw_bits(within * stored_one(image, channel) + SIGNED_ROUNDER)
    }
    (bits & mask) << (field_offset(image, channel) & 31)
}

fn encode_word(image: U32, color: Vec4, word: U32) -> U32 {
    let part = (channel: U32) => {
        let is_within = field_width(image, channel) != 0 && field_offset(image, channel) >> 5 == word
        if is_within { encode(image, channel, pick(color, channel)) } else { 0 }
    }
    part(0) | part(1) | part(2) | part(3)
}

pub fn load(image: U32, at: IVec4, sample: I32) -> Vec4 {
    let (buffer, offset, bytes) = (resource_state(image, BUFFER), offset_of(image, at, sample), texel_bytes(image))
    let first = if bytes == 1 { load_u8(buffer, offset) as U32 } else if bytes == 2 { load_u16(buffer, offset) as U32 } else { load_u32(buffer, offset) }
    decode_texel(image, (word) => if word == 0 { first } else { load_u32(buffer, offset + 4 * word) })
}

pub fn store(image: U32, at: IVec4, sample: I32, color: Vec4) {
    let (buffer, offset, bytes) = (resource_state(image, BUFFER), offset_of(image, at, sample), texel_bytes(image))
    let first = encode_word(image, color, 0)
    if bytes == 1 {
        store_u8(buffer, offset, first as U8)
    } else if bytes == 2 {
        store_u16(buffer, offset, first as U16)
    } else {
        store_u32(buffer, offset, first)
    }
    if bytes > 4 {
        store_u32(buffer, offset + 4, encode_word(image, color, 1))
    }
    if bytes > 8 {
        store_u32(buffer, offset + 8, encode_word(image, color, 2))
    }
    if bytes > 12 {
        store_u32(buffer, offset + 12, encode_word(image, color, 3))
    }
}

pub fn address(image: U32, at: IVec4, sample: I32) -> (U32, U32, Bool) {
    (resource_state(image, BUFFER), offset_of(image, at, sample), texel_bytes(image) == 4 && field_width(image, 0) == 32)
}
