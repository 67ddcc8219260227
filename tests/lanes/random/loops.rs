//! Random loops, all of which end: plain ones, counted ones as in a blur, and those that search as in a ray marcher.

use super::program::{Construct, Context, Generator};
use super::types::{INTEGERS, Ty};
use qlpipe::Scalar;

/// No loop starts inside others that already run their body so often.
const MOST_ROUNDS: u32 = 17;

/// The counter of a `for` loop over a range.
#[derive(Clone)]
struct Counter {
    name: String,
    scalar: Scalar,
}

/// The variables that a counted loop carries: one that differs among lanes, and a float that starts the same in all.
struct Sums {
    varying: String,
    uniform: String,
}

fn entering(rounds: u32) -> impl FnOnce(&mut Context) {
    move |context| (context.can_break, context.rounds) = (true, context.rounds * rounds)
}

impl Generator {
    pub fn can_loop(&self) -> bool {
        self.context.rounds < MOST_ROUNDS
    }

    /// A loop of any form around any statements. Nothing else changes its counter.
    pub fn repetition(&mut self, nesting: u32) -> String {
        let (count, is_uniform) = match self.one_in(3) {
            true => (self.random.u32(1..5).to_string(), true),
            false => self.maybe_uniform(|this| (format!("({} & 3)", this.small()), this.context.is_uniform)),
        };
        let array = self.place(|_, ty| matches!(ty, Ty::Array(_, ..=3)), 0);
        self.within(entering(4), |this| {
            let form = this.random.u32(..6);
            if let (0, Some((array, Ty::Array(element, _), _))) = (form, array) {
                return format!(
                    "for {} in {array} {}",
                    this.declare(&element, false, false),
                    this.block(nesting, true)
                );
            }
            this.diverge_unless(is_uniform);
            let scalar = if form == 1 { this.pick(&INTEGERS) } else { Scalar::U32 };
            let (counter, body) = (this.declare(&Ty::Scalar(scalar), false, true), this.block(nesting, true));
            let (start, tick) = (format!("var {counter}: U32 = 0"), format!("({counter} += 1)"));
            match form {
                1 => format!("for {counter} in 1{}({count}) as {scalar} {body}", this.pick(&["..", "..="])),
                2 => format!("{start}; while {tick} <= 1 + {count} {body}"),
                3 => format!("{start}; loop {{\nif {tick} > 1 + {count} {{ break }};\n{body};\n}}"),
                _ => format!("for {counter} in (0 as U32)..{count} {body}"),
            }
        })
    }

    /// One or two counted loops whose body mixes work on the counters alone with work that differs among lanes.
    pub fn sweep(&mut self, nesting: u32) -> String {
        self.statements_left = self.statements_left.saturating_sub(2);
        let sums = Sums { varying: self.declare(&Ty::U32, true, false), uniform: self.declare(&Ty::F32, true, true) };
        let depth = if self.context.rounds == 1 && self.one_in(3) { 2 } else { 1 };
        self.constructs.extend((depth == 2).then_some(Construct::NestedCountedLoops));
        let loops = self.counted(&[], depth, &sums, nesting);
        format!("var {}: U32 = 0;\nvar {}: F32 = 1.0;\n{loops}", sums.varying, sums.uniform)
    }

    /// The bounds of a counted loop that all lanes share, and how many rounds they allow.
    fn bounds(&mut self, scalar: Scalar, outer: Option<&Counter>, can_be_long: bool) -> (String, u32) {
        let first = if scalar.is_signed() { self.random.i32(-3..3) } else { self.random.i32(0..3) };
        let (construct, low, high, rounds) = match (self.random.u32(..12), outer) {
            (0..3, Some(outer)) => (None, "0".to_owned(), format!("({} & 3)", outer.name), 4),
            (0 | 1, _) if scalar.is_signed() => (Some(Construct::UniformBounds), "-reach".into(), "reach".into(), 5),
            (0..4, _) => (Some(Construct::UniformBounds), first.to_string(), format!("{first} + 2 * reach"), 5),
            (4, _) => (Some(Construct::UniformBounds), "reach".into(), "list.len() - 1".into(), 5),
            (form, _) => {
                let is_long = form == 5 && can_be_long && scalar.bits() > 8;
                let rounds = if is_long { self.pick(&[17, 33, 65, 130, 260]) } else { self.pick(&[1, 2, 3, 4, 5, 9]) };
                (Some(Construct::ConstantBounds), first.to_string(), (first + rounds - 1).to_string(), rounds as u32)
            }
        };
        self.constructs.extend(construct);
        (format!("(({low}) as {scalar}){}(({high}) as {scalar})", self.pick(&["..", "..=", "..="])), rounds)
    }

    fn counted(&mut self, outer: &[Counter], depth: usize, sums: &Sums, nesting: u32) -> String {
        let scalar = if self.one_in(4) { self.pick(&INTEGERS) } else { Scalar::I32 };
        let can_be_long = depth == 1 && self.context.rounds == 1 && self.samples_left == 0;
        let (bounds, rounds) = self.bounds(scalar, outer.last(), can_be_long);
        self.within(entering(rounds.max(2)), |this| {
            let name = this.declare(&Ty::Scalar(scalar), false, true);
            let counters = [outer, &[Counter { name: name.clone(), scalar }]].concat();
            let weight = this.weight(&counters, sums);
            let (weight, own) = (this.declare(&Ty::F32, false, true), weight);
            let mut parts = vec![match counters.len() < depth {
                true => this.counted(&counters, depth, sums, nesting + 1),
                false => this.tap(&counters, &weight, sums),
            }];
            let change = this.pick(&["*= 0.5".to_owned(), format!("+= {weight}"), format!("= {weight}")]);
            parts.push(match this.random.u32(..6) {
                0 => format!("if {} {{ {} {change} }}", this.condition(0), sums.uniform),
                1 => format!("self.note({weight})"),
                _ => format!("{} {change}", sums.uniform),
            });
            if this.one_in(3) {
                let condition = if this.random.bool() { this.mixed(&format!("{name} > 1")) } else { this.condition(0) };
                parts.extend(this.jump().map(|jump| format!("if {condition} {{ {jump} }}")));
            }
            if this.can_loop() && this.one_in(3) {
                parts.push(this.block(nesting + 1, false));
            }
            this.random.shuffle(&mut parts);
            format!("for {name} in {bounds} {{\nlet {weight}: F32 = {own};\n{};\n}}", parts.join(";\n"))
        })
    }

    /// An `F32` made of counters and uniforms.
    fn weight(&mut self, counters: &[Counter], sums: &Sums) -> String {
        let (Counter { name, scalar }, other) = (counters[counters.len() - 1].clone(), self.pick(counters).name);
        let uniform = self.within(|context| context.is_uniform = true, |this| this.leaf(&Ty::F32));
        let product = format!("({name} as F32 * {other} as F32)");
        match self.random.u32(..12) {
            0 => format!("{}({product} * -0.1 + {uniform})", self.pick(&["exp", "cos", "exp2"])),
            1 => format!("{uniform} / (1.5 + {product})"),
            2 => format!("sqrt(abs({product})) * {}", sums.uniform),
            3 => format!("SINGLES[({name} as I32 + {other} as I32 + 11) & 31]"),
            4 => format!("list[{name} & 3].x as F32 + {other} as F32"),
            // These would fault if they were worked out for a round that does not ask for them.
            5 => format!("if {name} != 1 {{ (60 / ({name} - 1)) as F32 }} else {{ {uniform} }}"),
            6 => format!("if {name} >= 0 && {name} < 3 {{ [0.3, {uniform}, 1.7][{name}] }} else {{ {other} as F32 }}"),
            7 if self.features.faults => format!("(60 / ({name} - 3)) as F32"),
            8 => {
                self.within(|context| context.is_uniform = true, |this| this.expression(&Ty::F32, 2) + " + " + &product)
            }
            _ => self.chain(name, scalar, 3, Scalar::F32),
        }
    }

    /// Adds something that differs among lanes, and depends on `weight`, to the varying sum.
    fn tap(&mut self, counters: &[Counter], weight: &str, sums: &Sums) -> String {
        let condition = self.one_in(4).then(|| self.comparison(0));
        let (across, down) = (&counters[counters.len() - 1].name, &counters[0].name);
        let shift =
            self.pick(&[format!("vec2({across}, {down})"), format!("vec2({across}, 0) * 1.4"), weight.to_owned()]);
        let is_divergent = condition.is_some();
        let sample = self.within(|context| context.is_divergent |= is_divergent, |this| this.sample(&shift));
        let value = sample.unwrap_or_else(|| format!("({} + x as F32)", self.leaf(&Ty::F32)));
        let word = match self.random.u32(..4) {
            0 => self.chain(format!("({value} * {weight})"), Scalar::F32, 2, Scalar::U32),
            1 => format!("float_bits_to_uint({value} * {} + {weight})", sums.uniform),
            _ => format!("float_bits_to_uint({value}) + float_bits_to_uint({weight})"),
        };
        let text = format!("{0} = {0} * 33 + {word}", sums.varying);
        condition.map_or(text.clone(), |condition| format!("if {condition} {{\n{text};\n}}"))
    }

    /// `uniform` and a term that differs among lanes, in either order.
    fn mixed(&mut self, uniform: &str) -> String {
        self.constructs.insert(Construct::MixedLoopCondition);
        let mut terms = [format!("({uniform})"), self.comparison(0)];
        self.random.shuffle(&mut terms);
        terms.join(self.pick(&[" && ", " || "]))
    }

    /// A loop that each lane leaves when its own number has grown enough, or a count that they share has. The count
    /// outlives it.
    pub fn search(&mut self, nesting: u32) -> String {
        self.statements_left = self.statements_left.saturating_sub(1);
        self.constructs.insert(Construct::MixedLoopCondition);
        let start = format!("{} as F32 * 0.3", self.small());
        let (count, number) = (self.declare(&Ty::U32, false, true), self.declare(&Ty::F32, true, false));
        let most = self.pick(&["0", "1", "3", "5", "5", "reach as U32 * 2", "reach as U32 + 2"]);
        let (within, beyond) = (format!("{count} < {most}"), format!("{count} >= {most}"));
        let switch = self.within(|context| context.is_uniform = true, |this| this.comparison(0));
        let own = match self.random.u32(..4) {
            0 => self.comparison(0),
            _ => format!("({number} < {})", self.pick(&["0.5", "1.0", "2.5", "4.0"])),
        };
        let goes_on = self.pick(&[
            format!("{within} && {own}"),
            format!("{own} && {within}"),
            format!("({within}) & {own}"),
            format!("!({beyond} || !{own})"),
            format!("{within} && ({switch} || {own})"),
            format!("{own} && {switch} && {within}"),
            format!("{count} < 2 || {own} && {within}"),
            format!("({own} || {count} < 1) && {within}"),
        ]);
        let stops = self.pick(&[format!("{beyond} || !{own}"), format!("!{own} || {beyond}"), format!("!({goes_on})")]);
        self.within(entering(5), |this| {
            this.diverge_unless(false);
            let growth = this.sample(&number).unwrap_or_else(|| format!("{count} as F32 * 0.1"));
            let (tick, grow) = (format!("{count} += 1;\n"), format!("{number} = {number} * 1.3 + {growth};\n"));
            // A `continue` must not skip the count.
            let ticks_first = this.random.bool();
            this.context.can_break = ticks_first;
            let rest = if this.one_in(2) { this.block(nesting + 1, false) + ";\n" } else { String::new() };
            let (exit, head) = (format!("if {stops} {{ break }};\n"), format!("while {goes_on}"));
            let (head, body) = match (this.random.u32(..4), ticks_first) {
                (0, true) => ("loop", [tick, grow, exit, rest].concat()),
                (0, false) => ("loop", [exit, grow, rest, tick].concat()),
                (1, false) => ("loop", [grow, rest, tick, exit].concat()),
                (_, true) => (&*head, [tick, grow, rest].concat()),
                (_, false) => (&*head, [rest, grow, tick].concat()),
            };
            format!("var {count}: U32 = 0;\nvar {number}: F32 = {start};\n{head} {{\n{body}}}")
        })
    }
}
