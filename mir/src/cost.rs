//! Prices the work in loops, so that the budget bounds time whatever a loop's body holds.
//!
//! Prices depend on the MIR alone, so they are the same on every machine and at every level of optimisation. Work is
//! counted in points. A point is about half a nanosecond for a vector of 64 invocations in the worst case: when each
//! operation waits for the last, and every lane has an address of its own.

use crate::arena::Arena;
use crate::{
    BinaryOp, Block, Body, Expression, FunctionId, Linkage, Math, Module, Operand, Routine, Scalar, Statement, Storage,
    TextureOp, UnaryOp, Value,
};

/// The points in one unit of the budget: 16 simple operations.
const UNIT: u64 = 32;
/// Work up to this much is charged whether or not it runs. More is charged as it runs, which takes a few instructions.
const SLACK: u64 = 4 * UNIT;

/// The lanes of a vector may each take another branch, and then the vector takes the time of all. So an iteration costs
/// at least its branches together, divided by this.
const DIVERGENCE: u64 = 4;

const MOVE: u64 = 1;
const SIMPLE: u64 = 2;
const SEQUENTIAL_ACCESS: u64 = 8;
const GATHER: u64 = 96;
const SCATTER: u64 = 160;
const HALF_CONVERSIONS: u64 = 16;
const HOST_CALL: u64 = 2048;

/// The lanes of a vector may each enter an inner loop in another iteration of an endless one, and then the vector takes the
/// time of all. So work in such a loop costs this many times its price.
const INNER_LOOP: u64 = 20;

/// How the invocations of a module are run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Execution {
    /// One at a time, as a test is.
    Scalar,
    /// In the lanes of a vector, which wait for each other.
    Vector,
}

/// The loops around some code, in its function and in its callers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Nesting {
    /// All of them must end.
    Finite,
    /// Only the innermost may be endless.
    Endless,
    /// One lies within another that may be endless.
    Inner,
}

impl Nesting {
    /// The nesting of the blocks within a statement.
    fn within(self, statement: &Statement) -> Self {
        match statement {
            Statement::Loop { budget: Some(_), .. } if self != Self::Finite => Self::Inner,
            Statement::Loop { budget: Some(budget), .. } if budget.may_be_endless => Self::Endless,
            _ => self,
        }
    }

    /// Propagates the nesting of each call in a block to its callee.
    fn spread(self, block: &Block, functions: &mut Arena<FunctionId, Self>) {
        for statement in block {
            if let Statement::Call { callee, .. } = *statement {
                functions[callee] = functions[callee].max(self);
            }
            statement.blocks().for_each(|block| self.within(statement).spread(block, functions));
        }
    }
}

impl Module {
    /// Sets each loop's [`cost`](crate::LoopBudget::cost), and adds a [`Statement::Charge`] for work that only some
    /// iterations do. A front end calls this once on a module that will run with a budget.
    pub fn price_loops(&mut self, execution: Execution) {
        let mut calls: Arena<FunctionId, Price> = self.functions.map(|function| {
            Price::of(match function.linkage {
                Linkage::Import { .. } => HOST_CALL,
                Linkage::Library(routine) => routine_points(routine),
                _ => 0,
            })
        });
        // A caller pays for its callees, unless the module recurses: then each function pays as it starts.
        let order = self.callees_first();
        let recurses = order.is_err();
        let order = order.unwrap_or_else(|_| self.functions.handles().collect());
        let mut nestings = self.functions.map(|_| Nesting::Finite);
        for &id in order.iter().rev() {
            if let Some(body) = &self.functions[id].body {
                nestings[id].spread(&body.block, &mut nestings);
            }
        }
        for id in order {
            let function = &mut self.functions[id];
            let is_priced = !function.linkage.is_library();
            let Some(body) = function.body.as_mut().filter(|_| is_priced) else { continue };
            let mut block = std::mem::take(&mut body.block);
            let mut pricer =
                Pricer { body, calls: &calls, execution, nesting: nestings[id], in_copy: false, counter: None };
            let price = pricer.block(&mut block).plus(Price::of(call_points(body)));
            if recurses {
                block.insert(0, Statement::Charge(units(price.points)));
            } else {
                calls[id] = Price { points: price.points, all_paths: price.all_paths, ..Price::default() };
            }
            body.block = block;
        }
    }
}

fn units(points: u64) -> u32 {
    points.div_ceil(UNIT).clamp(1, i32::MAX as u64) as u32
}

/// What a call costs beyond its statements: making the frame, and copying arrays in and out.
fn call_points(body: &Body) -> u64 {
    let copied =
        body.array_parameters.iter().chain(&body.array_results).map(|&array| u64::from(body.arrays[array].len));
    (body.values.len() + body.locals.len()) as u64 / 32 + copied.sum::<u64>() * SEQUENTIAL_ACCESS
}

/// Each price covers the routine's slowest path, such as a huge angle or an anisotropic filter.
fn routine_points(routine: Routine) -> u64 {
    match routine {
        Routine::Math(Math::Sin | Math::Cos | Math::Tan | Math::Pow) => 256,
        Routine::Math(Math::Remainder) => 512,
        Routine::Math(Math::Remainder64) => 2048,
        Routine::Math(_) => 96,
        Routine::Texture(TextureOp::Size | TextureOp::Address | TextureOp::QueryLod) => GATHER,
        Routine::Texture(TextureOp::Fetch | TextureOp::Load) => 256,
        Routine::Texture(TextureOp::SampleGrad | TextureOp::SampleCompareGrad) => 4096,
        Routine::Texture(..) => 768,
    }
}

/// The cost of a statement or block that the enclosing code is charged for, and the jumps that leave it.
#[derive(Clone, Copy, Default)]
struct Price {
    points: u64,
    /// The cost of running every branch in it once.
    all_paths: u64,
    breaks: u32,
    continues: bool,
    returns: bool,
    /// The most constructs that it leaves beyond the innermost.
    outer_levels: u32,
}

impl Price {
    fn of(points: u64) -> Self {
        Self { points, all_paths: points, ..Self::default() }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            points: self.points.saturating_add(other.points),
            all_paths: self.all_paths.saturating_add(other.all_paths),
            breaks: self.breaks + other.breaks,
            continues: self.continues || other.continues,
            returns: self.returns || other.returns,
            outer_levels: self.outer_levels.max(other.outer_levels),
        }
    }

    /// The price of a loop or switch whose blocks have this price.
    fn outside_construct(self) -> Self {
        Self { breaks: self.outer_levels.min(1), outer_levels: self.outer_levels.saturating_sub(1), ..self }
    }
}

struct Pricer<'a> {
    body: &'a Body,
    calls: &'a Arena<FunctionId, Price>,
    execution: Execution,
    nesting: Nesting,
    /// Whether the front end generated the innermost loop, such as the copy of an array.
    in_copy: bool,
    /// The counter of such a loop, which is the same in every lane.
    counter: Option<Value>,
}

impl Pricer<'_> {
    /// What work costs in the block that is being priced.
    fn units(&self, points: u64) -> u32 {
        let is_inner = self.execution == Execution::Vector && self.nesting == Nesting::Inner;
        units(points.saturating_mul(if is_inner { INNER_LOOP } else { 1 }))
    }

    fn block(&mut self, block: &mut Block) -> Price {
        let prices: Vec<_> = block.iter_mut().map(|statement| self.statement(statement)).collect();
        let (mut rest, mut reversed) = (Price::default(), Block::with_capacity(block.len()));
        for (statement, price) in block.drain(..).zip(prices).rev() {
            if (price.continues || price.returns) && rest.points > SLACK {
                reversed.push(Statement::Charge(self.units(std::mem::take(&mut rest.points))));
            }
            reversed.push(statement);
            rest = rest.plus(price);
        }
        block.extend(reversed.into_iter().rev());
        rest
    }

    /// The price of one of several blocks, of which `paid` points are charged whether or not it runs.
    fn optional(&self, block: &mut Block, price: Price, paid: u64) -> Price {
        if price.points <= paid.saturating_add(SLACK) {
            return price;
        }
        block.insert(0, Statement::Charge(self.units(price.points - paid)));
        Price { points: paid, ..price }
    }

    fn statement(&mut self, statement: &mut Statement) -> Price {
        let nesting = self.nesting.within(statement);
        Price::of(match statement {
            Statement::If { then, otherwise, .. } => {
                let (first, second) = (self.block(then), self.block(otherwise));
                let paid = first.points.min(second.points);
                let (first, second) = (self.optional(then, first, paid), self.optional(otherwise, second, paid));
                return Price { points: SIMPLE.saturating_add(first.points.max(second.points)), ..first.plus(second) };
            }
            Statement::Switch { cases, .. } => {
                let total = cases.iter_mut().fold(Price::default(), |total, case| {
                    let price = self.block(&mut case.body);
                    let tests = Price::of(SIMPLE * (1 + case.values.len() as u64));
                    total.plus(tests).plus(self.optional(&mut case.body, price, 0))
                });
                return total.outside_construct();
            }
            Statement::Loop { body, step, bound, budget } => {
                let outside = (std::mem::replace(&mut self.in_copy, budget.is_none()), self.counter.take());
                let outer_nesting = std::mem::replace(&mut self.nesting, nesting);
                let mut price = self.block(body).plus(self.block(step));
                price.points = price.points.max(price.all_paths / DIVERGENCE);
                (self.in_copy, self.counter) = outside;
                let mut points = SIMPLE;
                match budget {
                    None => points = price.points.saturating_mul(bound.unwrap_or(1).into()),
                    // A bounded loop pays for all its iterations as it starts. One `Break` is its own test.
                    Some(_) if bound.is_some() && (price.breaks > 1 || price.returns) && price.points > SLACK => {
                        body.insert(0, Statement::Charge(self.units(price.points - UNIT)));
                    }
                    Some(budget) => budget.cost = self.units(price.points),
                }
                self.nesting = outer_nesting;
                return Price { points, all_paths: points, continues: false, ..price.outside_construct() };
            }
            Statement::Break => return Price { breaks: 1, ..Price::of(MOVE) },
            Statement::BreakOuter(levels) => return Price { breaks: 1, outer_levels: *levels, ..Price::of(MOVE) },
            Statement::Continue => return Price { continues: true, ..Price::of(MOVE) },
            Statement::Return(results) => return Price { returns: true, ..Price::of(MOVE + results.len() as u64 / 4) },
            Statement::Let(value, expression) => {
                if self.in_copy && matches!(expression, Expression::Load(_)) {
                    self.counter.get_or_insert(*value);
                }
                self.expression(*expression, self.body.values[*value])
            }
            Statement::Call { callee, arguments, .. } => {
                return self.calls[*callee].plus(Price::of(SIMPLE + arguments.len() as u64 / 4));
            }
            Statement::Store(..) | Statement::SetGlobal(..) | Statement::Charge(_) => MOVE,
            Statement::StoreElement { index, .. } => self.access(*index, SCATTER),
            Statement::Load(_, address) => self.access(address.offset, GATHER),
            Statement::Write(..) => SCATTER,
            Statement::Atomic { address, .. } if address.storage == Storage::Workgroup => 2 * SCATTER,
            Statement::Atomic { .. } => 1024,
            Statement::Barrier => 2 * UNIT,
            Statement::Check(..) | Statement::Discard => SIMPLE,
            // Only the first lines reach the host. The rest are counted and dropped.
            Statement::Print(_, arguments) => 16 + arguments.len() as u64,
        })
    }

    fn access(&self, index: Operand, divergent: u64) -> u64 {
        match index {
            Operand::Constant(_) => SIMPLE,
            Operand::Value(value) if Some(value) == self.counter => SEQUENTIAL_ACCESS,
            Operand::Value(_) => divergent,
        }
    }

    fn expression(&self, expression: Expression, ty: Scalar) -> u64 {
        let is_wide = |ty: Scalar| ty.bits() == 64;
        let points = match expression {
            Expression::Load(_) | Expression::Global(_) | Expression::Bitcast(..) => return MOVE,
            Expression::Element(_, index) | Expression::Read(_, index) => return self.access(index, GATHER),
            Expression::Column { .. } | Expression::Unary(UnaryOp::DecodeSrgbHalves, _) => return GATHER,
            Expression::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, divisor) if ty.is_integer() => {
                // No vector instruction divides integers, and 64-bit ones are divided a lane at a time.
                let points = if is_wide(ty) { 256 } else { 16 };
                if matches!(divisor, Operand::Constant(_)) { points / 2 } else { points * 2 }
            }
            Expression::Binary(BinaryOp::Divide, ..) | Expression::Unary(UnaryOp::Sqrt, _) => 12,
            Expression::Unary(UnaryOp::CountOnes | UnaryOp::LeadingZeros, _) => 16,
            Expression::Unary(UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc | UnaryOp::RoundEven, _) => 4,
            Expression::Convert(Operand::Value(from), _) => match self.body.values[from] {
                from if from.is_float() == ty.is_float() => SIMPLE,
                from if is_wide(if from.is_float() { ty } else { from }) => 32,
                _ => 4,
            },
            _ => SIMPLE,
        };
        match ty {
            Scalar::F16 => points + HALF_CONVERSIONS,
            _ if is_wide(ty) => 2 * points,
            _ => points,
        }
    }
}
