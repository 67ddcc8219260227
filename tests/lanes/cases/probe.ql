// What the cases share: a hash that values are noted in, awkward numbers, and the host's functions.

pub extern "c" fn record(word: U32) -> U32
@pure pub extern "c" fn scramble(word: U32) -> U32

pub trait Digest { fn digest(self) -> U32 }

/// `cell` is the invocation's own element of a buffer.
pub struct Trace { hash: U32 = 1, cell: U32 = 0 }

impl Trace {
    /// A change to any one word, or to their order, changes the hash.
    pub fn add(var self, word: U32) { self.hash = self.hash * 16777619 + word + 1 }
    pub fn note[V](var self, value: V) where V: Digest { self.add(value.digest()) }
    pub fn color(self) -> UVec4 { uvec4(self.hash, 0, 0, 0) }
}

impl Digest for Bool { fn digest(self) -> U32 { self as U32 } }
impl Digest for I8 { fn digest(self) -> U32 { self as U32 } }
impl Digest for I16 { fn digest(self) -> U32 { self as U32 } }
impl Digest for I32 { fn digest(self) -> U32 { self as U32 } }
impl Digest for I64 { fn digest(self) -> U32 { (self as U64).digest() } }
impl Digest for U8 { fn digest(self) -> U32 { self as U32 } }
impl Digest for U16 { fn digest(self) -> U32 { self as U32 } }
impl Digest for U32 { fn digest(self) -> U32 { self } }
impl Digest for U64 { fn digest(self) -> U32 { self as U32 + (self >> 32) as U32 * 65599 } }
impl Digest for F32 { fn digest(self) -> U32 { float_bits_to_uint(self) } }

// Three singles hold every bit of a double that is within their range. `print` shows the others.
impl Digest for F64 {
    fn digest(self) -> U32 {
        let rest = self - self as F32 as F64
        vec3(self, rest, rest - rest as F32 as F64).digest()
    }
}

impl Digest for UVec2 { fn digest(self) -> U32 { self.x * 65599 + self.y } }
impl Digest for UVec3 { fn digest(self) -> U32 { self.xy.digest() * 65599 + self.z } }
impl Digest for UVec4 { fn digest(self) -> U32 { self.xyz.digest() * 65599 + self.w } }
impl Digest for IVec2 { fn digest(self) -> U32 { uvec2(self).digest() } }
impl Digest for IVec3 { fn digest(self) -> U32 { uvec3(self).digest() } }
impl Digest for IVec4 { fn digest(self) -> U32 { uvec4(self).digest() } }
impl Digest for Vec2 { fn digest(self) -> U32 { float_bits_to_uint(self).digest() } }
impl Digest for Vec3 { fn digest(self) -> U32 { float_bits_to_uint(self).digest() } }
impl Digest for Vec4 { fn digest(self) -> U32 { float_bits_to_uint(self).digest() } }

impl[V, N] Digest for [V; N] where V: Digest {
    fn digest(self) -> U32 {
        var trace = Trace {}
        for element in self { trace.note(element) }
        trace.hash
    }
}

/// The ends of every integer type, the shift counts around every width, and numbers that floats must round.
pub const INTEGERS: [U64; 31] = [
    0, 1, 2, 7, 8, 15, 16, 31, 32, 63, 64, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff, 0x0100_0001, 0x7fff_ffff,
    0x8000_0000, 0x8000_0081, 0xffff_ffff, 0x1_0000_0000, 0x0020_0000_0000_0001, 0x1000_0010_0000_0001,
    0x7fff_ffff_ffff_ffff, 0x8000_0000_0000_0000, 0x8000_0080_0000_0401, 0xdead_beef_cafe_f00d,
    0xffff_ffff_ffff_fff9, 0xffff_ffff_ffff_ffff,
]

/// Zeros, infinities, NaN, subnormals, ties, and the floats on each side of the end of every integer type.
pub const FLOATS: [F64; 41] = [
    0.0, -0.0, 1.0 / 0.0, -1.0 / 0.0, 0.0 / 0.0, 5e-324, -2.3e-308, 1.4e-45, -1e-39, 1.1754944e-38, 0.1, -0.4, 0.5,
    0.49999997, 0.49999999999999994, -1.0, 1.0, -1.5, 2.5, 3.1415927, 127.9, -128.9, 255.5, -32769.0, 65536.0, 8388607.5,
    8388609.0, 2147483520.0, 2147483647.5, -2147483649.0, 4294967040.0, 4294967295.5, 4503599627370495.5,
    -4503599627370497.0, 9223372036854774784.0, 9223372036854775808.0, -9.3e18, 1.8446743e19, 18446744073709551616.0,
    3.4028235e38, -1.7e308,
]

/// The same in 32 bits, which costs much less code where each lane takes its own.
pub const WORDS: [U32; 32] = [
    0, 1, 2, 7, 15, 16, 31, 32, 0x7f, 0x80, 0xff, 0x100, 0x7fff, 0x8000, 0xffff, 0x1_0000, 0x7f_ffff, 0x80_0000,
    0xff_ffff, 0x0100_0001, 0x3fff_ffff, 0x7fff_ffc0, 0x7fff_ffff, 0x8000_0000, 0x8000_0001, 0x8000_0081, 0xcafe_f00d,
    0xfeff_ffff, 0xffff_7fff, 0xffff_ff80, 0xffff_fffe, 0xffff_ffff,
]
pub const SINGLES: [F32; 32] = [
    0.0, -0.0, 1.0 / 0.0, -1.0 / 0.0, 0.0 / 0.0, 1.4e-45, -1e-39, -1e-9, 0.1, -0.4, 0.5, 0.49999997, 0.99999994, -1.0, 1.0,
    -1.5, 2.5, 127.9, -128.9, 255.5, 256.0, -32769.0, 65535.5, 8388607.5, -8388609.0, 16777218.0, 2147483520.0,
    2147483648.0, -2147483904.0, 4294967296.0, -9.3e18, 3.4028235e38,
]
