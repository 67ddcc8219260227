// The scalar functions behind the maths built-ins. docs/maths.md lists their errors and special cases.
//
// Every call is inlined and runs on SIMD lanes, so each function is straight-line code whose `if`s become selects.
// They use only operations that IEEE 754 defines exactly, which gives the same bits on every machine. The polynomials
// are minimax fits of the relative error, with each coefficient rounded to F32 before the next was fitted.

use std.half.to_half

const INFINITY: F32 = from_bits(0x7f800000)
const NAN: F32 = from_bits(0x7fc00000)
const SMALLEST_NORMAL: F32 = from_bits(0x00800000)
const SIGN: U32 = 0x80000000

const PI: F32 = 3.1415927
const HALF_PI: F32 = 1.5707964
const LN_2: F32 = 0.6931472

// Adding this to a number below 2^22 rounds it to an integer, which is then in the low bits of the sum.
const ROUNDER: F32 = 12582912.0

fn flip_sign(x: F32, sign: U32) -> F32 {
    from_bits(raw_bits(x) ^ sign)
}

// `x` with the sign of `source`, given that `x` is positive, and NaN whenever `source` is.
fn signed_like(x: F32, source: F32) -> F32 {
    from_bits(raw_bits(x) | (raw_bits(source) & SIGN))
}

// ---- Trigonometry

// An angle in [-pi, pi] that is a whole number of turns from `x`, for |x| >= 2^15.
fn wrap_huge_angle(x: F32) -> F32 {
    // `x` is an integer times a power of two. That power picks the 64 bits of 1/(2 pi) that reach the fraction of the
    // number of turns: earlier ones add only whole turns.
    let bits = raw_bits(x)
    let skip = ((bits >> 23) & 0xff) - 142
    let word = (first: U32, second: U32, third: U32, fourth: U32) => {
        let (early, late) = (if skip < 32 { first } else { second }, if skip < 96 { third } else { fourth })
        if skip < 64 { early } else { late }
    }
    let high = word(0x0028be60, 0xdb939105, 0x4a7f09d5, 0xf47d4d37)
    let middle = word(0xdb939105, 0x4a7f09d5, 0xf47d4d37, 0x7036d8a5)
    let low = word(0x4a7f09d5, 0xf47d4d37, 0x7036d8a5, 0x664f10e4)
    let window = (left: U32, right: U32) => (left << skip) | ((right >> 1) >> !skip)
    let significand = (bits & 0x7fffff) | 0x800000
    let carried = ((significand as U64) * (window(middle, low) as U64)) >> 32
    let turn = significand * window(high, middle) + carried as U32
    // The last term turns an infinity or a NaN into NaN.
    flip_sign((turn as I32 as F32) * 1.4629181e-9, bits & SIGN) + (x - x)
}

fn moderate_angle(x: F32) -> F32 {
    if abs(x) > 32768.0 { wrap_huge_angle(x) } else { x }
}

// x - n pi. The first two parts of pi have nine bits at most, so their products are exact for |2n| < 2^15.
fn less_half_turns(x: F32, n: F32) -> F32 {
    x - n * 3.140625 - n * 0.0009670257568359375 - n * 6.2783295e-7
}

// For |x| <= pi/2. It is exactly 1 at the end of that range, and never more.
fn sine_kernel(x: F32) -> F32 {
    let z = x * x
    x + x * (z * (-0.1666666 + z * (0.008333068 + z * (-0.00019809642 + z * 2.6057266e-6))))
}

pub fn sin(x: F32) -> F32 {
    let angle = moderate_angle(x)
    let half_turns = angle * 0.31830987 + ROUNDER
    flip_sign(sine_kernel(less_half_turns(angle, half_turns - ROUNDER)), raw_bits(half_turns) << 31)
}

pub fn cos(x: F32) -> F32 {
    let angle = moderate_angle(abs(x))
    let half_turns = angle * 0.31830987 + 0.5 + ROUNDER
    flip_sign(sine_kernel(less_half_turns(angle, half_turns - ROUNDER - 0.5)), raw_bits(half_turns) << 31)
}

pub fn tan(x: F32) -> F32 {
    let angle = moderate_angle(x)
    let quarter_turns = angle * 0.63661975 + ROUNDER
    let n = quarter_turns - ROUNDER
    // The poles magnify the error of the reduction, so pi/2 comes in four parts here.
    let r = angle - n * 1.5703125 - n * 0.00048351287841796875 - n * 3.1385570764541626e-7 - n * 6.0771006e-11
    let z = r * r
    let tail = 0.053381763 + z * (0.024537066 + z * (0.0029460527 + z * 0.009489613))
    let t = r + r * (z * (0.33333144 + z * (0.1333915 + z * tail)))
    if (raw_bits(quarter_turns) & 1) == 0 { t } else { -1.0 / t }
}

// asin(a) for a <= 0.5, and otherwise acos(a) / 2, which is asin(sqrt((1 - a) / 2)).
fn arcsine_kernel(a: F32) -> F32 {
    let z = if a > 0.5 { 0.5 - 0.5 * a } else { a * a }
    let s = if a > 0.5 { sqrt(z) } else { a }
    s + s * (z * (0.16666752 + z * (0.074953094 + z * (0.04546915 + z * (0.024184778 + z * 0.042158306)))))
}

pub fn asin(x: F32) -> F32 {
    let a = abs(x)
    let angle = arcsine_kernel(a)
    signed_like(if a > 0.5 { HALF_PI - (angle + angle) } else { angle }, x)
}

pub fn acos(x: F32) -> F32 {
    let a = abs(x)
    let angle = signed_like(arcsine_kernel(a), x)
    if a > 0.5 { angle + angle + (if x < 0.0 { PI } else { 0.0 }) } else { HALF_PI - angle }
}

// For 0 <= t <= 1.
fn arctangent_kernel(t: F32) -> F32 {
    let z = t * t
    let tail = -0.075519934 + z * (0.043209426 + z * (-0.01636652 + z * 0.0029203598))
    t + t * (z * (-0.33333153 + z * (0.19993769 + z * (-0.14211024 + z * (0.10665893 + z * tail)))))
}

pub fn atan(x: F32) -> F32 {
    let a = abs(x)
    let angle = arctangent_kernel(min(1.0, a) / max(1.0, a))
    signed_like(if a > 1.0 { HALF_PI - angle } else { angle }, x)
}

pub fn atan2(y: F32, x: F32) -> F32 {
    let rise = abs(y)
    let run = abs(x)
    // Each order of operands passes on a different one's NaN.
    let ratio = min(run, rise) / max(rise, run)
    let diagonal: F32 = if run == 0.0 { 0.0 } else { 1.0 }
    let octant = arctangent_kernel(if rise == run { diagonal } else { ratio })
    let quadrant = if rise > run { HALF_PI - octant } else { octant }
    signed_like(if (raw_bits(x) as I32) < 0 { PI - quadrant } else { quadrant }, y)
}

// ---- Exponentials

// As ROUNDER, but it leaves n + 254 in the low bits: the sum of the exponent fields of two factors of 2^n.
const EXPONENT_ROUNDER: F32 = 12583166.0

// x 2^n, in two steps so that the result can overflow or be subnormal. The second factor is 2^80 or 2^-80, which keeps
// both normal for |n| <= 200. It is a constant where the optimiser knows `grows`, as for a falloff.
fn scale(x: F32, exponents: U32, grows: Bool) -> F32 {
    let second: U32 = if grows { (127 + 80) << 23 } else { (127 - 80) << 23 }
    x * from_bits((exponents << 23) - second) * from_bits(second)
}

pub fn exp2(x: F32) -> F32 {
    // With the bound first, `min` and `max` keep a NaN.
    let bounded = min(200.0, max(-200.0, x))
    let rounded = bounded + EXPONENT_ROUNDER
    let f = bounded - (rounded - EXPONENT_ROUNDER)
    let power = 1.0 + f * (0.693147 + f * (0.24022247 + f * (0.055507112 + f * (0.009671294 + f * 0.0013269407))))
    scale(power, raw_bits(rounded), x > 0.0)
}

// e^x / 2^halvings.
fn exp_halved(x: F32, halvings: U32) -> F32 {
    let bounded = min(140.0, max(-140.0, x))
    let rounded = bounded * 1.442695 + EXPONENT_ROUNDER
    let n = rounded - EXPONENT_ROUNDER
    let r = bounded - n * 0.693359375 + n * 0.00021219444
    let power = 1.0 + r * (0.9999997 + r * (0.49999148 + r * (0.16667654 + r * (0.041898157 + r * 0.008289203))))
    scale(power, raw_bits(rounded) - halvings, x > 0.0)
}

pub fn exp(x: F32) -> F32 {
    exp_halved(x, 0)
}

// ---- Logarithms

// For a positive, finite x = 2^e m with m in [sqrt(1/2), sqrt(2)): e, and the s for which log(m) = 2 atanh(s).
fn split_logarithm(x: F32) -> (F32, F32) {
    let tiny = x < SMALLEST_NORMAL
    let offset = (raw_bits(if tiny { x * 8388608.0 } else { x }) as I32) - 0x3f3504f3
    let m = from_bits(((offset & 0x7fffff) + 0x3f3504f3) as U32)
    let e = ((offset >> 23) as F32) - (if tiny { 23.0 } else { 0.0 })
    return (e, (m - 1.0) / (m + 1.0))
}

// The logarithm of an `x` that is not negative, given the one that holds if it is neither 0, infinite nor NaN.
fn with_extremes(x: F32, logarithm: F32) -> F32 {
    let bounded = if x < INFINITY { logarithm } else { x }
    if x == 0.0 { -INFINITY } else { bounded }
}

fn log2_of_magnitude(x: F32) -> F32 {
    let (e, s) = split_logarithm(x)
    let z = s * s
    with_extremes(x, e + s * (2.88539 + z * (0.9618218 + z * (0.5746042 + z * 0.47996607))))
}

pub fn log2(x: F32) -> F32 {
    let logarithm = log2_of_magnitude(x)
    if x < 0.0 { NAN } else { logarithm }
}

pub fn log(x: F32) -> F32 {
    let (e, s) = split_logarithm(x)
    let z = s * s
    let logarithm = with_extremes(x, e * LN_2 + (s + s + s * (z * (0.66666776 + z * (0.39977586 + z * 0.29870692)))))
    if x < 0.0 { NAN } else { logarithm }
}

// log(1 + x), for x >= 0, with the part of x that the sum rounds away put back.
fn log_one_plus(x: F32) -> F32 {
    let sum = 1.0 + x
    log(sum) + (if x < 16777216.0 { (x - (sum - 1.0)) / sum } else { 0.0 })
}

fn factor_if(bit: U32, factor: F64) -> F64 {
    if bit != 0 { factor } else { 1.0 }
}

// x^n for n below 256, by squaring. In F64 the errors add up to far less than the last rounding.
fn whole_power(x: F32, n: U32) -> F32 {
    let x1 = x as F64
    let x2 = x1 * x1
    let x4 = x2 * x2
    let x8 = x4 * x4
    let x16 = x8 * x8
    let x32 = x16 * x16
    let x64 = x32 * x32
    let low = factor_if(n & 1, x1) * factor_if(n & 2, x2) * factor_if(n & 4, x4) * factor_if(n & 8, x8)
    return (low * factor_if(n & 16, x16) * factor_if(n & 32, x32) * factor_if(n & 64, x64) * factor_if(n & 128, x64 * x64)) as F32
}

pub fn pow(x: F32, y: F32) -> F32 {
    // The exponent is usually a constant or a uniform, and then all that looks only at it costs nothing.
    let size = abs(y)
    let rounded = if size < 8388608.0 { size + 8388608.0 } else { size }
    let whole = size >= 8388608.0 || rounded - 8388608.0 == size
    if whole && y >= 0.0 && y < 256.0 {
        return if y == 2.0 { x * x } else { whole_power(x, raw_bits(rounded)) }
    }
    let odd = if whole && size < 16777216.0 { raw_bits(rounded) << 31 } else { 0 }

    let logarithm = log2_of_magnitude(abs(x))
    // These are the products that could be NaN where the power is 1.
    let unit = y == 0.0 || (!(size < INFINITY) && logarithm == 0.0)
    let power = flip_sign(exp2(if unit { 0.0 } else { y * logarithm }), raw_bits(x) & odd)
    if !whole && x < 0.0 { NAN } else { power }
}

// ---- Hyperbolic functions

pub fn sinh(x: F32) -> F32 {
    let a = abs(x)
    let z = a * a
    let half = exp_halved(a, 1)
    let small = a + a * (z * (0.16666716 + z * (0.008330271 + z * 0.0002037334)))
    signed_like(if a < 1.0 { small } else { half - 0.25 / half }, x)
}

pub fn cosh(x: F32) -> F32 {
    let half = exp_halved(abs(x), 1)
    half + 0.25 / half
}

pub fn tanh(x: F32) -> F32 {
    let a = abs(x)
    let z = a * a
    let tail = -0.053736515 + z * (0.020628167 + z * -0.005692296)
    let small = a + a * (z * (-0.3333328 + z * (0.13331406 + z * tail)))
    let large = 1.0 - 2.0 / (exp(a + a) + 1.0)
    signed_like(if a < 0.625 { small } else { large }, x)
}

// Above this, x^2 + 1 and x^2 - 1 are x^2, so asinh and acosh are log(2x); further up x^2 would overflow.
const FAR: F32 = 8192.0

pub fn asinh(x: F32) -> F32 {
    let a = abs(x)
    let excess = if a > FAR { a - 1.0 } else { a + a * a / (1.0 + sqrt(1.0 + a * a)) }
    signed_like(log_one_plus(excess) + (if a > FAR { LN_2 } else { 0.0 }), x)
}

pub fn acosh(x: F32) -> F32 {
    let t = x - 1.0
    let excess = if x > FAR { t } else { t + sqrt(t * (x + 1.0)) }
    let angle = log_one_plus(excess) + (if x > FAR { LN_2 } else { 0.0 })
    if x < 1.0 { NAN } else { angle }
}

pub fn atanh(x: F32) -> F32 {
    let a = abs(x)
    let angle = signed_like(0.5 * log_one_plus((a + a) / (1.0 - a)), x)
    if a > 1.0 { NAN } else { angle }
}

// ---- The remainder of a truncating division, which is always exact

// a % d, for 0 <= a < 2^11 d. The quotient times either half of d is exact.
fn short_remainder(a: F32, d: F32) -> F32 {
    let quotient = trunc(a / d)
    let high = from_bits(raw_bits(d) & 0xfffff000)
    let rest = a - quotient * high - quotient * (d - high)
    // The division may have rounded up to a whole number.
    if rest < 0.0 { rest + d } else { rest }
}

pub fn remainder(x: F32, y: F32) -> F32 {
    let b = abs(y)
    let defined = abs(x) < INFINITY && b > 0.0
    var a = if defined { abs(x) } else { NAN }
    if a >= b * 2048.0 {
        // Long division, eleven bits at a time.
        var d = b
        while a >= d * 2048.0 {
            d *= 2048.0
        }
        while d > b {
            a = short_remainder(a, d)
            d /= 2048.0
        }
    }
    signed_like(if a < b { a } else { short_remainder(a, b) }, x)
}

// As `short_remainder`, for a < 2^25 d.
fn short_remainder64(a: F64, d: F64) -> F64 {
    let quotient = trunc(a / d)
    let high = from_bits64(raw_bits64(d) & 0xfffffffff8000000)
    let rest = a - quotient * high - quotient * (d - high)
    if rest < 0.0 { rest + d } else { rest }
}

pub fn remainder64(x: F64, y: F64) -> F64 {
    let b = abs(y)
    let defined = abs(x) < (INFINITY as F64) && b > 0.0
    var a = if defined { abs(x) } else { NAN as F64 }
    var d = b
    while a >= d * 33554432.0 {
        d *= 33554432.0
    }
    while d > b {
        a = short_remainder64(a, d)
        d /= 33554432.0
    }
    let rest = if a < b { a } else { short_remainder64(a, b) }
    from_bits64(raw_bits64(rest) | (raw_bits64(x) & 0x8000000000000000))
}

// ---- Parts of floats

pub fn ldexp(x: F32, exponent: I32) -> F32 {
    // The product is exact in F64, so a subnormal result is rounded only once.
    let power = from_bits64(((min(max(exponent, -300), 300) + 1023) as U64) << 52)
    return ((x as F64) * power) as F32
}

pub fn frexp(x: F32) -> (F32, I32) {
    let a = abs(x)
    let tiny = a < SMALLEST_NORMAL
    let bits = raw_bits(if tiny { x * 8388608.0 } else { x })
    let exponent = (((bits >> 23) & 0xff) as I32) - (if tiny { 149 } else { 126 })
    if a > 0.0 && a < INFINITY { (from_bits((bits & 0x807fffff) | 0x3f000000), exponent) } else { (x, 0) }
}

// ---- Packing. These are no built-ins: `use std.math.pack_unorm4x8`. The first component takes the lowest bits.

// The low bits of the nearest integer, in two's complement, for |x| < 2^22.
fn field(x: F32, mask: U32) -> U32 {
    raw_bits(x + ROUNDER) & mask
}

// A clamp to [-1, 1] in which a NaN becomes 0.
fn signed_unit(x: F32) -> F32 {
    if is_nan(x) { 0.0 } else { clamp(x, -1.0, 1.0) }
}

/// Four numbers in [0, 1] as bytes.
pub fn pack_unorm4x8(v: Vec4) -> U32 {
    let s = clamp(v, 0.0, 1.0) * 255.0
    field(s.x, 0xff) | field(s.y, 0xff) << 8 | field(s.z, 0xff) << 16 | field(s.w, 0xff) << 24
}

/// The reverse of `pack_unorm4x8`.
pub fn unpack_unorm4x8(bits: U32) -> Vec4 {
    vec4(ivec4(bits, bits >> 8, bits >> 16, bits >> 24) & 0xff) / 255.0
}

/// Four numbers in [-1, 1] as signed bytes.
pub fn pack_snorm4x8(v: Vec4) -> U32 {
    let s = vec4(signed_unit(v.x), signed_unit(v.y), signed_unit(v.z), signed_unit(v.w)) * 127.0
    field(s.x, 0xff) | field(s.y, 0xff) << 8 | field(s.z, 0xff) << 16 | field(s.w, 0xff) << 24
}

/// The reverse of `pack_snorm4x8`.
pub fn unpack_snorm4x8(bits: U32) -> Vec4 {
    max(vec4(ivec4(bits << 24, bits << 16, bits << 8, bits) >> 24) / 127.0, -1.0)
}

/// Two numbers in [0, 1] as 16 bits each.
pub fn pack_unorm2x16(v: Vec2) -> U32 {
    let s = clamp(v, 0.0, 1.0) * 65535.0
    field(s.x, 0xffff) | field(s.y, 0xffff) << 16
}

/// The reverse of `pack_unorm2x16`.
pub fn unpack_unorm2x16(bits: U32) -> Vec2 {
    vec2(ivec2(bits & 0xffff, bits >> 16)) / 65535.0
}

/// Two numbers in [-1, 1] as 16 signed bits each.
pub fn pack_snorm2x16(v: Vec2) -> U32 {
    field(signed_unit(v.x) * 32767.0, 0xffff) | field(signed_unit(v.y) * 32767.0, 0xffff) << 16
}

/// The reverse of `pack_snorm2x16`.
pub fn unpack_snorm2x16(bits: U32) -> Vec2 {
    max(vec2(ivec2(bits << 16, bits) >> 16) / 32767.0, -1.0)
}

/// Two numbers as IEEE 754 half floats, rounded to nearest.
pub fn pack_half2x16(v: Vec2) -> U32 {
    to_half(v.x) | to_half(v.y) << 16
}

/// The reverse of `pack_half2x16`.
pub fn unpack_half2x16(bits: U32) -> Vec2 {
    vec2(from_half(bits), from_half(bits >> 16))
}
