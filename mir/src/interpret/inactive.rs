//! Which values the inactive lanes of a quad have, by the rules that [`Expression::Derivative`] gives.

use super::machine::Machine;
use super::mask::Mask;
use super::shadow::Shadow;
use crate::{Expression, Local, Operand, Statement};

impl<const N: usize> Machine<'_, N> {
    /// The lanes that have an operand's value.
    pub fn valid(&self, operand: Operand) -> Mask {
        match operand {
            _ if !self.frame.tracks_inactive => self.active,
            Operand::Constant(_) => Self::ALL,
            Operand::Value(value) => self.inactive.valid(self.frame.value(value)),
        }
    }

    /// The lanes that compute an expression.
    pub fn computing(&self, expression: Expression) -> Mask {
        match expression {
            _ if !self.frame.tracks_inactive => self.active,
            Expression::Load(local) => self.inactive.valid(self.frame.local(local)),
            _ => expression
                .arithmetic_operands()
                .map_or(self.active, |operands| operands.fold(Self::ALL, |valid, it| valid & self.valid(it))),
        }
    }

    pub fn set_valid(&mut self, cell: usize, valid: Mask) {
        if self.frame.tracks_inactive {
            self.inactive.shadows[cell].valid = valid;
        }
    }

    /// Writes a parameter or result: in the active lanes, or in all that have the value.
    pub fn pass(&mut self, cell: usize, value: Operand, keeps_inactive: bool) {
        if !keeps_inactive {
            return self.store(cell, value);
        }
        self.cells[cell] = std::array::from_fn(|lane| self.operand(value, lane).bits());
        self.inactive.shadows[cell].valid = self.valid(value);
    }

    pub fn store_local(&mut self, local: Local, value: Operand) {
        let cell = self.frame.local(local);
        self.store(cell, value);
        if self.frame.tracks_inactive {
            let bits = std::array::from_fn(|lane| self.operand(value, lane).bits());
            self.inactive.shadows[cell] = Shadow { valid: self.valid(value), bits };
        }
    }

    pub fn save_locals(&mut self, branch: &Statement) {
        if self.frame.tracks_inactive {
            let assigned = self.inactive.assigned_in(branch);
            let cells = assigned.iter().map(|&local| self.frame.local(local));
            let saved = cells.map(|cell| (cell, self.inactive.shadows[cell])).collect();
            self.inactive.saved.push(saved);
        }
    }

    pub fn restore_locals(&mut self) {
        if self.frame.tracks_inactive {
            for (cell, shadow) in self.inactive.saved.pop().expect("an `If` is open") {
                self.inactive.shadows[cell] = shadow;
            }
        }
    }

    /// Where paths through a statement meet, only the active lanes keep the locals that it assigns.
    pub fn merge_locals(&mut self, statement: &Statement) {
        if self.frame.tracks_inactive {
            for &local in &*self.inactive.assigned_in(statement) {
                let cell = self.frame.local(local);
                self.inactive.shadows[cell] = Shadow { valid: self.active, bits: self.cells[cell] };
            }
        }
    }
}
