//! Loads and stores, a scalar at a time.

use std::rc::Rc;

use qlpipe_mir::build::{Term, constant, known};
use qlpipe_mir::{Address, Expression, Memory, Operand, Scalar, Statement};

use super::Lowerer;
use super::pointer::{ByteMemory, Bytes, Cell, Choice, Leaves, Place, Pointer};
use super::types::Kind;
use super::value::pick;
use crate::error::{Result, invalid, type_mismatch};
use crate::simplify::MAX_SPLIT_LEN;

impl<'a> Lowerer<'a> {
    pub(super) fn load(&mut self, pointer: &Pointer<'a>) -> Result<Vec<Term<'a>>> {
        pointer.ty.check_data()?;
        let mut scalars = Vec::new();
        self.for_each_scalar(pointer, &mut |this, place, ty| {
            let loaded = match place {
                Place::Leaves(leaves) => this.read_leaves(leaves, leaves.first, &leaves.choices, ty),
                Place::Bytes(bytes) => this.read_bytes(*bytes, ty),
                Place::Descriptor(_) => return Err(type_mismatch()),
            };
            scalars.push(pointer.in_range.select(loaded, this.zero(ty)));
            Ok(())
        })?;
        Ok(scalars)
    }

    pub(super) fn store(&mut self, pointer: &Pointer<'a>, scalars: &[Term<'a>]) -> Result {
        let data = self.typed_data(&pointer.ty, scalars)?;
        self.trace_store(pointer, &data);
        self.check_store(pointer, &data.scalars);
        let (code, mut scalars) = (self.code, data.scalars.iter().copied());
        let is_long = data.scalars.len() > MAX_SPLIT_LEN as usize;
        let is_zero = is_long && data.scalars.iter().all(|it| known(it.operand).is_some_and(|it| it.bits() == 0));
        let (then, outcome) = code.block(|| match is_zero {
            true => self.fill(pointer, None),
            false => self.for_each_scalar(pointer, &mut |this, place, _| {
                this.write(place, scalars.next().expect("the value has the pointer's type"))
            }),
        });
        self.when(pointer.in_range, then);
        outcome
    }

    /// Stores what was loaded from `from` just before. A long array is copied in a loop, which leaves the loads unused.
    pub(super) fn copy(&mut self, to: &Pointer<'a>, from: &Pointer<'a>, loaded: &[Term<'a>]) -> Result {
        if loaded.len() <= MAX_SPLIT_LEN as usize || !Rc::ptr_eq(&to.ty, &from.ty) || to.path.is_some() {
            return self.store(to, loaded);
        }
        let (then, outcome) = self.code.block(|| self.fill(to, Some(from)));
        self.when(to.in_range, then);
        outcome
    }

    /// Stores zeros, or what a pointer of the same type points at, with a loop for each long array.
    pub(super) fn fill(&mut self, to: &Pointer<'a>, from: Option<&Pointer<'a>>) -> Result {
        let fill_part = |this: &mut Self, index| {
            let (to, from) = (this.step(to, index)?, from.map(|from| this.step(from, index)).transpose()?);
            this.fill(&to, from.as_ref())
        };
        match to.ty.kind {
            Kind::Scalar(ty) => {
                let value = from.map_or(Ok(self.zero(ty)), |from| self.load(from).map(|scalars| scalars[0]))?;
                self.write(&to.place, value)
            }
            Kind::Array { len: Some(len), .. } if len > MAX_SPLIT_LEN => {
                let (code, mut outcome) = (self.code, Ok(()));
                code.for_each_index(len, |index| {
                    outcome = fill_part(self, code.term(index));
                });
                outcome
            }
            _ => (0..to.ty.len().unwrap_or(0)).try_for_each(|index| fill_part(self, self.constant(index))),
        }
    }

    fn when(&self, condition: Term<'a>, then: Vec<Statement>) {
        if condition.operand == constant(true) {
            then.into_iter().for_each(|statement| self.code.push(statement));
        } else {
            self.code.push(Statement::If { condition: condition.operand, then, otherwise: Vec::new() });
        }
    }

    pub(super) fn for_each_scalar(
        &mut self,
        pointer: &Pointer<'a>,
        visit: &mut dyn FnMut(&mut Self, &Place<'a>, Scalar) -> Result,
    ) -> Result {
        if let Kind::Scalar(ty) = pointer.ty.kind {
            return visit(self, &pointer.place, ty);
        }
        (0..pointer.ty.len().unwrap_or(0)).try_for_each(|index| {
            let part = self.step(pointer, self.constant(index))?;
            self.for_each_scalar(&part, visit)
        })
    }

    fn read_leaves(&self, leaves: &Leaves<'a>, leaf: u32, choices: &[Choice<'a>], ty: Scalar) -> Term<'a> {
        if let [Choice { index, count, stride }, rest @ ..] = choices {
            let candidates: Vec<_> =
                (0..*count).map(|at| self.read_leaves(leaves, leaf + at * stride, rest, ty)).collect();
            return pick(*index, &candidates);
        }
        match leaves.cells[leaf as usize] {
            Cell::Local(local) => self.read_local(local),
            Cell::Array(array) => self.compute(Expression::Element(array, leaves.element.operand)),
            Cell::Words(memory, start) => {
                let (first, mut next) = (leaves.element * self.constant(ty.words()), start..);
                let mut word = || first + self.constant(next.next().expect("the range is endless"));
                Term::from_words(ty, || word().apply(|index| Expression::Read(memory, index)))
            }
        }
    }

    fn read_bytes(&self, bytes: Bytes<'a>, ty: Scalar) -> Term<'a> {
        let stored = ty.in_buffer();
        let loaded = match bytes.memory {
            ByteMemory::Storage(storage) => {
                let result = self.code.value(stored);
                self.code.push(Statement::Load(result, Address { storage, offset: bytes.address().operand }));
                self.result(result)
            }
            ByteMemory::Words(memory, len) => {
                let number = |number: u32| self.constant(number);
                let read =
                    |index: Term<'a>| index.less(len).select(index.apply(|it| Expression::Read(memory, it)), number(0));
                if stored.bytes() < 4 {
                    let address = bytes.address();
                    let shifted = read(address >> number(2)) >> ((address & number(3)) << number(3));
                    shifted.convert(stored.unsigned()).bitcast(stored)
                } else {
                    let (first, mut next) = (bytes.varying_offset >> number(2), bytes.offset / 4..);
                    Term::from_words(stored, || read(first + number(next.next().expect("the range is endless"))))
                }
            }
        };
        loaded.convert(ty)
    }

    fn write(&mut self, place: &Place<'a>, value: Term<'a>) -> Result {
        match place {
            Place::Leaves(leaves) => {
                self.write_leaves(leaves, leaves.first, &leaves.choices, self.constant(true), value)
            }
            Place::Bytes(bytes @ Bytes { memory: ByteMemory::Storage(storage), .. }) => {
                let address = Address { storage: *storage, offset: bytes.address().operand };
                self.code.push(Statement::Write(address, value.convert(value.scalar().in_buffer()).operand));
                Ok(())
            }
            _ => Err(read_only()),
        }
    }

    fn write_leaves(
        &mut self,
        leaves: &Leaves<'a>,
        leaf: u32,
        choices: &[Choice<'a>],
        is_chosen: Term<'a>,
        value: Term<'a>,
    ) -> Result {
        if let [Choice { index, count, stride }, rest @ ..] = choices {
            return (0..*count).try_for_each(|at| {
                self.write_leaves(leaves, leaf + at * stride, rest, is_chosen & index.equals(index.number(at)), value)
            });
        }
        let (cell, index) = (leaves.cells[leaf as usize], leaves.element.operand);
        let value: Operand = match is_chosen.operand == constant(true) {
            true => value.operand,
            false => is_chosen.select(value, self.read_leaves(leaves, leaf, &[], value.scalar())).operand,
        };
        match cell {
            Cell::Local(local) => self.code.push(Statement::Store(local, value)),
            Cell::Array(array) => self.code.push(Statement::StoreElement { array, index, value }),
            // The variable is a table of constants, which was made from this store.
            Cell::Words(Memory::Constants, _) => {}
            Cell::Words(..) => return Err(read_only()),
        }
        self.state.written.insert(cell);
        Ok(())
    }
}

fn read_only() -> crate::error::Error {
    invalid("it writes to memory that is read-only")
}
