//! The maths built-ins in the interpreter: those for `F64` over its whole range, and results that must be exact.
//! `tests/maths` in the root package measures those for `F32`.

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

/// Numbers that spread evenly over all bit patterns. Each odd `step` gives another such sequence.
fn spread(step: u64) -> impl Iterator<Item = f64> {
    (1..).map(move |index: u64| f64::from_bits(index.wrapping_mul(step)))
}

const STEPS: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0x6a09_e667_f3bc_c909];

fn specials() -> impl Iterator<Item = f64> {
    let small = [0.0, 5e-324, 3e-320, 1e-310, f64::MIN_POSITIVE, 0.49999999999999994, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0];
    let large = [8388609.0, 33554432.0, 4503599627370495.5, f64::MAX / 3.0, f64::MAX, f64::INFINITY, f64::NAN];
    small.into_iter().chain(large).flat_map(|size| [size, -size])
}

fn hold(expression: &str, inputs: impl Iterator<Item = (f64, f64)>, exact: fn(f64, f64) -> f64) {
    let formula = Formula::new("F64", expression);
    for (x, y) in inputs {
        let (found, exact) = (formula.at(x, y), exact(x, y));
        let is_same = found.to_bits() == exact.to_bits() || (found.is_nan() && exact.is_nan());
        assert!(is_same, "{expression} is {found:e} at x = {x:e}, y = {y:e}, not {exact:e}");
    }
}

#[test]
fn remainders_of_doubles_are_exact() {
    let specials = specials().flat_map(|x| specials().map(move |y| (x, y)));
    let sampled = || spread(STEPS[0]).zip(spread(STEPS[1]));
    // Whole multiples and their neighbours are where a rounded quotient misleads.
    let multiples = sampled().zip(1..2000).flat_map(|((y, _), n)| {
        let x = y * f64::from(n * n * 17);
        [x.next_down(), x, x.next_up()].map(|x| (x, y))
    });
    hold("x % y", specials.chain(sampled().take(500)).chain(multiples), |x, y| x % y);
}

#[test]
fn roots_and_rounding_of_doubles_are_exact() {
    let inputs = || specials().chain(spread(STEPS[0]).take(3000)).map(|x| (x, 0.0));
    hold("sqrt(x)", inputs(), |x, _| x.sqrt());
    hold("abs(x)", inputs(), |x, _| x.abs());
    hold("floor(x)", inputs(), |x, _| x.floor());
    hold("ceil(x)", inputs(), |x, _| x.ceil());
    hold("trunc(x)", inputs(), |x, _| x.trunc());
    hold("round(x)", inputs(), |x, _| x.round_ties_even());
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
