//! The dispatch record: a compute stage, the memory that it uses, and a grid of workgroups.

use super::{Bindings, Pipeline};
use glam::UVec3;

/// One dispatch.
#[derive(Clone)]
pub struct Dispatch<'a> {
    /// The code, which has a compute stage.
    pub pipeline: &'a Pipeline,
    /// The memory that it uses.
    pub bindings: Bindings<'a>,
    /// How many workgroups run along each axis.
    pub workgroups: UVec3,
    /// The id of the first workgroup.
    pub base: UVec3,
}
