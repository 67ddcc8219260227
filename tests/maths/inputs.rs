//! Inputs from the whole range of `F32`.

use std::f32::consts::FRAC_PI_2;

/// How many floats share a sign and an exponent.
pub const BINADE: u32 = 1 << 23;

pub fn chosen_stride() -> Option<usize> {
    std::env::var("QLPIPE_MATH_STRIDE").ok().map(|stride| stride.parse().unwrap())
}

/// An odd stride comes to every pattern of the low bits.
pub fn stride() -> usize {
    chosen_stride().unwrap_or(65_521)
}

/// Zeros, infinities, NaN, the ends of the subnormals, and places where a function changes its method or overflows.
const SIZES: [f32; 27] = [
    0.0,
    1e-45,
    f32::MIN_POSITIVE,
    0.5,
    0.625,
    1.0,
    1.5,
    FRAC_PI_2,
    2.0,
    2.5,
    3.0,
    88.72284,
    89.415985,
    103.97208,
    128.0,
    150.0,
    2048.0,
    8192.0,
    32768.0,
    65520.0,
    8388607.5,
    8388609.0,
    16777218.0,
    2147483648.0,
    f32::MAX,
    f32::INFINITY,
    f32::NAN,
];

fn specials() -> impl Iterator<Item = f32> + Clone {
    SIZES.into_iter().flat_map(|size| [size, -size])
}

/// The special values and their neighbours.
pub fn edges() -> Vec<[f32; 1]> {
    let around = |x: f32| (-40..=40).map(move |step| [f32::from_bits(x.to_bits().wrapping_add_signed(step))]);
    specials().flat_map(around).collect()
}

/// Each float whose bits are a multiple of `stride`, in one of the 512 binades.
pub fn binade(index: u32, stride: usize) -> impl Iterator<Item = [f32; 1]> {
    let start = u64::from(index * BINADE);
    let all = start.next_multiple_of(stride as u64)..start + u64::from(BINADE);
    all.step_by(stride).map(|bits| [f32::from_bits(bits as u32)])
}

/// The edges and then a sweep of all floats, in batches.
pub fn singles() -> impl Iterator<Item = Vec<[f32; 1]>> {
    let together = stride().min(512);
    let batch = move |first: usize| (first..512.min(first + together)).flat_map(|index| binade(index as u32, stride()));
    [edges()].into_iter().chain((0..512).step_by(together).map(move |first| batch(first).collect()))
}

/// Every tuple of special values, and then batches of random ones. Each number of those is any bit pattern, or else
/// within its `reach` of zero, and sometimes whole.
pub fn tuples<const N: usize>(reach: [f32; N]) -> impl Iterator<Item = Vec<[f32; N]>> {
    const BATCH: usize = 1 << 15;
    let values: Vec<_> = specials().step_by(if N > 2 { 3 } else { 1 }).collect();
    let digits = |index: usize| std::array::from_fn(|at| values[index / values.len().pow(at as u32) % values.len()]);
    let special = (0..values.len().pow(N as u32)).map(digits).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut number = move |reach: f32| match (random.u32(..8), ((2.0 * random.f64() - 1.0) * f64::from(reach)) as f32) {
        (0..3, _) => f32::from_bits(random.u32(..)),
        (3, near) => near.round(),
        (_, near) => near,
    };
    let batches = ((1 << 31) / stride()).div_ceil(BATCH);
    [special].into_iter().chain((0..batches).map(move |_| (0..BATCH).map(|_| reach.map(&mut number)).collect()))
}
