//! Atomics on storage buffers and workgroup memory. Lanes go in order, and one that is out of range gets zero.

use super::Emitter;
use crate::llvm::{Lanes, Ptr, Val};
use crate::opt::Node;
use qlpipe_mir::{Address, AtomicOp, BinaryOp, Literal, Scalar, alignment, eval};

/// Changes the integer at an address with no locked instruction, and gives what it was.
fn update_unlocked<'c>(address: Ptr<'c>, op: AtomicOp<Val<'c>>, value: Val<'c>) -> Val<'c> {
    let old = address.load(value.ty, 1);
    address.store(match (op.binary(), op.expected()) {
        (Some(op), _) => old.binary(op, value),
        (_, Some(expected)) => old.equals(expected).select(value, old),
        _ => value,
    });
    old
}

impl<'c> Emitter<'_, '_, 'c> {
    /// Gives what each lane found, if `has_result` is set.
    pub(super) fn atomic(
        &self,
        op: AtomicOp<Node>,
        address: Address<Node>,
        value: Node,
        has_result: bool,
    ) -> Option<Lanes<'c>> {
        let (ty, value) = (self.stage.graph.nodes[value].ty, self.value(value));
        let access = self.storage_access(address, alignment(ty, true));
        let (shared, mut writers) = (self.shared_view(&access), self.mask.get().and(&self.live.get()));
        if let Some(view) = shared {
            writers = writers.and(&access.offsets.map(|offsets| view.contains(offsets, ty)));
            if let (Some(_), Some(offset), Some(binary)) = (&access.buffer, access.offsets.uniform(), op.binary()) {
                let locked = |total| view.start.index(offset, 1).atomic(op.map(|_| total), total);
                return self.combined_atomic(binary, &writers, &value, has_result, locked);
            }
        }
        let expected = op.expected().map_or_else(|| self.code.zero(ty, 1).into(), |expected| self.value(expected));
        self.map_lanes_if(has_result, writers.bits(), &access.arguments([value, expected]), ty, |arguments| {
            let (value, op) = (arguments[0], op.map(|_| arguments[1]));
            // One thread runs the whole workgroup, so its memory needs no locked instruction.
            let update = |address: Ptr<'c>| match access.buffer {
                Some(_) => address.atomic(op, value),
                None => update_unlocked(address, op, value),
            };
            match shared {
                Some(view) => update(view.start.index(arguments[2], 1)),
                None => {
                    let (view, offset) = self.lane_view(&arguments[2..]);
                    view.update(offset, ty, update)
                }
            }
        })
    }

    /// Combines the lanes' values, applies the total with one `locked` operation, and gives each lane what it would have
    /// found had they gone in order.
    fn combined_atomic(
        &self,
        op: BinaryOp,
        writers: &Lanes<'c>,
        value: &Lanes<'c>,
        has_result: bool,
        locked: impl FnOnce(Val<'c>) -> Val<'c>,
    ) -> Option<Lanes<'c>> {
        let (code, ty) = (self.code, value.part(0).ty);
        let identity = match op {
            BinaryOp::Min => *eval::range(ty).end(),
            BinaryOp::Max => *eval::range(ty).start(),
            BinaryOp::And => -1,
            _ => 0,
        };
        let total = code.var(code.literal(Literal::from_bits(ty, identity as u64)));
        let earlier = self.map_lanes_if(has_result, writers.bits(), std::slice::from_ref(value), ty, |arguments| {
            let earlier = total.get();
            total.set(earlier.binary(if op == BinaryOp::Subtract { BinaryOp::Add } else { op }, arguments[0]));
            earlier
        });
        let (old, zero) = (code.var(code.zero(ty, 1)), code.zero(ty, 1));
        code.if_then(writers.any(), "combined", || old.set(locked(total.get())));
        let old = old.get();
        Some(Lanes::combine([writers, &earlier?], |[writes, earlier]| writes.select(old.binary(op, earlier), zero)))
    }

    /// Runs `visit` for each lane in `bits`, and gathers what it gives if `has_result` is set.
    fn map_lanes_if(
        &self,
        has_result: bool,
        bits: Val<'c>,
        arguments: &[Lanes<'c>],
        ty: Scalar,
        visit: impl FnOnce(&[Val<'c>]) -> Val<'c>,
    ) -> Option<Lanes<'c>> {
        let result = has_result.then_some(ty);
        self.map_lanes_to_many(bits, arguments, result.as_slice(), |_, arguments| vec![visit(arguments)]).pop()
    }
}
