//! Random expressions of a given type. Each can stand as an operand with no brackets round it.

use super::program::{Construct, Context, Generator, Variable};
use super::types::{INTEGERS, Step, Ty, list};
use qlpipe::Scalar;

pub const RELATIONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];

const EXTREME_FLOATS: [&str; 12] = [
    "0.0",
    "-0.0",
    "1.0 / 0.0",
    "-1.0 / 0.0",
    "0.0 / 0.0",
    "1e-45",
    "1.1754944e-38",
    "3.4028235e38",
    "2147483648.0",
    "4294967296.0",
    "-9223372036854775808.0",
    "8388607.5",
];

const EXTREME_DOUBLES: [&str; 6] =
    ["5e-324", "-2.3e-308", "1.7e308", "4503599627370495.5", "-2147483648.5", "18446744073709549568.0"];

impl Generator {
    /// A value that is made only of literals.
    pub fn constant(&mut self, ty: &Ty) -> String {
        self.assembled(ty, &mut Self::constant)
    }

    fn literal(&mut self, scalar: Scalar) -> String {
        if scalar == Scalar::Bool {
            return self.random.bool().to_string();
        }
        if scalar.is_float() {
            let ordinary = format!("{:?}", self.random.i32(-40..40) as f32 / self.pick(&[1.0, 2.0, 7.0]));
            if scalar == Scalar::F64 && self.one_in(8) {
                return format!("(({{ let double: F64 = {}; double }}))", self.pick(&EXTREME_DOUBLES));
            }
            let number = if self.one_in(5) { self.pick(&EXTREME_FLOATS) } else { &ordinary };
            return format!("(({number}) as {scalar})");
        }
        let (top, any) = (1 << (scalar.bits() - 1), self.random.u64(..));
        let bits =
            if self.random.bool() { any % 9 } else { self.pick(&[top, top - 1, u64::MAX, any, 1 << (any % 64)]) };
        format!("({bits} as U64 as {scalar})")
    }

    /// A literal, or an aggregate whose parts come from `part`.
    fn assembled(&mut self, ty: &Ty, part: &mut dyn FnMut(&mut Self, &Ty) -> String) -> String {
        match ty {
            Ty::Scalar(scalar) => self.literal(*scalar),
            Ty::Vector(scalar, size) => {
                let components = list((0..*size).map(|_| part(self, &Ty::Scalar(*scalar))));
                format!("{}({components})", ty.to_string().to_lowercase())
            }
            Ty::Array(element, len) if *len > 3 && !self.one_in(4) => format!("[{}; {len}]", part(self, element)),
            Ty::Array(element, len) if *len > 3 => format!("[{}]", list((0..*len).map(|_| self.constant(element)))),
            Ty::Array(element, len) => format!("[{}]", list((0..*len).map(|_| part(self, element)))),
            Ty::Tuple(fields) => format!("({})", list(fields.iter().map(|field| part(self, field)))),
            Ty::Struct(_, fields) => {
                format!("({ty} {{ f1: {}, f0: {} }})", part(self, &fields[1]), part(self, &fields[0]))
            }
            Ty::Enum(_, fields) => match self.pick(&[None, Some(0), Some(0), Some(1), Some(1)]) {
                Some(variant) => format!("{ty}.V{variant}({})", part(self, &fields[variant])),
                None => format!("{ty}.Bare"),
            },
            Ty::Function(parameter, result) => self.closure(parameter, result),
        }
    }

    /// It captures no function, so it can never come to contain itself.
    fn closure(&mut self, parameter: &Ty, result: &Ty) -> String {
        let enter = |context: &mut Context| {
            context.variables.retain(|variable| !variable.ty.holds_function());
            context.variables.iter_mut().for_each(|variable| variable.is_mutable = false);
            (context.result, context.can_break) = (Some(result.clone()), false);
        };
        self.within(enter, |this| {
            format!("(({}: {parameter}) => {})", this.declare(parameter, false, false), this.expression(result, 1))
        })
    }

    pub fn expression(&mut self, ty: &Ty, depth: u32) -> String {
        let Some(inner) = depth.checked_sub(1) else { return self.leaf(ty) };
        let special =
            match self.random.u32(..20) {
                0 | 1 => Some(self.leaf(ty)),
                _ if self.context.is_straight => None,
                2 | 3 => {
                    let (condition, then) = (self.condition(inner), self.expression(ty, inner));
                    let otherwise = self.one_in(6).then(|| self.jump()).flatten();
                    let otherwise = otherwise.unwrap_or_else(|| self.expression(ty, inner));
                    Some(format!("(if {condition} {{ {then} }} else {{ {otherwise} }})"))
                }
                4 => Some(format!("({})", self.selection(&mut |this| this.expression(ty, inner)))),
                5 | 6 => self.call(ty, inner),
                7 | 13 => self.call_of_value(ty, inner),
                8 => self
                    .place(|variable, own| variable.is_mutable && own == ty, inner)
                    .map(|(target, ..)| format!("({target} = {})", self.expression(ty, inner))),
                9 if self.statements_left > 0 && depth > 1 => Some(self.within(
                    |_| {},
                    |this| format!("({{\n{}{}\n}})", this.statements(2, 3), this.expression(ty, inner)),
                )),
                10..13 => self.place(|_, own| own == ty, inner).map(|(place, ..)| place),
                _ => None,
            };
        special.unwrap_or_else(|| match ty {
            Ty::Scalar(Scalar::Bool) => self.condition(inner),
            Ty::Scalar(scalar) => self.number(*scalar, inner),
            Ty::Vector(..) if self.random.bool() => {
                let operator = self.pick(&["+", "-", "*"]);
                format!("({} {operator} {})", self.expression(ty, inner), self.expression(ty, inner))
            }
            _ => self.assembled(ty, &mut |this, part| this.expression(part, inner)),
        })
    }

    pub fn leaf(&mut self, ty: &Ty) -> String {
        match (self.random.u32(..8), ty) {
            (0..2, Ty::Scalar(scalar)) if *scalar != Scalar::Bool => format!("({} as {scalar})", self.small()),
            (2, Ty::Scalar(scalar)) => self.literal(*scalar),
            _ => match self.place(|_, own| own == ty, 0) {
                Some((place, ..)) => place,
                None => self.assembled(ty, &mut Self::leaf),
            },
        }
    }

    /// A `U32` that takes many small values, so that each way of a branch on it has some lanes.
    pub fn small(&mut self) -> String {
        let words = self.context.variables.iter().filter(|it| it.ty == Ty::U32 && self.is_readable(it));
        let words: Vec<_> = words.map(|variable| variable.name.clone()).collect();
        // Declared later means nearer, and the nearest is often a loop's counter.
        let word = self.pick(&words[words.len().saturating_sub(3)..]);
        let pixel = if self.context.is_uniform {
            "1"
        } else {
            self.pick(&["x", "x + y", "x * y", "y", "x / 4", "x * 7 + y * 3"])
        };
        // A vector's remainder is many instructions, so most are masks.
        let cut = self.pick(&["& 1", "& 3", "& 3", "& 5", "& 7", ">> 1 & 3", ">> 1 & 3", "& 15", "% 3", "% 13"]);
        format!("(({pixel} + {word}) {cut})")
    }

    fn is_readable(&self, variable: &Variable) -> bool {
        variable.is_uniform || !self.context.is_uniform
    }

    /// Part of a variable that `fits`, with its type and whether the variable is uniform.
    pub fn place(&mut self, fits: impl Fn(&Variable, &Ty) -> bool, depth: u32) -> Option<(String, Ty, bool)> {
        let mut options = Vec::new();
        for variable in self.context.variables.iter().filter(|variable| self.is_readable(variable)) {
            let paths = variable.ty.paths().into_iter().filter(|(_, ty)| fits(variable, ty));
            options.extend(paths.map(|path| (variable.name.clone(), path, variable.is_uniform)));
        }
        let (mut text, (steps, ty), is_uniform) = self.pick_any(&options)?;
        for step in steps {
            text += &match step {
                Step::Text(text) => text,
                Step::Index(len) => format!("[{}]", self.index(len, depth)),
            };
        }
        Some((text, ty, is_uniform))
    }

    fn index(&mut self, len: usize, depth: u32) -> String {
        let bound = len + usize::from(self.features.faults && self.one_in(12));
        if self.one_in(4) {
            return self.random.u32(..len as u32).to_string();
        }
        let (index, is_uniform) = self.maybe_uniform(|this| {
            let index = match this.random.u32(..3) {
                0 if depth > 0 => {
                    format!("({} % {bound}) as {}", this.expression(&Ty::U32, depth), this.pick(&INTEGERS))
                }
                1 if len > 3 => format!("{} * 5 % {bound}", this.small()),
                _ => format!("min({}, {})", this.small(), bound - 1),
            };
            (index, this.context.is_uniform)
        });
        self.constructs.extend((!is_uniform && len > 1).then_some(Construct::VaryingIndex));
        index
    }

    pub fn maybe_uniform<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let is_uniform = self.one_in(3);
        self.within(|context| context.is_uniform |= is_uniform, write)
    }

    pub fn condition(&mut self, depth: u32) -> String {
        self.maybe_uniform(|this| this.comparison(depth))
    }

    /// A condition that is uniform only by chance, or if the context is.
    pub fn comparison(&mut self, depth: u32) -> String {
        let relation = self.pick(&RELATIONS);
        match self.random.u32(..8) {
            0 | 1 => {
                let ty = Ty::Scalar(self.number_type());
                format!("({} {relation} {})", self.expression(&ty, depth), self.expression(&ty, depth))
            }
            2 if depth > 0 => {
                let operator = self.pick(&["&&", "||", "&", "|", "^", "=="]);
                format!("({} {operator} {})", self.condition(depth - 1), self.condition(depth - 1))
            }
            3 => format!("(!{})", self.expression(&Ty::BOOL, depth)),
            _ => format!("({} {relation} 1)", self.small()),
        }
    }

    fn number(&mut self, scalar: Scalar, depth: u32) -> String {
        let ty = Ty::Scalar(scalar);
        if self.one_in(4) {
            let from = if self.one_in(8) { Scalar::Bool } else { self.number_type() };
            let through =
                if self.one_in(8) { self.pick(&[" as Int", " as UInt", " as ISize", " as USize"]) } else { "" };
            return format!("({}{through} as {scalar})", self.expression(&Ty::Scalar(from), depth));
        }
        if self.one_in(8) {
            return self.range_chain(scalar);
        }
        let mut forms = vec!["(A + B)", "(A - B)", "(A * B)", "(-A)", "min(A, B)", "max(A, B)", "abs(A)"];
        if scalar.is_float() {
            forms.extend(["(A / B)", "sqrt(A)", "floor(A)", "ceil(A)", "trunc(A)", "round(A)"]);
        } else {
            forms.extend(["(A & B)", "(A | B)", "(A ^ B)", "(!A)", "(A << B)", "(A >> B)", "(A / (B | 1))"]);
            forms.extend(["(A % (B | 1))", "(A / 7)", "(A % 8)"]);
            forms.extend(self.features.faults.then_some("(A / B)"));
        }
        if scalar == Scalar::F32 {
            forms.extend([
                "fract(A)",
                "sign(A)",
                self.pick(&["sin(A)", "exp2(A)", "log(A)", "atan2(A, B)", "(A % B)"]),
                self.pick(&["mix(A, B, B)", "step(B, A)", "(mat2(A, B, 0.5, 2.0) * vec2(A, 3.0)).y"]),
            ]);
            forms.extend(self.features.derivatives.then_some(["dfdx(A)", "dfdy(A)"].repeat(4)).into_iter().flatten());
        }
        if scalar == Scalar::U32 {
            forms.push(self.pick(&[
                "list[min(A, 4)].y",
                "WORDS[A & 31]",
                "(bit_count(A) as U32)",
                "(find_msb(A) as U32)",
            ]));
            forms.extend(self.features.host.then_some(["record(A)", "scramble(A)"].repeat(2)).into_iter().flatten());
        }
        let form = self.pick(&forms);
        let fill = |letter| match letter {
            'A' => self.expression(&ty, depth),
            'B' => self.maybe_uniform(|this| this.expression(&ty, depth)),
            _ => letter.to_string(),
        };
        form.chars().map(fill).collect()
    }

    pub fn call(&mut self, ty: &Ty, depth: u32) -> Option<String> {
        let options: Vec<_> = self.functions.iter().filter(|function| function.result == *ty).cloned().collect();
        let function = self.pick_any(&options)?;
        self.calls_left = self.calls_left.checked_sub(1)?;
        let pixel = self.pick(&["x, y", "y, x", "x + 1, 2", "3, 1"]);
        let arguments = list(function.parameters.iter().map(|parameter| self.expression(parameter, depth)));
        Some(format!("self.{}({pixel}, {arguments})", function.name))
    }

    fn call_of_value(&mut self, ty: &Ty, depth: u32) -> Option<String> {
        let (callee, own, _) = self.place(|_, own| matches!(own, Ty::Function(_, result) if **result == *ty), depth)?;
        let Ty::Function(parameter, _) = own else { return None };
        self.constructs.insert(Construct::ClosureCall);
        Some(format!("{callee}({})", self.expression(&parameter, depth)))
    }

    /// A `match` on an enum or a number, whose arms come from `arm`.
    pub fn selection(&mut self, arm: &mut dyn FnMut(&mut Self) -> String) -> String {
        let (scrutinee, patterns): (_, Vec<(String, Option<Ty>)>) =
            match self.place(|_, ty| matches!(ty, Ty::Enum(..)), 0) {
                Some((place, ref ty @ Ty::Enum(_, ref fields), _)) if !self.one_in(3) => {
                    let patterns = fields.iter().enumerate();
                    (place, patterns.map(|(at, field)| (format!("{ty}.V{at}"), Some(field.clone()))).collect())
                }
                _ => (self.maybe_uniform(Self::small), (0..2).map(|number| (number.to_string(), None)).collect()),
            };
        let mut text = format!("match {scrutinee} {{\n");
        for (path, field) in patterns {
            text += &self.within(
                |_| {},
                |this| {
                    let binding = field.map(|field| format!("({})", this.declare(&field, false, false)));
                    let guard = this.one_in(3).then(|| format!(" if {}", this.condition(1)));
                    format!("{path}{}{} => {},\n", binding.unwrap_or_default(), guard.unwrap_or_default(), arm(this))
                },
            );
        }
        if !(self.features.faults && self.one_in(10)) {
            text += &format!("_ => {},\n", arm(self));
        }
        text + "}"
    }
}
