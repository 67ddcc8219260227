// exit: 0
// The packing functions of std.math round to nearest and undo each other.
use std.math

fn main() {
    let nan = 0.0 / 0.0
    assert(math.pack_unorm4x8(vec4(0.2, nan, 7.0, 0.499)) == 0x7fff0033)
    assert(math.pack_snorm4x8(vec4(-9.0, nan, 1.0, -0.25)) == 0xe07f0081)
    assert(math.pack_unorm2x16(vec2(-1.0, 0.2)) == 0x33330000 && math.pack_snorm2x16(vec2(-1.0, 1.0)) == 0x7fff8001)
    assert(math.unpack_unorm4x8(0xff003300) == vec4(0.0, 0.2, 0.0, 1.0))
    assert(math.unpack_snorm4x8(0x7f008180) == vec4(-1.0, -1.0, 0.0, 1.0))
    assert(math.unpack_unorm2x16(0xffff3333) == vec2(0.2, 1.0) && math.unpack_snorm2x16(0x80007fff) == vec2(1.0, -1.0))

    assert(math.pack_half2x16(vec2(1.0, -2.5)) == 0xc1003c00 && math.pack_half2x16(vec2(nan, 6e-8)) == 0x00017e00)
    assert(math.pack_half2x16(vec2(65519.0, 65520.0)) == 0x7c007bff)
    assert(math.pack_half2x16(vec2(2049.0, 2051.0)) == 0x68026800 && is_nan(math.unpack_half2x16(0x7c01).x))
    for step in 0..=1024 {
        let bits = (step as U32) * 31
        let pair = bits | (bits | 0x8000) << 16
        assert(math.pack_half2x16(math.unpack_half2x16(pair)) == pair)
    }
}
