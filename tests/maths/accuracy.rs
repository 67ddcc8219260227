//! The functions that round more than once. The page gives their bounds, and must give their largest errors truly.

use crate::formula::Formula;
use crate::inputs::{self, BINADE};
use crate::page::{self, Row};
use std::collections::BTreeSet;

/// How many of the worst binades a long run goes through in full.
const FULL_BINADES: usize = 4;

/// Beyond this, angles are reduced by another method.
const HUGE_ANGLE: f64 = 32768.0;

type Exact = fn(f64) -> f64;

const OF_ONE_NUMBER: [(&str, Exact); 19] = [
    ("sin(x)", f64::sin),
    ("cos(x)", f64::cos),
    ("tan(x)", f64::tan),
    ("asin(x)", f64::asin),
    ("acos(x)", f64::acos),
    ("atan(x)", f64::atan),
    ("exp(x)", f64::exp),
    ("exp2(x)", f64::exp2),
    ("log(x)", f64::ln),
    ("log2(x)", f64::log2),
    ("sinh(x)", f64::sinh),
    ("cosh(x)", f64::cosh),
    ("tanh(x)", f64::tanh),
    // The host's own `asinh`, `acosh` and `atanh` are not accurate everywhere.
    (
        "asinh(x)",
        |x| if x.is_finite() { (x.abs() + x * x / (1.0 + (1.0 + x * x).sqrt())).ln_1p().copysign(x) } else { x },
    ),
    ("acosh(x)", |x| if x < 1.0 { f64::NAN } else { (x - 1.0 + ((x - 1.0) * (x + 1.0)).sqrt()).ln_1p() }),
    ("atanh(x)", |x| 0.5 * (x.ln_1p() - (-x).ln_1p())),
    ("inverse_sqrt(x)", |x| 1.0 / x.sqrt()),
    ("radians(x)", f64::to_radians),
    ("degrees(x)", f64::to_degrees),
];
const OF_TWO_NUMBERS: [&str; 2] = ["atan2(x, y)", "pow(x, y)"];

/// The error beyond `slack`, in units of the last place of an `F32` as large as the exact result.
fn ulps(found: f32, exact: f64, slack: f64) -> f64 {
    const OVERFLOW: f64 = (1_u128 << 127) as f64 * 2.0;
    if found.is_nan() || exact.is_nan() {
        return if found.is_nan() == exact.is_nan() { 0.0 } else { f64::INFINITY };
    }
    // Infinity is the number after the largest.
    let (found, exact) = (f64::from(found).clamp(-OVERFLOW, OVERFLOW), exact.clamp(-OVERFLOW, OVERFLOW));
    let power =
        f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits()).clamp(f32::MIN_POSITIVE.into(), OVERFLOW / 2.0);
    ((found - exact).abs() - slack.max(0.0)).max(0.0) / power * f64::from(BINADE)
}

/// The largest error so far for each binade of the first argument, with its arguments.
struct ErrorMeter<const N: usize, F> {
    row: Row,
    formula: Formula,
    /// Gives the true result, and the absolute error that is allowed on top of the bound.
    exact: F,
    worst: Vec<(f64, [f32; N])>,
}

impl<const N: usize, F: Fn([f32; N], &[f64]) -> (f64, f64)> ErrorMeter<N, F> {
    fn new(expression: &str, exact: F) -> Self {
        let row = page::rows().find(|row| row.expression == expression).expect("the page has a row for each function");
        Self { row, formula: Formula::new(expression), exact, worst: vec![(0.0, [0.0; N]); 512] }
    }

    fn error(&self, input: [f32; N], found: f32) -> f64 {
        let (exact, slack) = (self.exact)(input, &self.row.rates);
        ulps(found, exact, slack)
    }

    fn add(&mut self, inputs: Vec<[f32; N]>) {
        for (&input, found) in inputs.iter().zip(self.formula.at(&inputs)) {
            let (error, binade) = (self.error(input, found), (input[0].to_bits() / BINADE) as usize);
            if error > self.worst[binade].0 {
                self.worst[binade] = (error, input);
            }
        }
    }

    /// Says how the page is wrong, if it is.
    fn verdict(mut self) -> Option<String> {
        let stated = <[f32; N]>::try_from(&self.row.worst[..]).unwrap();
        let at_stated = self.error(stated, self.formula.at(&[stated])[0]);
        self.add(vec![stated]);
        let (error, input) = self.worst.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let Row { expression, bound, largest, .. } = self.row;
        let figures =
            format!("| `{expression}` | {bound} | {error:.2} | {} |", input.map(|x| format!("{x:?}")).join(", "));
        println!("{figures}");
        let is_true = error <= bound && [error, at_stated].iter().all(|error| (error - largest).abs() <= 0.005);
        (!is_true).then_some(figures)
    }
}

/// The error that the reduction of an angle may add. `rates` are that for each radian, and that for a huge angle.
fn angle_slack(expression: &str, x: f64, exact: f64, rates: &[f64]) -> f64 {
    let &[rate, beyond] = rates else { return 0.0 };
    let drift = if x.abs() <= HUGE_ANGLE { x.abs() * rate } else { beyond };
    match expression {
        // The most that the tangent changes over that angle. It has no limit if a pole is within it.
        "tan(x)" => drift * (1.0 + exact * exact) / (1.0 - drift * exact.abs()).max(0.0),
        _ => drift,
    }
}

fn measure_unary(expression: &str, exact: Exact) -> Option<String> {
    let mut meter = ErrorMeter::new(expression, |[x]: [f32; 1], rates: &[f64]| {
        let exact = exact(x.into());
        (exact, angle_slack(expression, x.into(), exact, rates))
    });
    inputs::singles().for_each(|batch| meter.add(batch));
    if !meter.row.rates.is_empty() {
        meter.add((1..21_000).map(|turns| [(f64::from(turns) * std::f64::consts::FRAC_PI_2) as f32]).collect());
    }
    if inputs::chosen_stride().is_some() {
        let mut binades: Vec<_> = (0..512).collect();
        binades.sort_by(|&a, &b| meter.worst[b].0.total_cmp(&meter.worst[a].0));
        binades[..FULL_BINADES].iter().for_each(|&index| meter.add(inputs::binade(index as u32, 1).collect()));
    }
    meter.verdict()
}

#[track_caller]
fn assert_page_is_true(verdicts: impl IntoIterator<Item = Option<String>>) {
    let rows: Vec<_> = verdicts.into_iter().flatten().collect();
    assert!(rows.is_empty(), "docs/maths.md does not agree with what was measured:\n{}", rows.join("\n"));
}

#[test]
fn functions_of_one_number() {
    assert_page_is_true(OF_ONE_NUMBER.map(|(expression, exact)| measure_unary(expression, exact)));
}

#[test]
fn functions_of_two_numbers() {
    let mut angle =
        ErrorMeter::new(OF_TWO_NUMBERS[0], |[y, x]: [f32; 2], _: &[f64]| (f64::from(y).atan2(x.into()), 0.0));
    inputs::tuples([2.0; 2]).for_each(|batch| angle.add(batch));
    let mut power = ErrorMeter::new(OF_TWO_NUMBERS[1], |input: [f32; 2], rates: &[f64]| {
        let [x, y] = input.map(f64::from);
        let exact = if x == f64::NEG_INFINITY && y.is_finite() && y.fract() != 0.0 { f64::NAN } else { x.powf(y) };
        let size = exact.abs().min(f32::MAX.into());
        (exact, size * size.log2().abs() * rates[0])
    });
    // Bases near 1 take huge exponents without overflowing.
    let near_one = |batch: Vec<[f32; 2]>| batch.into_iter().map(|[x, y]| [1.0 + x, y / x]).collect();
    let batches = inputs::tuples([4.0, 4.0])
        .chain(inputs::tuples([3.0, 200.0]))
        .chain(inputs::tuples([0.01, 90.0]).map(near_one));
    batches.for_each(|batch| power.add(batch));
    assert_page_is_true([angle.verdict(), power.verdict()]);
}

#[test]
fn the_page_has_no_other_rows() {
    let tested: BTreeSet<_> =
        OF_ONE_NUMBER.map(|(expression, _)| expression).into_iter().chain(OF_TWO_NUMBERS).collect();
    assert_eq!(page::rows().map(|row| row.expression).collect::<BTreeSet<_>>(), tested);
}

#[test]
fn zeros_keep_their_signs_where_the_page_says_so() {
    for (expression, exact) in OF_ONE_NUMBER.into_iter().filter(|(_, exact)| exact(0.0) == 0.0) {
        let of_negative = if expression == "sin(x)" { 0.0 } else { exact(-0.0) as f32 };
        let found = Formula::new(expression).at(&[[0.0], [-0.0]]);
        assert_eq!([found[0].to_bits(), found[1].to_bits()], [0, of_negative.to_bits()], "{expression}");
    }
}

#[test]
fn whole_powers_are_all_but_correctly_rounded() {
    let formula = Formula::new("pow(x, y)");
    for batch in inputs::tuples([1.5, 1.0]) {
        let inputs: Vec<_> = batch.iter().zip((0..=255).cycle()).map(|(&[x, _], n)| [x, n as f32]).collect();
        for (&[x, n], found) in inputs.iter().zip(formula.at(&inputs)) {
            assert!(ulps(found, f64::from(x).powf(n.into()), 0.0) <= 0.51, "pow({x:?}, {n}) is {found:?}");
        }
    }
}
