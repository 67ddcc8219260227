//! Chains of steps that each narrow or shift the range of a number, or convert it. An optimiser that tracks ranges
//! will drop some of them, so the constants lie on each side of the limits that it must respect.

use super::expression::RELATIONS;
use super::program::{Construct, Generator};
use super::types::Ty;
use qlpipe::Scalar;

const SMALL_INTEGERS: [i64; 14] = [0, 1, 2, 3, 7, 15, 31, 32, 127, 128, 255, 256, -1, -128];
const LARGE_INTEGERS: [i64; 10] =
    [0x7fff, 0x8000, 0xffff, 0x7f_ffff, 0xff_ffff, 0x100_0001, 0x7fff_ffff, 0x8000_0000, 0xffff_ff00, -0x8000];
const SMALL_FLOATS: [f32; 14] = [0.0, -0.0, 0.25, 0.5, -0.5, 1.0, -1.0, 2.0, 3.7, -7.5, 16.0, 255.0, 256.0, -128.0];
const LARGE_FLOATS: [f32; 10] = [
    32767.5,
    65536.0,
    4194304.0,
    8388608.0,
    -16777216.0,
    2147483520.0,
    2147483648.0,
    -2147483648.0,
    4294967296.0,
    3e38,
];

/// In these `A` is the number so far and `K` a constant. `L` and `H` are two in order, `R` is a relation, `S` a count
/// of bits and `D` a divisor.
const STEPS: [&str; 13] = [
    "min(A, K)",
    "min(K, A)",
    "max(A, K)",
    "max(K, A)",
    "clamp(A, L, H)",
    "clamp(A, L, H)",
    "abs(A)",
    "(-A)",
    "(A + K)",
    "(K - A)",
    "(A * K)",
    "(A * A)",
    "(if A R K { A } else { K })",
];
const INTEGER_STEPS: [&str; 9] =
    ["(A & K)", "(A & K)", "(A & K)", "(A | K)", "(A ^ K)", "(A >> S)", "(A << S)", "(A % D)", "(A / D)"];
const FLOAT_STEPS: [&str; 8] =
    ["floor(A)", "floor(A)", "ceil(A)", "trunc(A)", "round(A)", "sqrt(A)", "(A / K)", "(A - floor(A))"];

impl Generator {
    /// A number's value and its text.
    fn limit(&mut self, scalar: Scalar) -> (f64, String) {
        let is_large = self.one_in(3);
        if scalar.is_float() {
            let value = self.pick(if is_large { &LARGE_FLOATS } else { &SMALL_FLOATS[..] });
            (value.into(), format!("({value:?} as {scalar})"))
        } else {
            let value = self.pick(if is_large { &LARGE_INTEGERS } else { &SMALL_INTEGERS[..] });
            (value as f64, format!("({value} as I64 as {scalar})"))
        }
    }

    fn step(&mut self, value: &str, scalar: Scalar) -> String {
        let form = match scalar {
            _ if self.random.bool() => self.pick(&STEPS),
            Scalar::F32 if self.one_in(4) => "fract(A)",
            Scalar::F32 | Scalar::F64 => self.pick(&FLOAT_STEPS),
            _ => self.pick(&INTEGER_STEPS),
        };
        let mut limits = [self.limit(scalar), self.limit(scalar)];
        limits.sort_by(|a, b| a.0.total_cmp(&b.0));
        let fill = |letter| match letter {
            'A' => value.to_owned(),
            'K' => self.limit(scalar).1,
            'L' => limits[0].1.clone(),
            'H' => limits[1].1.clone(),
            'R' => self.pick(&RELATIONS).to_owned(),
            'S' => self.pick(&[1, 4, 8, 9, 16, 23, 24, 31]).to_string(),
            'D' => self.pick(&[2, 3, 4, 16, 64, 100]).to_string(),
            _ => letter.to_string(),
        };
        form.chars().map(fill).collect()
    }

    fn chain_type(&mut self) -> Scalar {
        if self.one_in(4) {
            self.number_type()
        } else {
            self.pick(&[Scalar::F32, Scalar::F32, Scalar::I32, Scalar::U32])
        }
    }

    /// `value`, whose type is `from`, after so many steps and some conversions.
    pub fn chain(&mut self, mut value: String, mut from: Scalar, steps: u32, to: Scalar) -> String {
        for _ in 0..steps {
            value = self.step(&value, from);
            let next = self.chain_type();
            (value, from) = match (self.random.u32(..16), from) {
                (0..6, _) => (format!("({value} as {next})"), next),
                (6, Scalar::F32) => (format!("float_bits_to_uint({value})"), Scalar::U32),
                (6, Scalar::U32) => (format!("uint_bits_to_float({value})"), Scalar::F32),
                _ => (value, from),
            };
        }
        format!("({value} as {to})")
    }

    pub fn range_chain(&mut self, to: Scalar) -> String {
        self.constructs.insert(Construct::RangeChain);
        let (from, steps) = (Ty::Scalar(self.pick(&[Scalar::F32, Scalar::U32])), self.random.u32(2..6));
        let is_uniform = self.context.is_uniform;
        let source = self.place(|variable, ty| *ty == from && (is_uniform || !variable.is_uniform), 0);
        let (source, start) = (source.map_or_else(|| self.leaf(&from), |(place, ..)| place), self.chain_type());
        self.chain(format!("({source} as {start})"), start, steps, to)
    }

    pub fn range_binding(&mut self) -> String {
        let scalar = self.chain_type();
        let value = self.range_chain(scalar);
        format!("let {} = {value}", self.declare(&Ty::Scalar(scalar), false, self.context.is_uniform))
    }
}
