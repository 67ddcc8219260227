//! The functions that have one right result: those that round once or not at all, and those that a formula defines.

use crate::formula::Formula;
use crate::inputs;

/// An expression, and what it must give. Every NaN counts as the same, but the two zeros do not.
type Case<const N: usize> = (&'static str, fn([f32; N]) -> f32);

fn hold<const N: usize>(cases: &[Case<N>], batches: impl Iterator<Item = Vec<[f32; N]>>) {
    let formulas: Vec<_> = cases.iter().map(|(expression, _)| Formula::new(expression)).collect();
    for batch in batches {
        for ((expression, expected), formula) in cases.iter().zip(&formulas) {
            for (&input, found) in batch.iter().zip(formula.at(&batch)) {
                let expected = expected(input);
                let is_same = found.to_bits() == expected.to_bits() || (found.is_nan() && expected.is_nan());
                assert!(is_same, "{expression} is {found:?} at {input:?}, not {expected:?}");
            }
        }
    }
}

fn min(x: f32, y: f32) -> f32 {
    if x < y { x } else { y }
}

fn max(x: f32, y: f32) -> f32 {
    if x > y { x } else { y }
}

/// The power of two that `frexp` takes out.
fn exponent(x: f32) -> i32 {
    if x == 0.0 || !x.is_finite() { 0 } else { (f64::from(x).abs().to_bits() >> 52) as i32 - 1022 }
}

fn nearest_half(x: f32) -> f32 {
    let step = 2_f64.powi(exponent(x).max(-13) - 11);
    let rounded = ((f64::from(x) / step).round_ties_even() * step) as f32;
    if rounded.abs() > 65504.0 { f32::INFINITY.copysign(x) } else { rounded }
}

/// `x` after it has been stored as a whole number of `steps`.
fn nearest_step(x: f32, low: f32, steps: f32) -> f32 {
    (x.clamp(low, 1.0) * steps).round_ties_even() as i32 as f32 / steps
}

#[test]
fn functions_of_one_number() {
    let cases: &[Case<1>] = &[
        // A double has enough bits that rounding its result again gives the correctly rounded single.
        ("sqrt(x)", |[x]| f64::from(x).sqrt() as f32),
        ("floor(x)", |[x]| f64::from(x).floor() as f32),
        ("ceil(x)", |[x]| f64::from(x).ceil() as f32),
        ("trunc(x)", |[x]| f64::from(x).trunc() as f32),
        ("round(x)", |[x]| f64::from(x).round_ties_even() as f32),
        ("round_even(x)", |[x]| f64::from(x).round_ties_even() as f32),
        ("abs(x)", |[x]| x.abs()),
        ("sign(x)", |[x]| if x == 0.0 { x } else { x.signum() }),
        ("fract(x)", |[x]| x - x.floor()),
        ("abs(modf(x)[0])", |[x]| if x.is_infinite() { 0.0 } else { x.fract().abs() }),
        ("modf(x)[0] + modf(x)[1] + 0.0", |[x]| x + 0.0),
        ("frexp(x)[0]", |[x]| (f64::from(x) / 2_f64.powi(exponent(x))) as f32),
        ("frexp(x)[1] as F32", |[x]| exponent(x) as f32),
        ("is_nan(x) as F32 + 2.0 * is_inf(x) as F32", |[x]| f32::from(x.is_nan()) + 2.0 * f32::from(x.is_infinite())),
        ("x as I32 as F32", |[x]| x as i32 as f32),
        ("x as U32 as F32", |[x]| x as u32 as f32),
    ];
    hold(cases, inputs::singles());
}

#[test]
fn packing_rounds_to_nearest() {
    let cases: &[Case<1>] = &[
        ("unpack_half2x16(pack_half2x16(vec2(-1, x))).y", |[x]| nearest_half(x)),
        ("unpack_unorm4x8(pack_unorm4x8(vec4(1, 1, x, 1))).z", |[x]| nearest_step(x, 0.0, 255.0)),
        ("unpack_snorm4x8(pack_snorm4x8(vec4(-1, x, -1, -1))).y", |[x]| nearest_step(x, -1.0, 127.0)),
        ("unpack_unorm2x16(pack_unorm2x16(vec2(x, 1))).x", |[x]| nearest_step(x, 0.0, 65535.0)),
        ("unpack_snorm2x16(pack_snorm2x16(vec2(-1, x))).y", |[x]| nearest_step(x, -1.0, 32767.0)),
    ];
    hold(cases, inputs::singles());
}

#[test]
fn functions_of_two_numbers() {
    let cases: &[Case<2>] = &[
        ("x / y", |[x, y]| (f64::from(x) / f64::from(y)) as f32),
        ("x % y", |[x, y]| (f64::from(x) % f64::from(y)) as f32),
        ("ldexp(x, y as I32)", |[x, y]| (f64::from(x) * 2_f64.powi((y as i32).clamp(-400, 400))) as f32),
        ("min(x, y)", |[x, y]| min(x, y)),
        ("max(x, y)", |[x, y]| max(x, y)),
        ("mod(x, y)", |[x, y]| x - y * (x / y).floor()),
        ("step(x, y)", |[edge, x]| if x < edge { 0.0 } else { 1.0 }),
    ];
    hold(cases, inputs::tuples([100.0, 300.0]));
}

#[test]
fn functions_of_three_numbers() {
    let cases: &[Case<3>] = &[
        ("clamp(x, y, z)", |[x, low, high]| min(max(x, low), high)),
        ("mix(x, y, z)", |[x, y, a]| x + (y - x) * a),
        ("fma(x, y, z)", |[a, b, c]| a * b + c),
        ("smoothstep(x, y, z)", |[a, b, x]| {
            let t = min(max((x - a) / (b - a), 0.0), 1.0);
            t * t * (3.0 - 2.0 * t)
        }),
        ("dot(vec3(x, y, z), vec3(y, z, x))", |[x, y, z]| x * y + y * z + z * x),
        ("length(vec3(x, y, z))", |[x, y, z]| (x * x + y * y + z * z).sqrt()),
        ("distance(vec2(x, y), vec2(z, 1))", |[x, y, z]| ((x - z) * (x - z) + (y - 1.0) * (y - 1.0)).sqrt()),
        ("normalize(vec3(x, y, z)).y", |[x, y, z]| y * (1.0 / (x * x + y * y + z * z).sqrt())),
        ("cross(vec3(x, y, z), vec3(y, z, x)).x", |[x, y, z]| y * x - z * z),
        ("reflect(vec2(x, y), vec2(z, x)).x", |[x, y, z]| x - 2.0 * (z * x + x * y) * z),
        ("determinant(mat2(x, y, z, x))", |[x, y, z]| x * x - y * z),
        ("inverse(mat2(x, y, z, 3))[0].x", |[x, y, z]| 3.0 * (1.0 / (x * 3.0 - y * z))),
    ];
    hold(cases, inputs::tuples([2.0; 3]));
}
