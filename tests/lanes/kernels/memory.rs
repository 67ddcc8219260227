//! A random kernel's accesses to memory. None of them races, so they have one right result.
//!
//! | Buffer | Use |
//! |---|---|
//! | 0 to 2 | Only read. The second is shorter than a word, and the third is empty |
//! | 3 | Counters that many invocations change |
//! | 4 | The hash of each invocation |
//! | 5 on | Columns: an element for each invocation, but for those that fall off either end |

use super::generator::{Context, Generator, number};
use super::run::BASE;
use qlpipe_mir::*;

const COUNTERS: u32 = 3;
const RESULTS: u32 = 4;
const TYPES: [Scalar; 8] = {
    use Scalar::*;
    [U32, F32, U32, I8, U16, I64, F64, F16]
};
const ATOMIC_TYPES: [Scalar; 4] = [Scalar::U32, Scalar::I32, Scalar::U64, Scalar::I64];
/// Those that give the same total in any order come first.
const OPS: [AtomicOp<()>; 9] = {
    use AtomicOp::*;
    [Add, Subtract, Min, Max, And, Or, Xor, Exchange, CompareExchange(())]
};
/// The bytes of counters that one atomic in the code has to itself.
const COUNTER_BYTES: u32 = 32;

/// The memory that has been handed out.
#[derive(Default)]
pub struct Columns {
    /// The size of each buffer from the sixth on.
    sizes: Vec<u32>,
    counters: u32,
    workgroup_bytes: u32,
}

impl Generator {
    fn invocations(&self) -> u32 {
        self.size.iter().product()
    }

    fn total(&self) -> u32 {
        self.invocations() * self.workgroups.iter().product::<u32>()
    }

    pub fn buffers(&mut self) -> Vec<Vec<u8>> {
        // Half of the last counter is missing.
        let counters = (self.columns.counters * COUNTER_BYTES).saturating_sub(COUNTER_BYTES / 2);
        let sizes = [1021, 3, 0, counters, 4 * self.total()].into_iter().chain(self.columns.sizes.clone());
        sizes.map(|size| (0..size).map(|_| self.random.u8(..)).collect()).collect()
    }

    pub fn workgroup_bytes(&self) -> u32 {
        self.columns.workgroup_bytes.saturating_sub(5)
    }

    /// A number below [`total`](Self::total) that no other invocation has: in reading order over the whole grid.
    fn global_index(&mut self) -> Operand {
        [2, 1, 0].into_iter().fold(number(0), |index, axis: usize| {
            let id = self.input(ComputeInput::GlobalId(axis as u8));
            let from_base = self.binary(BinaryOp::Subtract, id, number(BASE[axis] * self.size[axis]));
            self.scaled(index, self.size[axis] * self.workgroups[axis], from_base)
        })
    }

    pub fn store_result(&mut self, hash: Operand) {
        let index = self.global_index();
        let offset = self.scaled(index, 4, number(0));
        self.push(Statement::Write(Address { storage: Storage::Buffer(number(RESULTS)), offset }, hash));
    }

    /// The invocation's element of a new column: consecutive, spread out or reversed, in one buffer or in either of two.
    fn own_element(&mut self, ty: Scalar) -> Address {
        self.own_bytes(ty.bytes())
    }

    fn own_bytes(&mut self, bytes: u32) -> Address {
        let (index, total) = (self.global_index(), self.total());
        let (step, start) = match self.random.u32(..6) {
            0 => (2 * bytes, 0),
            1 => (bytes.wrapping_neg(), total * bytes),
            2 => (bytes, (3 * bytes).wrapping_neg()),
            _ => (bytes, self.random.u32(..2)),
        };
        let (first, count) = (RESULTS + 1 + self.columns.sizes.len() as u32, 1 + u32::from(self.random.u32(..6) == 0));
        self.columns.sizes.extend((0..count).map(|_| total * bytes - self.random.u32(..=2 * bytes)));
        let which = if count == 1 { number(0) } else { self.below(count) };
        let storage = Storage::Buffer(self.binary(BinaryOp::Add, which, number(first)));
        Address { storage, offset: self.scaled(index, step, number(start)) }
    }

    fn claim_workgroup_memory(&mut self, bytes: u32) -> u32 {
        self.columns.workgroup_bytes += bytes.next_multiple_of(8);
        self.columns.workgroup_bytes - bytes.next_multiple_of(8)
    }

    /// A value with any bits of its type.
    fn any_of(&mut self, ty: Scalar) -> Operand {
        let (word, wide) = (self.any(), Scalar::U64);
        let word = self.compute(wide, Expression::Convert(word, wide));
        let factor = Operand::Constant(self.random.choice([1, 0x9e37_79b9_7f4a_7c15, u64::MAX]).unwrap().into());
        let bits = self.compute(wide, Expression::Binary(BinaryOp::Multiply, word, factor));
        let bits = self.compute(ty.unsigned(), Expression::Convert(bits, ty.unsigned()));
        self.compute(ty, Expression::Bitcast(bits, ty))
    }

    fn note_bits(&mut self, value: Operand, ty: Scalar) {
        let bits = self.compute(ty.unsigned(), Expression::Bitcast(value, ty.unsigned()));
        let bits = self.compute(Scalar::U64, Expression::Convert(bits, Scalar::U64));
        let high =
            self.compute(Scalar::U64, Expression::Binary(BinaryOp::ShiftRight, bits, Operand::Constant(32u64.into())));
        let [low, high] = [bits, high].map(|half| self.compute(Scalar::U32, Expression::Convert(half, Scalar::U32)));
        let word = self.scaled(high, 31, low);
        self.note(word);
    }

    fn load(&mut self, address: Address, ty: Scalar) {
        let value = self.define(ty, |value| Statement::Load(value, address));
        self.note_bits(value, ty);
    }

    fn atomic(&mut self, op: AtomicOp<()>, address: Address, ty: Scalar) -> Operand {
        let value = self.any_of(ty);
        let op = op
            .map(|()| if self.random.bool() { Operand::Constant(Literal::from_bits(ty, 0)) } else { self.any_of(ty) });
        self.define(ty, |result| Statement::Atomic { result, op, address, value })
    }

    /// Arithmetic on `F16`s, whose result is seen through memory so that a NaN is canonical.
    fn half_arithmetic(&mut self) {
        use {BinaryOp::*, UnaryOp::*};
        let (half, other) =
            (Scalar::F16, self.random.choice([Scalar::F32, Scalar::F64, Scalar::I16, Scalar::U32]).unwrap());
        let (a, b, source) = (self.any_of(half), self.any_of(half), self.any_of(other));
        let converted = self.compute(half, Expression::Convert(source, half));
        let op = self.random.choice([Add, Subtract, Multiply, Divide, Min, Max]).unwrap();
        let combined = self.compute(half, Expression::Binary(op, a, b));
        let op = self.random.choice([Negate, Abs, Sqrt, Floor, RoundEven]).unwrap();
        let changed = self.compute(half, Expression::Unary(op, combined));
        let is_less = self.compute(Scalar::Bool, Expression::Compare(Comparison::Less, a, b));
        let chosen = self.compute(half, Expression::Select(is_less, converted, changed));
        let back = self.compute(other, Expression::Convert(combined, other));
        for (value, ty) in [(chosen, half), (back, other)] {
            let address = self.own_element(ty);
            self.push(Statement::Write(address, value));
        }
    }

    /// Reads and writes adjacent words, as the components of a vector are.
    fn row(&mut self) {
        let types: Vec<_> =
            (0..self.random.u32(2..6)).map(|_| self.random.choice([Scalar::U32, Scalar::F32]).unwrap()).collect();
        let (own, index, step) = (self.own_bytes(4 * types.len() as u32), self.any(), self.random.u32(..5) * 4);
        let shared = Address { storage: Storage::Buffer(number(0)), offset: self.scaled(index, step, number(0)) };
        let word = |this: &mut Self, row: Address, position: u32| Address {
            offset: this.binary(BinaryOp::Add, row.offset, number(4 * position)),
            ..row
        };
        for row in [shared, own] {
            for (position, &ty) in (0..).zip(&types) {
                let address = word(self, row, position);
                self.load(address, ty);
            }
        }
        for (position, &ty) in (0..).zip(&types) {
            let (address, value) = (word(self, own, position), self.any_of(ty));
            self.push(Statement::Write(address, value));
        }
    }

    pub fn access(&mut self, context: Context) {
        let (ty, atomic_ty) = (self.random.choice(TYPES).unwrap(), self.random.choice(ATOMIC_TYPES).unwrap());
        let op = self.random.choice(OPS).unwrap();
        match self.random.u32(..13) {
            11 | 12 => self.row(),
            10 => self.half_arithmetic(),
            0..3 => {
                let (index, start) = (self.any(), number(self.random.u32(..40).wrapping_sub(20)));
                let step = self.random.choice([ty.bytes(), ty.bytes(), ty.bytes(), 3]).unwrap();
                let buffer = match self.random.u32(..8) {
                    0 => self.below(3),
                    1 => number(self.random.choice([1, 2, 9999]).unwrap()),
                    _ => number(0),
                };
                let offset = self.scaled(index, step, start);
                self.load(Address { storage: Storage::Buffer(buffer), offset }, ty);
            }
            3 | 4 => {
                let (address, value) = (self.own_element(ty), self.any_of(ty));
                self.load(address, ty);
                self.push(Statement::Write(address, value));
                self.load(address, ty);
            }
            5 => {
                let address = self.own_element(atomic_ty);
                let old = self.atomic(op, address, atomic_ty);
                self.note_bits(old, atomic_ty);
            }
            6 | 7 => self.count(context, op, atomic_ty),
            _ if context.is_uniform => self.exchange(ty),
            _ => {
                let index = self.below(60);
                let size = self.compute(Scalar::U32, Expression::BufferSize(index));
                self.note(size);
            }
        }
    }

    /// Changes a counter that other invocations change too. One thread runs an atomic that each invocation reaches once in
    /// the order of their indices. Any other must be commutative, and its result is ignored.
    fn count(&mut self, context: Context, op: AtomicOp<()>, ty: Scalar) {
        let (storage, start) = if self.random.u32(..3) == 0 {
            (Storage::Workgroup, self.claim_workgroup_memory(COUNTER_BYTES))
        } else {
            self.columns.counters += 1;
            (Storage::Buffer(number(COUNTERS)), (self.columns.counters - 1) * COUNTER_BYTES)
        };
        let within =
            if self.random.bool() { self.below(COUNTER_BYTES) } else { number(self.random.u32(..COUNTER_BYTES)) };
        let address = Address { storage, offset: self.binary(BinaryOp::Add, within, number(start)) };
        let old = self.atomic(if context.runs_once || op.binary().is_some() { op } else { AtomicOp::Add }, address, ty);
        if context.runs_once {
            self.note_bits(old, ty);
        }
    }

    /// Each invocation writes an element of workgroup memory, and after a barrier reads another's.
    fn exchange(&mut self, ty: Scalar) {
        let (count, storage) = (self.invocations(), Storage::Workgroup);
        let start = number(self.claim_workgroup_memory(count * ty.bytes()));
        let (offset, value) = (self.scaled(self.input(ComputeInput::LocalIndex), ty.bytes(), start), self.any_of(ty));
        if self.random.bool() {
            self.push(Statement::Write(Address { storage, offset }, value));
        } else {
            // All agree on one element, and the others stay zero.
            let value = Operand::Constant(Literal::from_bits(ty, self.random.u64(..)));
            self.push(Statement::Write(Address { storage, offset: start }, value));
        }
        self.push(Statement::Barrier);
        let axis = self.random.u8(..3);
        let other = if self.random.bool() { self.below(count) } else { self.input(ComputeInput::LocalId(axis)) };
        let offset = self.scaled(other, ty.bytes(), start);
        self.load(Address { storage, offset }, ty);
        self.push(Statement::Barrier);
    }
}
