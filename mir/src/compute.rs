//! The compute stage: a function that runs for each invocation of a grid of workgroups.

use crate::{FunctionId, Module, Statement};

/// The function that runs for each invocation of a dispatch. It returns nothing.
#[derive(Clone, Debug, Hash)]
pub struct ComputeStage {
    /// The entry point.
    pub function: FunctionId,
    /// The meaning of each parameter. All are `U32`s.
    pub inputs: Vec<ComputeInput>,
    /// How many invocations a workgroup has along x, y and z: at least 1 each.
    pub workgroup_size: [u32; 3],
    /// The size of [`Storage::Workgroup`](crate::Storage::Workgroup).
    pub workgroup_bytes: u32,
}

/// What a compute stage can be given. A number picks the axis: 0 for x, 1 for y and 2 for z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ComputeInput {
    /// `WorkgroupId * workgroup_size + LocalId`.
    GlobalId(u8),
    /// The invocation's position in its workgroup.
    LocalId(u8),
    /// The same position as one number, in which x varies fastest.
    LocalIndex,
    /// The workgroup's position in the dispatch.
    WorkgroupId(u8),
    /// How many workgroups the dispatch has.
    WorkgroupCount(u8),
}

impl ComputeStage {
    /// The most invocations that a workgroup has.
    pub const MAX_INVOCATIONS: u64 = 1024;
    /// The most memory that a workgroup has.
    pub const MAX_WORKGROUP_BYTES: u64 = 64 << 10;

    /// How many invocations a workgroup has.
    pub fn invocations(&self) -> u32 {
        self.workgroup_size.into_iter().fold(1, u32::saturating_mul)
    }

    /// How much the local index grows for one step along an axis.
    pub fn local_stride(&self, axis: u8) -> u32 {
        self.workgroup_size[..usize::from(axis)].iter().product()
    }

    /// What the loop budget is divided by for each invocation. Barriers keep a whole workgroup in step, so an endless
    /// loop around one costs the budget of every invocation before the first of them faults.
    pub fn budget_divisor(&self, module: &Module) -> u32 {
        /// The invocations in the vector that prices are set for.
        const LANES: u32 = 64;
        let has_barrier = module.reachable_statements(self.function).any(|statement| *statement == Statement::Barrier);
        if has_barrier { self.invocations().div_ceil(LANES) } else { 1 }
    }
}
