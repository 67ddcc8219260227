//! Finds how often a loop can repeat, by running its counter.
//!
//! A loop with a bound is charged to the budget once and not in each iteration, like a `for` over a constant range in
//! Qlang. Running the counter handles any type, step and comparison alike.

use foldhash::HashMap;
use qlpipe_mir::build::{Builder, known};
use qlpipe_mir::{BinaryOp, Block, Expression, Literal, Local, LoopBudget, Operand, Statement, Value, statements};

/// How many operations lie between a counter and its test or next value, at most.
const MAX_DEPTH: u32 = 6;
/// How many operations are evaluated for one stage. Any later loops get no bound.
const FUEL: u32 = 1 << 20;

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

    /// The most times that a loop's body runs to its end, given the constants that locals hold before the loop.
    pub fn count(&mut self, body: &Block, initial: &HashMap<Local, Literal>) -> Option<u32> {
        let leaves = |block: &Block| matches!(block.last(), Some(Statement::Break | Statement::BreakOuter(_)));
        if leaves(body) {
            return Some(0);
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
                    counters.extend(initial.get(local).map(|&first| (*local, first, *next)));
                }
                _ => {}
            }
        }
        counters.into_iter().find_map(|(local, first, next)| self.run(local, first, next, &exits))
    }

    /// Each exit is a condition, and the value of it that leaves the loop.
    fn run(&mut self, local: Local, mut count: Literal, next: Operand, exits: &[(Operand, bool)]) -> Option<u32> {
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
