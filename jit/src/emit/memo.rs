//! Looks up uniform work that an earlier vector has done, in a direct-mapped table in the worker's scratch memory.

use super::{Emitter, Stage, stored_type};
use crate::abi::Worker;
use crate::llvm::{Ptr, Val, field};
use crate::opt::{Array, Inst, MEMO_SLOTS, Node, Region};
use qlpipe_mir::Scalar;

const ENTRY: usize = size_of::<u64>();

/// Multiplying by 2^64 over the golden ratio spreads a run of numbers evenly over the slots.
fn slot_of(key: Val<'_>) -> Val<'_> {
    (key * 0x9e37_79b9_7f4a_7c15u64) >> u64::from(64 - MEMO_SLOTS.ilog2())
}

impl Stage {
    fn table<'c>(&self, worker: Ptr<'c>, table: Array) -> Ptr<'c> {
        field!(worker, Worker.scratch).at(self.arrays.offset(table))
    }

    /// Invalidates every table, by giving each slot a key that hashes to another slot. Runs at kernel entry.
    pub fn clear_memos(&self, worker: Ptr<'_>) {
        let (code, lanes) = (worker.code, worker.code.machine.register_lanes());
        self.graph.body.for_each_inst(|inst| {
            let Inst::Memo { table, .. } = *inst else { return };
            let keys = self.table(worker, table);
            code.counted_loop("invalidate", code.literal(MEMO_SLOTS), lanes as u32, |slot| {
                keys.index(slot, ENTRY).store(code.zero(Scalar::U64, lanes));
            });
            keys.store(code.literal(1u64));
        });
    }
}

impl<'c> Emitter<'_, '_, 'c> {
    pub(super) fn memo(&mut self, keys: &[Node], table: Array, body: &Region) {
        let (code, results) = (self.code, body.exit.arguments());
        let words = keys.iter().map(|&node| self.value(node).part(0).widen_bits());
        let key = words.reduce(|high, low| (high << 32u64) | low).expect("a memo has a key");
        let slot = self.stage.table(self.vector().worker, table).index(slot_of(key), ENTRY);
        let entry = |result: usize| slot.at((1 + result) * MEMO_SLOTS as usize * ENTRY);
        let miss = code.if_then(slot.load(Scalar::U64, 1).not_equals(key), "miss", || {
            self.insts(body);
            slot.store(key);
            for (result, &node) in results.iter().enumerate() {
                let value = self.value(node).part(0);
                entry(result).store(value.convert(stored_type(value.ty)));
            }
        });
        code.mark_unlikely(miss);
        for (result, &node) in results.iter().enumerate() {
            let ty = self.stage.graph.nodes[node].ty;
            self.set(node, entry(result).load(stored_type(ty), 1).convert(ty).into());
        }
    }
}
