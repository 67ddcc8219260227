//! What front ends share to make MIR: a builder, and the formulas of the built-in functions that are not routines.
//!
//! The order of operations in a formula is part of its definition, so every source language gets the same bits.
//!
//! The builder folds operations on constants. That is how a front end learns the length of an array, or that a check
//! must pass.

mod formula;
mod term;
pub mod texture;
pub mod vector;

pub use term::Term;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use crate::{
    Array, ArrayId, BinaryOp, Block, Body, Expression, Literal, Local, Memory, Operand, Scalar, Statement, Value, eval,
};

/// A literal as an operand.
pub fn constant(literal: impl Into<Literal>) -> Operand {
    Operand::Constant(literal.into())
}

/// The constant whose bits are all clear.
pub fn zero(scalar: Scalar) -> Operand {
    constant(Literal::from_bits(scalar, 0))
}

/// The value of an operand that is a constant.
pub fn known(operand: Operand) -> Option<Literal> {
    match operand {
        Operand::Constant(literal) => Some(literal),
        Operand::Value(_) => None,
    }
}

/// The words that hold these literals in a [`Memory`].
pub fn words(literals: &[Literal]) -> impl Iterator<Item = u32> {
    literals.iter().flat_map(|literal| (0..literal.ty().words()).map(|word| (literal.bits() >> (32 * word)) as u32))
}

/// The contents of [`Memory::Constants`], with each table stored once.
#[derive(Default)]
pub struct Pool {
    /// The tables, one after another.
    pub words: Vec<u32>,
    starts: HashMap<Vec<u32>, u32>,
}

/// Appends statements to the body of one function.
///
/// Its methods take `&self`, so that calls can nest as in a formula.
pub struct Builder {
    body: RefCell<Body>,
    /// Runs before the body's own block.
    prologue: RefCell<Block>,
    pool: RefCell<Pool>,
    /// What has been made since [`take_work`](Self::take_work), in statements and words.
    work: Cell<usize>,
}

impl Builder {
    /// An empty function, whose tables go into `pool`.
    pub fn new(pool: Pool) -> Self {
        Self { body: RefCell::default(), prologue: RefCell::default(), pool: pool.into(), work: Cell::new(0) }
    }

    /// The function, and the pool with its tables.
    pub fn finish(self) -> (Body, Pool) {
        let mut body = self.body.into_inner();
        body.block.splice(0..0, self.prologue.into_inner());
        (body, self.pool.into_inner())
    }

    /// Counts work that made no statement, for a front end's limit on its own time.
    pub fn add_work(&self, work: usize) {
        self.work.set(self.work.get() + work);
    }

    /// The statements made and the work added since the last call.
    pub fn take_work(&self) -> usize {
        self.work.take()
    }

    /// The body so far. Its block is the one that is being built.
    pub fn body(&self) -> std::cell::RefMut<'_, Body> {
        self.body.borrow_mut()
    }

    /// Declares a value.
    pub fn value(&self, scalar: Scalar) -> Value {
        self.body().values.push(scalar)
    }

    /// Declares a local.
    pub fn local(&self, scalar: Scalar) -> Local {
        self.body().locals.push(scalar)
    }

    /// Declares an array.
    pub fn array(&self, element: Scalar, len: u32) -> ArrayId {
        self.body().arrays.push(Array { element, len })
    }

    /// Where these literals start in [`Memory::Constants`].
    pub fn table(&self, literals: &[Literal]) -> u32 {
        let Pool { words: all, starts } = &mut *self.pool.borrow_mut();
        *starts.entry(words(literals).collect()).or_insert_with_key(|table| {
            all.extend(table);
            (all.len() - table.len()) as u32
        })
    }

    /// The type of an operand.
    pub fn scalar_of(&self, operand: Operand) -> Scalar {
        match operand {
            Operand::Constant(literal) => literal.ty(),
            Operand::Value(value) => self.body().values[value],
        }
    }

    /// Appends a statement.
    pub fn push(&self, statement: Statement) {
        self.add_work(1);
        self.body().block.push(statement);
    }

    /// Collects what `build` pushes in a block of its own.
    pub fn block<T>(&self, build: impl FnOnce() -> T) -> (Block, T) {
        let outer = std::mem::take(&mut self.body().block);
        let result = build();
        (std::mem::replace(&mut self.body().block, outer), result)
    }

    /// Puts what `build` pushes at the start of the function.
    pub fn in_prologue(&self, build: impl FnOnce()) {
        let (block, ()) = self.block(build);
        self.prologue.borrow_mut().extend(block);
    }

    /// Leaves the innermost loop unless a `Bool` is true.
    pub fn break_unless(&self, condition: Operand) {
        if condition != constant(true) {
            self.push(Statement::If { condition, then: Vec::new(), otherwise: vec![Statement::Break] });
        }
    }

    /// Runs what `build` pushes for each `U32` below `count`.
    pub fn for_each_index(&self, count: u32, mut build: impl FnMut(Operand)) {
        /// Up to this count, unrolled code is no longer than a loop, and has constant indices.
        const UNROLLED: u32 = 8;
        if count <= UNROLLED {
            return (0..count).map(constant).for_each(build);
        }
        let counter = self.local(Scalar::U32);
        self.push(Statement::Store(counter, constant(0_u32)));
        let (body, ()) = self.block(|| {
            let index = self.term(self.compute(Expression::Load(counter)));
            self.break_unless(index.less(index.number(count)).operand);
            build(index.operand);
        });
        let (step, ()) = self.block(|| self.increment(counter));
        self.push(Statement::Loop { body, step, bound: Some(count), budget: None });
    }

    /// Adds 1 to a local.
    pub fn increment(&self, counter: Local) {
        let count = self.term(self.compute(Expression::Load(counter)));
        self.push(Statement::Store(counter, (count + count.number(1)).operand));
    }

    /// The result of any expression but [`Expression::Global`].
    pub fn compute(&self, expression: Expression) -> Operand {
        self.fold(expression).unwrap_or_else(|| {
            let value = self.value(self.result_of(expression));
            self.push(Statement::Let(value, expression));
            Operand::Value(value)
        })
    }

    fn result_of(&self, expression: Expression) -> Scalar {
        match expression {
            Expression::Unary(_, a)
            | Expression::Broadcast(_, a)
            | Expression::Binary(_, a, _)
            | Expression::Select(_, a, _) => self.scalar_of(a),
            Expression::Compare(..) => Scalar::Bool,
            Expression::Convert(_, to) | Expression::Bitcast(_, to) => to,
            Expression::Load(local) => self.body().locals[local],
            Expression::Element(array, _) => self.body().arrays[array].element,
            Expression::Global(_) => panic!("only the module knows the type of a global"),
            Expression::BufferSize(_)
            | Expression::Read(..)
            | Expression::Column { .. }
            | Expression::ResourceState(..)
            | Expression::ResourceDescriptor(..) => Scalar::U32,
            Expression::Derivative(..) => Scalar::F32,
        }
    }

    /// The result of an expression, if that takes no statement. A NaN that it computes is canonical.
    pub fn fold(&self, expression: Expression) -> Option<Operand> {
        Some(match expression {
            Expression::Unary(op, a) => constant(eval::unary(op, known(a)?).canonical()),
            Expression::Binary(op, a, b) => match (known(a), known(b)) {
                (Some(a), Some(b)) => constant(eval::binary(op, a, b).canonical()),
                (Some(a), None) if is_identity(op, a) => b,
                (None, Some(b)) if is_identity(op, b) => a,
                _ => return None,
            },
            Expression::Compare(comparison, a, b) => constant(eval::compare(comparison, known(a)?, known(b)?)),
            Expression::Select(condition, a, b) => [b, a][known(condition)?.bits() as usize],
            Expression::Convert(a, to) | Expression::Bitcast(a, to) if self.scalar_of(a) == to => a,
            Expression::Convert(a, to) => constant(eval::convert(known(a)?, to).canonical()),
            Expression::Bitcast(a, to) => constant(Literal::from_bits(to, known(a)?.bits())),
            Expression::Read(Memory::Constants, at) => {
                constant(*self.pool.borrow().words.get(known(at)?.bits() as usize)?)
            }
            _ => return None,
        })
    }
}

/// Whether a literal on either side of an operation gives the other operand. Address arithmetic is full of these.
fn is_identity(op: BinaryOp, literal: Literal) -> bool {
    match op {
        _ if literal.ty().is_float() => false,
        BinaryOp::Add | BinaryOp::Or => literal.bits() == 0,
        BinaryOp::Multiply => literal.bits() == 1,
        BinaryOp::And => literal == true.into(),
        _ => false,
    }
}
