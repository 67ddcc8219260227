//! How a workgroup maps onto vectors: how its ids vary across lanes, and where its scratch memory is.

use crate::emit::Stage;
use crate::opt::Stride;
use qlpipe_mir::{ComputeInput, ComputeStage};

/// Whether an input is the same throughout a workgroup.
pub(super) fn is_uniform(declared: &ComputeStage, input: ComputeInput) -> bool {
    match input {
        ComputeInput::GlobalId(axis) | ComputeInput::LocalId(axis) => declared.workgroup_size[usize::from(axis)] == 1,
        ComputeInput::LocalIndex => declared.invocations() == 1,
        ComputeInput::WorkgroupId(_) | ComputeInput::WorkgroupCount(_) => true,
    }
}

/// Whether the ids along an axis never wrap round, because no slower axis has more than one invocation.
pub(super) fn is_outermost(declared: &ComputeStage, axis: u8) -> bool {
    declared.local_stride(axis + 1) == declared.invocations()
}

/// How a varying input changes from lane to lane.
pub(super) fn stride(declared: &ComputeStage, input: ComputeInput) -> Stride {
    let (ComputeInput::GlobalId(axis) | ComputeInput::LocalId(axis)) = input else {
        return Stride::from_fn(|bit| Some(1 << bit));
    };
    let (row, size) = (declared.local_stride(axis), declared.workgroup_size[usize::from(axis)]);
    Stride::from_fn(|bit| match (bit as u32).checked_sub(row.trailing_zeros()) {
        None => Some(0),
        Some(_) if !row.is_power_of_two() => None,
        Some(own) if own < size.trailing_zeros() || is_outermost(declared, axis) => Some(1 << own),
        Some(_) => size.is_power_of_two().then_some(0),
    })
}

/// The scratch memory of a workgroup: a frame for each vector that can be suspended, and then its shared memory.
#[derive(Clone, Copy)]
pub(super) struct Scratch {
    pub frame_bytes: usize,
    pub memory_offset: usize,
    pub bytes: usize,
}

impl Scratch {
    pub fn new(declared: &ComputeStage, stage: &Stage, register_lanes: usize) -> Self {
        let vectors = (declared.invocations() as usize).div_ceil(stage.registers * register_lanes);
        let frame_bytes = stage.frame_bytes(register_lanes);
        let memory_offset = frame_bytes * if stage.graph.body.has_barrier() { vectors } else { 1 };
        Self {
            frame_bytes,
            memory_offset,
            bytes: memory_offset + (declared.workgroup_bytes as usize).next_multiple_of(64),
        }
    }
}
