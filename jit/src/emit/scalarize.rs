//! Work that is done one lane at a time, in a loop over the set bits of a mask.

use super::{Emitter, bytes_of, stored_type};
use crate::llvm::{Ir, Lanes, Ptr, Val};
use inkwell::types::BasicType;
use qlpipe_mir::Scalar;

/// A value with its lanes side by side on the stack.
struct Spilled<'c> {
    ty: Scalar,
    start: Ptr<'c>,
}

impl<'c> Spilled<'c> {
    fn new(value: &Lanes<'c>, registers: usize) -> Self {
        let Val { ty, code, .. } = value.part(0);
        let lanes = code.machine.register_lanes() * registers;
        let spilled = Self { ty, start: code.alloca(code.ty(stored_type(ty), 1).array_type(lanes as u32)) };
        (0..registers).for_each(|register| spilled.store(first_lane(code, register), value.register(register)));
        spilled
    }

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

fn first_lane(code: Ir<'_>, register: usize) -> Val<'_> {
    code.literal((register * code.machine.register_lanes()) as u32)
}

/// Runs what `visit` emits for each lane in a `U64` of bits, in order, with that lane's number and arguments. Each
/// argument has that many `registers`.
pub(super) fn for_each_lane<'c>(
    bits: Val<'c>,
    arguments: &[Lanes<'c>],
    registers: usize,
    visit: impl FnOnce(Val<'c>, &[Val<'c>]),
) {
    let code = bits.code;
    let spilled: Vec<_> = arguments.iter().map(|it| it.uniform().ok_or_else(|| Spilled::new(it, registers))).collect();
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

impl<'c> Emitter<'_, '_, 'c> {
    /// [`for_each_lane`] on the stage's values.
    pub(super) fn for_each_lane(
        &self,
        bits: Val<'c>,
        arguments: &[Lanes<'c>],
        visit: impl FnOnce(Val<'c>, &[Val<'c>]),
    ) {
        for_each_lane(bits, arguments, self.stage.registers, visit);
    }

    /// The same, and gathers the values of these types that `visit` gives for each. The other lanes are zero.
    pub(super) fn map_lanes_to_many(
        &self,
        bits: Val<'c>,
        arguments: &[Lanes<'c>],
        types: &[Scalar],
        visit: impl FnOnce(Val<'c>, &[Val<'c>]) -> Vec<Val<'c>>,
    ) -> Vec<Lanes<'c>> {
        let (code, registers) = (self.code, self.stage.registers);
        let results: Vec<_> = types.iter().map(|&ty| Spilled::new(&code.zero(ty, 1).into(), registers)).collect();
        self.for_each_lane(bits, arguments, |lane, arguments| {
            results.iter().zip(visit(lane, arguments)).for_each(|(result, value)| result.store(lane, value));
        });
        let load =
            |result: &Spilled<'c>, register| result.load(first_lane(code, register), code.machine.register_lanes());
        results.iter().map(|result| (0..registers).map(|register| load(result, register)).collect()).collect()
    }

    /// The same for one value.
    pub(super) fn map_lanes(
        &self,
        bits: Val<'c>,
        arguments: &[Lanes<'c>],
        ty: Scalar,
        visit: impl FnOnce(Val<'c>, &[Val<'c>]) -> Val<'c>,
    ) -> Lanes<'c> {
        self.map_lanes_to_many(bits, arguments, &[ty], |lane, arguments| vec![visit(lane, arguments)]).remove(0)
    }
}
