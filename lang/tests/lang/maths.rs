//! Holds the maths built-ins to the bounds in `docs/maths.md`, against the host's `f64` functions.
//!
//! `QLPIPE_MATH_SAMPLES` sets how many inputs each function gets beside the special ones. With `--nocapture` the tests
//! print the largest errors that they found.

use std::path::Path;

use qlpipe_lang::interpret::{Interpreter, Isolated};
use qlpipe_lang::mir::{Literal, Program, eval};
use qlpipe_lang::{NoFiles, analyze};

/// An expression of `x` and `y`, compiled.
struct Formula(Program);

impl Formula {
    fn new(ty: &str, expression: &str) -> Self {
        let text = format!("extern \"c\" pub fn formula(x: {ty}, y: {ty}) -> {ty} {{ {expression} }}");
        Self(analyze(Path::new("formula.ql"), &text, &NoFiles).program().unwrap())
    }

    fn at(&self, x: impl Into<Literal>, y: impl Into<Literal>) -> f64 {
        let module = &self.0.module;
        let (formula, _) = module.functions.iter().find(|(_, function)| function.name == "formula").unwrap();
        eval::float(Interpreter::new(module).run(formula, &[x.into(), y.into()], &mut Isolated).unwrap().scalars[0])
    }
}

fn samples() -> u64 {
    std::env::var("QLPIPE_MATH_SAMPLES").map_or(3000, |samples| samples.parse().unwrap())
}

/// Numbers that spread evenly over all 64 bits however many are taken. Each odd `step` gives another such sequence.
fn spread(step: u64) -> impl Iterator<Item = u64> {
    (1..=samples() / 2).map(move |index| index.wrapping_mul(step))
}

const STEPS: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0x6a09_e667_f3bc_c909];

fn specials() -> impl Iterator<Item = f32> + Clone {
    let sizes =
        [0.0, 1e-45, f32::MIN_POSITIVE, 0.5, 1.0, 2.0, 3.0, 8388609.0, 16777218.0, f32::MAX, f32::INFINITY, f32::NAN];
    sizes.into_iter().flat_map(|size| [size, -size])
}

/// Half from all bit patterns, and half from `-reach..reach`.
fn sampled(step: u64, reach: f32) -> impl Iterator<Item = f32> {
    spread(step).flat_map(move |bits| {
        [f32::from_bits((bits >> 32) as u32), (bits as i64 as f64 / 2_f64.powi(63)) as f32 * reach]
    })
}

fn inputs(reach: f32) -> impl Iterator<Item = (f32, f32)> {
    specials().chain(sampled(STEPS[0], reach)).map(|x| (x, 0.0))
}

fn pairs(reach: f32) -> impl Iterator<Item = (f32, f32)> {
    let specials = specials().flat_map(|x| specials().map(move |y| (x, y)));
    specials.chain(sampled(STEPS[0], reach).zip(sampled(STEPS[1], reach)))
}

/// The error beyond `slack`, in units of the last place of an `F32` as large as the exact result.
fn ulps(found: f64, exact: f64, slack: f64) -> f64 {
    if found.is_nan() || exact.is_nan() {
        return if found.is_nan() == exact.is_nan() { 0.0 } else { f64::INFINITY };
    }
    // Infinity is the number after the largest.
    let [found, exact] = [found, exact].map(|value| value.clamp(-(2_f64.powi(128)), 2_f64.powi(128)));
    let exponent = (exact.abs().log2().floor() as i32).clamp(-126, 127);
    ((found - exact).abs() - slack).max(0.0) / 2_f64.powi(exponent - 23)
}

/// `exact` gives the true result, and the absolute error that is allowed on top of `bound`.
fn hold(
    expression: &str,
    bound: f64,
    inputs: impl Iterator<Item = (f32, f32)>,
    exact: impl Fn(f64, f64) -> (f64, f64),
) {
    let formula = Formula::new("F32", expression);
    let errors = inputs.map(|(x, y)| {
        let (exact, slack) = exact(x.into(), y.into());
        (ulps(formula.at(x, y), exact, if slack.is_finite() { slack } else { 0.0 }), x, y)
    });
    let (worst, x, y) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    println!("{expression}: {worst:.2} ULP at x = {x:e}, y = {y:e}");
    assert!(worst <= bound, "{expression} is {worst} ULP off at x = {x:e}, y = {y:e}");
}

#[test]
fn functions_of_one_number() {
    type Case = (&'static str, fn(f64) -> f64, f32, f64);
    // The host's own `asinh`, `acosh` and `atanh` are not accurate everywhere.
    let atanh = |x: f64| 0.5 * (x.ln_1p() - (-x).ln_1p());
    let acosh = |x: f64| if x < 1.0 { f64::NAN } else { (x - 1.0 + ((x - 1.0) * (x + 1.0)).sqrt()).ln_1p() };
    let cases: [Case; 14] = [
        ("asin", f64::asin, 1.0, 3.0),
        ("acos", f64::acos, 1.0, 2.0),
        ("atan", f64::atan, 4.0, 3.0),
        ("exp", f64::exp, 105.0, 3.0),
        ("exp2", f64::exp2, 152.0, 3.0),
        ("log", f64::ln, 3.0, 3.0),
        ("log2", f64::log2, 3.0, 4.0),
        ("sinh", f64::sinh, 4.0, 3.0),
        ("cosh", f64::cosh, 90.0, 3.0),
        ("tanh", f64::tanh, 3.0, 2.0),
        ("asinh", f64::asinh, 2.0, 4.0),
        ("acosh", acosh, 2.0, 4.0),
        ("atanh", atanh, 1.0, 4.0),
        ("inverse_sqrt", |x| 1.0 / x.sqrt(), 4.0, 1.5),
    ];
    for (name, exact, reach, bound) in cases {
        hold(&format!("{name}(x)"), bound, inputs(reach), |x, _| (exact(x), 0.0));
    }
}

#[test]
fn functions_of_an_angle() {
    let angles = || {
        let quarter_turns = (1..samples().min(21_000)).map(|n| ((n as f64 * std::f64::consts::FRAC_PI_2) as f32, 0.0));
        inputs(7.0).chain(inputs(40_000.0)).chain(quarter_turns)
    };
    let drift = |x: f64, rate: f64| if x.abs() <= 32768.0 { x.abs() * rate } else { 4e-7 };
    hold("sin(x)", 3.0, angles(), |x, _| (x.sin(), drift(x, 3e-14)));
    hold("cos(x)", 3.0, angles(), |x, _| (x.cos(), drift(x, 3e-14)));
    // Near a pole no bound on the result can hold for a huge angle, so the bound is on the angle that it stands for.
    hold("tan(x)", 4.0, angles().filter(|(x, _)| x.abs() <= 32768.0 || f64::from(*x).tan().abs() < 1e4), |x, _| {
        (x.tan(), drift(x, 1e-17) * (1.0 + x.tan().powi(2)))
    });
    hold("atan2(x, y)", 3.0, pairs(2.0), |x, y| (x.atan2(y), 0.0));
}

#[test]
fn powers() {
    let whole = sampled(STEPS[0], 3.0).zip(sampled(STEPS[1], 60.0).map(f32::round));
    // The error of the logarithm is greatest at this base.
    let steep = sampled(STEPS[1], 500.0).map(|y| (1.18903, y));
    hold("pow(x, y)", 3.0, pairs(4.0).chain(whole).chain(steep), |x, y| {
        let exact = if x == f64::NEG_INFINITY && y.is_finite() && y.fract() != 0.0 { f64::NAN } else { x.powf(y) };
        let size = exact.abs().min(f32::MAX.into());
        (exact, size * size.log2().abs() * 3e-7)
    });
}

#[test]
fn remainders_and_scaling_are_exact() {
    hold("x % y", 0.0, pairs(100.0), |x, y| (x % y, 0.0));
    hold("ldexp(x, y as I32)", 0.5, pairs(300.0), |x, y| (x * 2_f64.powi((y as i32).clamp(-400, 400)), 0.0));
    hold("let (m, e) = frexp(x); ldexp(m, e)", 0.0, inputs(1.0), |x, _| (x, 0.0));
    let (significand, wide) = (Formula::new("F32", "abs(frexp(x)[0])"), Formula::new("F64", "x % y"));
    assert!(
        inputs(1.0)
            .filter(|(x, _)| x.is_finite() && *x != 0.0)
            .all(|(x, y)| (0.5..1.0).contains(&significand.at(x, y)))
    );

    let specials = specials().flat_map(|x| specials().map(move |y| (f64::from(x), f64::from(y))));
    let extremes = [(f64::MAX, 5e-324), (f64::MAX, f64::MAX / 3.0), (1e-310, 3e-320)];
    let sampled = spread(STEPS[0]).zip(spread(STEPS[1])).take(500).map(|(x, y)| (f64::from_bits(x), f64::from_bits(y)));
    for (x, y) in specials.chain(extremes).chain(sampled) {
        let (found, exact) = (wide.at(x, y), x % y);
        assert!(
            found.to_bits() == exact.to_bits() || (found.is_nan() && exact.is_nan()),
            "{x:e} % {y:e} gave {found:e}"
        );
    }
}

#[test]
fn landmarks_are_exact() {
    let landmarks = [
        ("cos(x)", 0.0, 1.0),
        ("cos(x)", std::f32::consts::PI, -1.0),
        ("sin(x)", std::f32::consts::FRAC_PI_2, 1.0),
        ("sin(x)", 0.0, 0.0),
        ("exp(x)", 0.0, 1.0),
        ("cosh(x)", 0.0, 1.0),
        ("log(x)", 1.0, 0.0),
        ("acos(x)", 1.0, 0.0),
        ("pow(x, 48.0)", 0.0, 0.0),
        ("pow(x, 3.0)", -2.0, -8.0),
        ("exp2(log2(x))", 1e-45, f64::from(1e-45_f32)),
        ("log2(exp2(x))", 127.0, 127.0),
    ];
    for (expression, x, exact) in landmarks {
        assert_eq!(Formula::new("F32", expression).at(x, x), exact, "{expression} at {x}");
    }
    let sine = Formula::new("F32", "sin(x)");
    let peak = std::f32::consts::FRAC_PI_2.to_bits();
    assert!((peak - 4000..peak + 4000).map(f32::from_bits).all(|x| sine.at(x, x) <= 1.0));
}
