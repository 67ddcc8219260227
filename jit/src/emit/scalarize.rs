//! Work that is done one lane at a time, in a loop over the set bits of a mask.

use super::{Emitter, bytes_of, stored_type};
use crate::llvm::{Lanes, Ptr, Val};
use inkwell::types::BasicType;
use qlpipe_mir::Scalar;

/// A value with its lanes side by side on the stack.
struct Spilled<'c> {
    ty: Scalar,
    start: Ptr<'c>,
}

impl<'c> Spilled<'c> {
    fn address(&self, lane: Val<'c>) -> Ptr<'c> {
        self.start.index(lane, bytes_of(self.ty))
    }

    fn load(&self, first: Val<'c>, lanes: usize) -> Val<'c> {
        self.address(first).load(stored_type(self.ty), lanes).convert(self.ty)
    }

    fn store(&self, first: Val<'c>, value: Val<'c>) {
        self.address(first).store(value.convert(stored_type(self.ty)));
    }
}

impl<'c> Emitter<'_, '_, 'c> {
    fn first_lane(&self, register: usize) -> Val<'c> {
        self.code.literal((register * self.code.machine.register_lanes()) as u32)
    }

    fn spill(&self, value: &Lanes<'c>) -> Spilled<'c> {
        let (ty, lanes) = (value.part(0).ty, self.code.machine.register_lanes() * self.stage.registers);
        let start = self.code.alloca(self.code.ty(stored_type(ty), 1).array_type(lanes as u32));
        let spilled = Spilled { ty, start };
        (0..self.stage.registers)
            .for_each(|register| spilled.store(self.first_lane(register), value.register(register)));
        spilled
    }

    /// Runs what `visit` emits for each lane in a `U64` of bits, in order, with that lane's number and arguments.
    pub(super) fn for_each_lane(
        &self,
        bits: Val<'c>,
        arguments: &[Lanes<'c>],
        visit: impl FnOnce(Val<'c>, &[Val<'c>]),
    ) {
        let code = self.code;
        let spilled: Vec<_> = arguments.iter().map(|it| it.uniform().ok_or_else(|| self.spill(it))).collect();
        let (pending, next, done) = (code.var(bits), code.block("each_lane"), code.block("lanes_done"));
        code.fall_into(next);
        let lanes = pending.get();
        code.jump_if(lanes.equals(0u64), done);
        pending.set(lanes & (lanes - 1u64));
        let lane = lanes.trailing_zeros().convert(Scalar::U32);
        let load = |argument: Result<Val<'c>, Spilled<'c>>| argument.unwrap_or_else(|spilled| spilled.load(lane, 1));
        visit(lane, &spilled.into_iter().map(load).collect::<Vec<_>>());
        code.jump(next);
        code.enter(done);
    }

    /// The same, and gathers the `ty` that `visit` gives for each. The other lanes are zero.
    pub(super) fn map_lanes(
        &self,
        bits: Val<'c>,
        arguments: &[Lanes<'c>],
        ty: Scalar,
        visit: impl FnOnce(Val<'c>, &[Val<'c>]) -> Val<'c>,
    ) -> Lanes<'c> {
        let (results, lanes) = (self.spill(&self.code.zero(ty, 1).into()), self.code.machine.register_lanes());
        self.for_each_lane(bits, arguments, |lane, arguments| results.store(lane, visit(lane, arguments)));
        (0..self.stage.registers).map(|register| results.load(self.first_lane(register), lanes)).collect()
    }
}
