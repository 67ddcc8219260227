//! The loop budget as code runs, and the polling that goes with each check of it.
//!
//! What every iteration costs is subtracted in the graph, where it stays scalar. Work that only some lanes do is kept
//! apart as their *debt*, so that it does not make the budget varying. A check compares the budget with a scalar upper
//! bound on the debts, and looks at the lanes only when that fails.

use super::Emitter;
use crate::abi::Worker;
use crate::llvm::{Ir, Lanes, LanesVar, field};
use crate::opt::Node;
use qlpipe_mir::{FaultId, LONE_HELPER_ITERATIONS, Scalar};

/// Debts are `U32`s that saturate here, which exceeds what is left of any budget that has been charged.
const MAX_DEBT: u32 = i32::MAX as u32;

pub(super) struct Debt<'c> {
    pub lanes: LanesVar<'c>,
    /// The sum of all charges, whichever lanes they were for.
    pub total: LanesVar<'c>,
}

impl<'c> Debt<'c> {
    pub fn new(code: Ir<'c>, registers: usize) -> Self {
        let lanes = LanesVar::in_memory(code, Scalar::U32, registers).with_value(&code.literal(0u32).into());
        Self { lanes, total: LanesVar::zeroed(code, Scalar::U32, None) }
    }
}

impl<'c> Emitter<'_, '_, 'c> {
    pub(super) fn charge(&self, units: u32) {
        let Debt { lanes, total } = self.debt.as_ref().expect("a stage with charges has debts");
        total.set(&total.get().map(|total| (total + units).min(MAX_DEBT)));
        lanes.set_where(&self.mask.get(), &lanes.get().map(|debt| (debt + units).min(MAX_DEBT)));
    }

    pub(super) fn check_budget(&self, left: Node, fault: FaultId) {
        let left = self.value(left);
        let covers = |debt: &LanesVar<'c>| {
            Lanes::combine([&left, &debt.get()], |[left, debt]| !left.less(debt.bitcast(Scalar::I32)))
        };
        match &self.debt {
            None => self.check(&left.map(|left| left.number(-1).less(left)), fault),
            Some(Debt { lanes, total }) => {
                let is_short = self.any_active(&covers(total).map(|covers| !covers));
                self.code.mark_unlikely(self.code.if_then(is_short, "debts", || self.check(&covers(lanes), fault)));
            }
        }
        self.stop_if(field!(self.vector().worker, Worker.cancelled).load_flag());
        self.stop_lone_helpers();
    }

    fn stop_lone_helpers(&self) {
        // A quad starts with a live lane. It can lose that only by a discard, or by the lane taking another path.
        let may_be_alone = self.has_discards || !self.has_whole_quads();
        let Some(iterations) = self.helper_iterations.as_ref().filter(|_| may_be_alone) else { return };
        let (mask, live) = (self.mask.get(), self.live.get());
        self.code.if_then(mask.and_not(&live).any(), "helpers", || {
            let alone = mask.and_not(&Self::whole_quads(&mask.and(&live)));
            let counts =
                Lanes::combine([&iterations.get(), &alone], |[count, alone]| count + alone.convert(Scalar::I32));
            iterations.set(&counts);
            self.restrict_mask(&mask.and(&counts.map(|count| count.less(LONE_HELPER_ITERATIONS as i32 + 1))));
        });
    }
}
