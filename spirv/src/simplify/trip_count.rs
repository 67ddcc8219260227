//! Finds how often a loop can repeat, by running its counter.
//!
//! A loop with a bound is charged to the budget once and not in each iteration, like a `for` over a constant range in
//! Qlang. Running the counter handles any type, step and comparison alike. A loop that only counts towards a limit is
//! priced like a `for` over any other range, and the rest like a `while`.

use foldhash::HashMap;
use qlpipe_mir::build::{Builder, known};
use qlpipe_mir::{
    BinaryOp, Block, Comparison, Expression, Literal, Local, LoopBudget, Operand, Statement, UnaryOp, Value, statements,
};

/// How many operations lie between a counter and its test or next value, at most.
const MAX_DEPTH: u32 = 6;
/// How many operations are evaluated for one stage. Any later loops get no bound.
const FUEL: u32 = 1 << 20;

/// What is known of how often a loop repeats.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trips {
    /// The most times that its body runs to its end.
    AtMost(u32),
    /// Each iteration takes an integer a step towards a limit at which the loop ends.
    Counted,
    Unknown,
}

/// A local that each iteration sets once.
#[derive(Clone, Copy)]
struct Counter {
    local: Local,
    next: Operand,
}

/// How a [`Counter`] changes in an iteration.
#[derive(Clone, Copy)]
struct Step {
    is_upward: bool,
    /// Whether it changes by one, and so cannot pass a value without meeting it.
    is_unit: bool,
}

pub(super) struct TripCounter<'a> {
    code: &'a Builder,
    /// The expressions that run in every iteration of the loop at hand.
    definitions: HashMap<Value, Expression>,
    has_read_counter: bool,
    fuel: u32,
}

impl<'a> TripCounter<'a> {
    pub fn new(code: &'a Builder) -> Self {
        Self { code, definitions: HashMap::default(), has_read_counter: false, fuel: FUEL }
    }

    /// `initial` has the constants that locals hold before the loop.
    pub fn count(&mut self, body: &Block, initial: &HashMap<Local, Literal>) -> Trips {
        let leaves = |block: &Block| matches!(block.last(), Some(Statement::Break | Statement::BreakOuter(_)));
        if leaves(body) {
            return Trips::AtMost(0);
        }
        let mut stores = HashMap::<Local, u32>::default();
        for statement in statements(body) {
            if let Statement::Store(local, _) = statement {
                *stores.entry(*local).or_default() += 1;
            }
        }
        let (mut exits, mut counters) = (Vec::new(), Vec::new());
        self.definitions = HashMap::default();
        for statement in body {
            match statement {
                Statement::Let(value, expression) => _ = self.definitions.insert(*value, *expression),
                Statement::If { condition, then, .. } if leaves(then) => exits.push((*condition, true)),
                Statement::If { condition, otherwise, .. } if leaves(otherwise) => exits.push((*condition, false)),
                Statement::Store(local, next) if stores[local] == 1 => {
                    counters.push(Counter { local: *local, next: *next });
                }
                _ => {}
            }
        }
        if let Some(bound) = counters.iter().find_map(|&it| self.run(it, *initial.get(&it.local)?, &exits)) {
            return Trips::AtMost(bound);
        }
        let is_counted = |counter: Counter| {
            let Some(step) = self.step(counter) else { return false };
            exits.iter().any(|&exit| self.limits(exit, counter, step, 0))
        };
        // Every counter is tried against every exit.
        let Some(fuel) = self.fuel.checked_sub((counters.len() as u32).saturating_mul(exits.len() as u32)) else {
            return Trips::Unknown;
        };
        let trips = if counters.into_iter().any(is_counted) { Trips::Counted } else { Trips::Unknown };
        self.fuel = fuel;
        trips
    }

    /// The expression that gives an operand in every iteration, looking through casts of integers.
    fn definition(&self, operand: Operand) -> Option<Expression> {
        let of =
            |operand| if let Operand::Value(value) = operand { self.definitions.get(&value).copied() } else { None };
        let cast_from = |expression: &Expression| match *expression {
            Expression::Bitcast(a, _) | Expression::Convert(a, _) if self.code.scalar_of(a).is_integer() => of(a),
            _ => None,
        };
        std::iter::successors(of(operand), cast_from).take(MAX_DEPTH as usize).last()
    }

    /// How a counter moves, if it is an integer that is added to, scaled or shifted.
    fn step(&self, Counter { local, next }: Counter) -> Option<Step> {
        use BinaryOp::{Add, Divide, Multiply, ShiftLeft, ShiftRight, Subtract};
        let is_counter = |operand| self.definition(operand) == Some(Expression::Load(local));
        let (op, amount) = match self.definition(next)? {
            Expression::Binary(op, a, amount) if is_counter(a) => (op, amount),
            Expression::Binary(op @ (Add | Multiply), amount, a) if is_counter(a) => (op, amount),
            _ => return None,
        };
        let ty = Some(self.code.scalar_of(amount)).filter(|ty| ty.is_integer())?;
        let unused_bits = u64::BITS - ty.bits();
        let constant = known(amount).map(|amount| (amount.bits() << unused_bits).cast_signed() >> unused_bits);
        let is_upward = match (op, constant) {
            (Add | Subtract, None) => op == Add,
            (Add | Subtract, Some(amount)) if amount != 0 => (op == Add) == (amount > 0),
            (Multiply | Divide, Some(2..)) | (ShiftLeft | ShiftRight, Some(1..)) => matches!(op, Multiply | ShiftLeft),
            _ => return None,
        };
        Some(Step { is_upward, is_unit: matches!((op, constant), (Add | Subtract, Some(1 | -1))) })
    }

    /// Whether an exit is taken once the counter has gone far enough in its direction.
    fn limits(&self, (condition, leaves): (Operand, bool), counter: Counter, step: Step, depth: u32) -> bool {
        use Comparison::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
        let is_counter = |operand| {
            [Some(Expression::Load(counter.local)), self.definition(counter.next)].contains(&self.definition(operand))
        };
        let limits = |part, leaves| depth < MAX_DEPTH && self.limits((part, leaves), counter, step, depth + 1);
        match self.definition(condition) {
            Some(Expression::Unary(UnaryOp::Not, opposite)) => limits(opposite, !leaves),
            Some(Expression::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b)) if leaves == (op == BinaryOp::Or) => {
                limits(a, leaves) || limits(b, leaves)
            }
            Some(Expression::Compare(relation @ (Less | LessEqual | Greater | GreaterEqual), a, b)) => {
                let goes_on_below = matches!(relation, Less | LessEqual) != leaves;
                let goes_on_at_limit = matches!(relation, LessEqual | GreaterEqual) != leaves;
                // An unsigned `i >= 0` never fails.
                let may_wrap = !step.is_upward && goes_on_at_limit && !self.code.scalar_of(a).is_signed();
                !may_wrap && is_counter(if goes_on_below == step.is_upward { a } else { b })
            }
            Some(Expression::Compare(relation @ (Equal | NotEqual), a, b)) => {
                step.is_unit && (relation == Equal) == leaves && (is_counter(a) || is_counter(b))
            }
            _ => false,
        }
    }

    /// Each exit is a condition, and the value of it that leaves the loop.
    fn run(&mut self, Counter { local, next }: Counter, mut count: Literal, exits: &[(Operand, bool)]) -> Option<u32> {
        let mut tests = Vec::new();
        for &exit in exits {
            self.fuel = self.fuel.checked_sub(1)?;
            self.has_read_counter = false;
            self.evaluate(exit.0, (local, count), 0);
            tests.extend(self.has_read_counter.then_some(exit));
        }
        for trips in (0..=LoopBudget::MAX_BOUND).take_while(|_| !tests.is_empty()) {
            if tests.iter().any(|&(test, leaves)| self.evaluate(test, (local, count), 0) == Some(leaves.into())) {
                return Some(trips);
            }
            count = self.evaluate(next, (local, count), 0)?;
        }
        None
    }

    fn evaluate(&mut self, operand: Operand, counter: (Local, Literal), depth: u32) -> Option<Literal> {
        let Operand::Value(value) = operand else { return known(operand) };
        self.fuel = self.fuel.checked_sub(1)?;
        let mut expression = *self.definitions.get(&value).filter(|_| depth <= MAX_DEPTH)?;
        if expression == Expression::Load(counter.0) {
            self.has_read_counter = true;
            return Some(counter.1);
        }
        expression.for_each_operand(|operand| {
            *operand = self.evaluate(*operand, counter, depth + 1).map_or(*operand, Operand::Constant);
        });
        if let Expression::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) = expression {
            let decisive = Literal::from(op == BinaryOp::Or);
            if [a, b].contains(&Operand::Constant(decisive)) {
                return Some(decisive);
            }
        }
        known(self.code.fold(expression)?)
    }
}
