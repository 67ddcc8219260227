//! Random statements. Each starts on a line of its own and ends with `;`, so that it can be removed alone.

use super::program::{Context, Generator};
use super::types::{INTEGERS, Ty};

const DEEPEST_BLOCK: u32 = 4;
const DEEPEST_LOOP: u32 = 3;

impl Generator {
    /// Up to `count` statements, which then note some of the variables.
    pub fn statements(&mut self, count: u32, nesting: u32) -> String {
        let (mut text, first) = (String::new(), self.context.variables.len());
        for _ in 0..count {
            let Some(left) = self.statements_left.checked_sub(1) else { break };
            self.statements_left = left;
            text += &self.statement(nesting);
            text += ";\n";
        }
        for variable in self.context.variables.clone().split_off(first) {
            text += &self.note(&variable.name, &variable.ty);
            text += ";\n";
        }
        text
    }

    /// A block that may end with a jump. Most leave a mark, so that taking them shows.
    fn block(&mut self, nesting: u32, can_jump: bool) -> String {
        let (count, mark) = (self.random.u32(1..5), self.random.u8(..));
        self.within(
            |_| {},
            |this| {
                let mark = if this.one_in(3) { String::new() } else { format!("self.add({mark});\n") };
                let body = this.statements(count, nesting + 1);
                let jump = (can_jump && this.one_in(3)).then(|| this.jump()).flatten();
                format!("{{\n{mark}{body}{}}}", jump.map(|jump| jump + ";\n").unwrap_or_default())
            },
        )
    }

    /// A way out of the loop or the function, if there is any.
    pub fn jump(&mut self) -> Option<String> {
        if self.context.can_break && !self.one_in(4) {
            return Some(self.pick(&["break", "continue"]).to_owned());
        }
        let result = self.context.result.clone()?;
        Some(format!("return {}", self.maybe_uniform(|this| this.expression(&result, 0))))
    }

    fn statement(&mut self, nesting: u32) -> String {
        let can_nest = nesting < DEEPEST_BLOCK;
        let special = match self.random.u32(..24) {
            0..3 if can_nest => Some(format!("if {} {}", self.condition(1), self.block(nesting, true))),
            3..5 if can_nest => {
                let (condition, then) = (self.condition(1), self.block(nesting, true));
                Some(format!("if {condition} {then} else {}", self.block(nesting, nesting > 0)))
            }
            5 if can_nest => Some(self.selection(&mut |this| this.block(nesting, nesting > 0))),
            6..10 if can_nest && self.context.loops < DEEPEST_LOOP => Some(self.repetition(nesting)),
            10 if can_nest => Some(self.within(
                |context| (context.result, context.can_break) = (None, false),
                |this| format!("defer {}", this.block(DEEPEST_BLOCK, false)),
            )),
            11..16 => self.assignment(),
            16 if nesting > 0 => self.jump().map(|jump| format!("if {} {{ {jump} }}", self.condition(1))),
            17 => self.effect(),
            18 => self.place(|_, _| true, 1).map(|(place, ty, _)| self.note(&place, &ty)),
            19 => self.pick_any(&self.functions.clone()).and_then(|function| {
                let call = self.call(&function.result, 1)?;
                Some(format!("var {} = {call}", self.declare(&function.result, true, false)))
            }),
            20 => self.arithmetic_branch(),
            _ => None,
        };
        special.unwrap_or_else(|| self.binding())
    }

    /// An arm that does nothing but compute, and is about as long as one that is still flattened.
    fn arithmetic_branch(&mut self) -> Option<String> {
        let is_number = |ty: &Ty| matches!(ty, Ty::Scalar(_)) && *ty != Ty::BOOL;
        let (target, ty, _) = self.place(|variable, _| variable.is_mutable && is_number(&variable.ty), 0)?;
        let value = self.within(|context| context.is_straight = true, |this| this.expression(&ty, 5));
        Some(format!("if {} {{ {target} = {value} }}", self.condition(0)))
    }

    fn binding(&mut self) -> String {
        let (ty, is_mutable) = (self.any_type(), !self.one_in(4));
        let (value, is_uniform) = self.maybe_uniform(|this| (this.expression(&ty, 2), this.context.is_uniform));
        let keyword = if is_mutable { "var" } else { "let" };
        format!("{keyword} {}: {ty} = {value}", self.declare(&ty, is_mutable, is_uniform))
    }

    fn assignment(&mut self) -> Option<String> {
        let (target, ty, is_uniform) = self.place(|variable, _| variable.is_mutable, 1)?;
        let is_number = matches!(ty, Ty::Scalar(_) | Ty::Vector(..)) && ty != Ty::BOOL;
        let operator = if is_number { self.pick(&["=", "+=", "-=", "*="]) } else { "=" };
        let stays_uniform = is_uniform && !self.one_in(4);
        let value = self.within(|context| context.is_uniform |= stays_uniform, |this| this.expression(&ty, 2));
        Some(format!("{target} {operator} {value}"))
    }

    fn effect(&mut self) -> Option<String> {
        let mut effects = Vec::new();
        effects.extend(self.features.discards.then_some("discard()".to_owned()));
        effects.extend(self.features.faults.then_some("assert(x + y * 11 < 50)".to_owned()));
        if self.features.host {
            effects.extend(self.place(|_, ty| !ty.holds_function(), 0).map(|(place, ..)| format!("print({place})")));
        }
        let effect = self.pick_any(&effects)?;
        Some(format!("if {} {{ {effect} }}", self.condition(1)))
    }

    /// A loop that runs a few times at most. Nothing else changes its counter.
    fn repetition(&mut self, nesting: u32) -> String {
        let (count, is_uniform) = match self.one_in(3) {
            true => (self.random.u32(1..5).to_string(), true),
            false => self.maybe_uniform(|this| (format!("{} % 4", this.small()), this.context.is_uniform)),
        };
        let array = self.place(|_, ty| matches!(ty, Ty::Array(_, ..=3)), 0);
        let enter = |context: &mut Context| (context.can_break, context.loops) = (true, context.loops + 1);
        self.within(enter, |this| match (this.random.u32(..6), array) {
            (0, Some((array, Ty::Array(element, _), _))) => {
                format!("for {} in {array} {}", this.declare(&element, false, false), this.block(nesting, true))
            }
            (1, _) => {
                let (scalar, range) = (this.pick(&INTEGERS), this.pick(&["..", "..="]));
                let counter = this.declare(&Ty::Scalar(scalar), false, is_uniform);
                format!("for {counter} in 1{range}({count}) as {scalar} {}", this.block(nesting, true))
            }
            (2 | 3, _) => {
                let counter = this.declare(&Ty::U32, false, true);
                let (tick, body) = (format!("({counter} += 1)"), this.block(nesting, true));
                let (head, tail) = match this.random.bool() {
                    true => (format!("while {tick} <= 1 + {count}"), body),
                    false => ("loop".to_owned(), format!("{{\nif {tick} > 1 + {count} {{ break }};\n{body};\n}}")),
                };
                format!("var {counter}: U32 = 0; {head} {tail}")
            }
            _ => format!(
                "for {} in (0 as U32)..{count} {}",
                this.declare(&Ty::U32, false, true),
                this.block(nesting, true)
            ),
        })
    }

    /// A statement that puts all of a value into the trace.
    fn note(&mut self, value: &str, ty: &Ty) -> String {
        let both = |this: &mut Self, [first, second]: [String; 2], types: &[Ty]| {
            [this.note(&first, &types[0]), this.note(&second, &types[1])]
        };
        match ty {
            Ty::Scalar(_) | Ty::Vector(..) => format!("self.note({value})"),
            Ty::Array(element, _) => format!("for part in {value} {{ {} }}", self.note("part", element)),
            Ty::Tuple(fields) => both(self, [0, 1].map(|at| format!("{value}[{at}]")), fields).join("; "),
            Ty::Struct(_, fields) => both(self, [0, 1].map(|at| format!("{value}.f{at}")), fields).join("; "),
            Ty::Enum(_, fields) => {
                let [first, second] = both(self, ["part", "part"].map(str::to_owned), fields);
                format!(
                    "match {value} {{ {ty}.V0(part) => {{ {first} }}, {ty}.V1(part) => {{ {second} }}, _ => {{}} }}"
                )
            }
            Ty::Function(parameter, result) => {
                format!("{{ let part = {value}({}); {} }}", self.expression(parameter, 0), self.note("part", result))
            }
        }
    }
}
