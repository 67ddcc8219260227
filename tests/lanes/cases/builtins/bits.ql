// size: 31 9
use probe.{FLOATS, INTEGERS}
use std.math

fn run(x: U32, y: U32) -> UVec4 {
    let (a, b) = (INTEGERS[x] as U32, INTEGERS[(x * y + y) % 31] as U32)
    let (signed, offset, bits) = (a as I32, (x * 3 % 34) as I32, y as I32 * 4)
    print((bitfield_extract(a, offset, bits), bitfield_extract(signed, offset, bits), bitfield_insert(a, b, offset, bits)))
    print((bitfield_reverse(a), bit_count(a), find_lsb(a), find_msb(a), find_msb(signed)))
    print((uadd_carry(a, b), usub_borrow(a, b), umul_extended(a, b), imul_extended(signed, b as I32)))
    let v = vec4(FLOATS[x], FLOATS[x + y], y as F32 / 8, x as F32 / -30)
    print((math.pack_unorm4x8(v), math.pack_snorm4x8(v), math.pack_unorm2x16(v.xz), math.pack_snorm2x16(v.yw)))
    print((math.unpack_unorm4x8(a), math.unpack_snorm4x8(a), math.unpack_unorm2x16(a), math.unpack_snorm2x16(a)))
    print((math.pack_half2x16(v.xy), math.unpack_half2x16(a ^ b << 3)))
    uvec4(a, b, 0, 0)
}
