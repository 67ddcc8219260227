//! Random statements. Each starts on a line of its own and ends with `;`, so that it can be removed alone.

use super::program::{Construct, Generator};
use super::types::Ty;

const DEEPEST_BLOCK: u32 = 4;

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
    pub fn block(&mut self, nesting: u32, can_jump: bool) -> String {
        let (count, mark) = (self.random.u32(1..4), self.random.u8(..));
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
            self.constructs.insert(Construct::LoopExit);
            return Some(self.pick(&["break", "continue"]).to_owned());
        }
        let result = self.context.result.clone()?;
        self.constructs.insert(Construct::EarlyReturn);
        Some(format!("return {}", self.maybe_uniform(|this| this.expression(&result, 0))))
    }

    fn statement(&mut self, nesting: u32) -> String {
        let can_nest = nesting < DEEPEST_BLOCK;
        let special = match self.random.u32(..34) {
            0..5 if can_nest => Some(self.branch(nesting)),
            5 if can_nest => Some(self.selection(&mut |this| this.block(nesting, nesting > 0))),
            6..10 if can_nest && self.can_loop() => Some(self.repetition(nesting)),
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
            21..24 if can_nest && self.can_loop() => Some(self.sweep(nesting)),
            24 | 25 if can_nest && self.can_loop() => Some(self.search(nesting)),
            26..29 => Some(self.range_binding()),
            29..32 => self.sampling(),
            32 | 33 if self.features.stores => Some(self.store()),
            _ => None,
        };
        special.unwrap_or_else(|| self.binding())
    }

    fn branch(&mut self, nesting: u32) -> String {
        let (condition, is_uniform) = self.maybe_uniform(|this| (this.comparison(1), this.context.is_uniform));
        self.within(
            |_| {},
            |this| {
                this.diverge_unless(is_uniform);
                let text = format!("if {condition} {}", this.block(nesting, true));
                if this.random.u32(..5) < 2 {
                    format!("{text} else {}", this.block(nesting, nesting > 0))
                } else {
                    text
                }
            },
        )
    }

    /// Enters code that only some lanes may run, unless what decides that is uniform.
    pub fn diverge_unless(&mut self, is_uniform: bool) {
        self.constructs.extend((!is_uniform && self.context.is_divergent).then_some(Construct::NestedDivergence));
        self.context.is_divergent |= !is_uniform;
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

    /// Changes the invocation's own cell, or adds to a total that none reads.
    fn store(&mut self) -> String {
        self.constructs.extend(self.context.is_divergent.then_some(Construct::StoreInBranch));
        let forms = [
            "CELL = CELL.yzwx + self.hash",
            "CELL.zw += uvec2(self.hash, x)",
            "self.note(CELL); CELL.y = self.hash",
            "self.add(atomic_max(CELL.x, self.hash & 0x1fff))",
            "atomic_add(cells[1023].x, self.hash)",
        ];
        self.pick(&forms).replace("CELL", "cells[self.cell]")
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
                self.constructs.insert(Construct::ClosureCall);
                format!("{{ let part = {value}({}); {} }}", self.expression(parameter, 0), self.note("part", result))
            }
        }
    }
}
