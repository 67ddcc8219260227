//! Operations between the four lanes of a quad.

use super::Emitter;
use crate::llvm::Lanes;
use crate::opt::Node;
use qlpipe_mir::{Axis, UnaryOp};

/// For each lane of a quad, some lane of it.
type QuadLanes = [usize; 4];

fn neighbours(axis: Axis) -> QuadLanes {
    match axis {
        Axis::X => [1, 0, 3, 2],
        Axis::Y => [2, 3, 0, 1],
    }
}

impl<'c> Emitter<'_, '_, 'c> {
    /// Whether the lanes of each quad are all active or all inactive at this point.
    pub(super) fn has_whole_quads(&self) -> bool {
        self.stage.uniformity.keeps_quads_whole && !self.is_divergent
    }

    /// Every lane of each quad that has one in `lanes`.
    pub(super) fn whole_quads(lanes: &Lanes<'c>) -> Lanes<'c> {
        lanes
            .map(|own| own | own.shuffle_quads(neighbours(Axis::X)))
            .map(|row| row | row.shuffle_quads(neighbours(Axis::Y)))
    }

    pub(super) fn broadcast(&self, lane: u8, value: &Lanes<'c>) -> Lanes<'c> {
        let mask = self.mask.get();
        let in_register = |register| {
            let value = value.register(register);
            mask.register(register)
                .select(value, self.code.zero(value.ty, value.lanes()))
                .shuffle_quads([lane.into(); 4])
        };
        (0..self.stage.registers).map(in_register).collect()
    }

    pub(super) fn derivative(&self, axis: Axis, value: Node, valid: Node) -> Lanes<'c> {
        let ends = match axis {
            Axis::X => [[0, 0, 2, 2], [1, 1, 3, 3]],
            Axis::Y => [[0, 1, 0, 1], [2, 3, 2, 3]],
        };
        self.difference(ends, value, valid)
    }

    /// The absolute value of a derivative. The sign does not matter, so each lane subtracts itself from its neighbour,
    /// which takes one shuffle in place of two.
    pub(super) fn derivative_magnitude(&self, axis: Axis, value: Node, valid: Node) -> Lanes<'c> {
        self.difference([[0, 1, 2, 3], neighbours(axis)], value, valid).map(|it| it.unary(UnaryOp::Abs))
    }

    /// Zero unless both ends are `valid`, which is uniform only if it is the constant true.
    fn difference(&self, [from, to]: [QuadLanes; 2], value: Node, valid: Node) -> Lanes<'c> {
        let (value, valid) = (self.value(value), self.value(valid));
        let in_register = |register| {
            let value = value.register(register);
            let difference = value.shuffle_quads(to) - value.shuffle_quads(from);
            let valid = Some(valid.part(register)).filter(|valid| valid.lanes() > 1);
            valid.map_or(difference, |valid| {
                (valid.shuffle_quads(from) & valid.shuffle_quads(to)).select(difference, 0.0f32)
            })
        };
        (0..self.stage.registers).map(in_register).collect()
    }
}
