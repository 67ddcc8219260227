//! The module that one round of lowering builds, with what is recorded about its functions.

use std::rc::Rc;

use foldhash::HashMap;
use qlpipe_mir::arena::Arena;
use qlpipe_mir::build::Pool;
use qlpipe_mir::source::Span;
use qlpipe_mir::{Fault, FaultId, FunctionId, Module, Value};

use super::StandardLibrary;
use super::specialization::Specialization;
use super::storage::Datum;
use super::tree::Layout;
use crate::hir::ItemId;

/// Something that only one kind of stage can do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum StageOnly {
    Discard,
    Barrier,
    WorkgroupMemory,
}

/// What a module is made for, which decides what a uniform is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Shader,
    Program,
    Constant,
}

/// A specialisation in a [`Unit`].
pub(super) struct Declared {
    pub(super) specialization: Rc<Specialization>,
    /// A group of the result and, with `var self`, the receiver.
    pub(super) results: Layout,
}

/// The module that one round of lowering builds.
pub(super) struct Unit {
    pub(super) purpose: Purpose,
    pub(super) module: Module,
    pub(super) declared: Arena<FunctionId, Declared>,
    pub(super) pool: Pool,
    /// The known globals that have been put in the pool.
    pub(super) globals: HashMap<ItemId, Datum>,
    /// The first call of each callee by each caller.
    pub(super) calls: HashMap<(FunctionId, FunctionId), Span>,
    /// The first use in each function of what only one kind of stage can do.
    pub(super) stage_only: HashMap<(FunctionId, StageOnly), Span>,
    /// The uniforms that each function refers to, with repeats.
    pub(super) used_uniforms: HashMap<FunctionId, Vec<ItemId>>,
    /// The barriers of each function, in the order of its statements.
    pub(super) barriers: HashMap<FunctionId, Vec<Span>>,
    /// Where the conditions of branches are written, if there is a compute stage.
    pub(super) conditions: HashMap<(FunctionId, Value), Span>,
    /// The byte offset of each `@workgroup` variable that is used.
    pub(super) workgroup_offsets: HashMap<ItemId, u32>,
    pub(super) workgroup_bytes: u32,
    /// Whether an assumed layout proved too small, so that this round's code must be discarded.
    pub(super) needs_another_round: bool,
    pub(super) ids: HashMap<Rc<Specialization>, FunctionId>,
    faults: HashMap<Fault, FaultId>,
    /// A stack, so that an infinite family of specialisations reaches a depth limit before it grows wide.
    pub(super) pending: Vec<FunctionId>,
}

impl Unit {
    pub(super) fn new(purpose: Purpose) -> Self {
        Self {
            purpose,
            module: Module { library: Some(&StandardLibrary), ..Module::default() },
            declared: Arena::default(),
            pool: Pool::default(),
            globals: HashMap::default(),
            calls: HashMap::default(),
            stage_only: HashMap::default(),
            used_uniforms: HashMap::default(),
            barriers: HashMap::default(),
            conditions: HashMap::default(),
            workgroup_offsets: HashMap::default(),
            workgroup_bytes: 0,
            needs_another_round: false,
            ids: HashMap::default(),
            faults: HashMap::default(),
            pending: Vec::new(),
        }
    }

    pub(super) fn fault(&mut self, fault: Fault) -> FaultId {
        *self.faults.entry(fault.clone()).or_insert_with(|| self.module.faults.push(fault))
    }
}
