//! What the stages of a shader do with its interface: which of them use a declaration, store to a buffer or discard.

use crate::arena::Handle;
use crate::{Address, BufferId, FunctionId, Operand, Shader, Statement, Storage, statements};

/// A set of a shader's stages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stages {
    /// Whether the vertex stage is in it.
    pub vertex: bool,
    /// Whether the fragment stage is.
    pub fragment: bool,
    /// Whether the compute stage is.
    pub compute: bool,
}

impl Stages {
    /// No stage.
    pub const NONE: Self = Self { vertex: false, fragment: false, compute: false };
    /// Those that a draw runs.
    pub const DRAW: Self = Self { vertex: true, fragment: true, compute: false };
    /// The one that a dispatch runs.
    pub const DISPATCH: Self = Self { compute: true, ..Self::NONE };
    /// Every stage.
    pub const ALL: Self = Self { compute: true, ..Self::DRAW };

    /// Whether some stage is in both.
    pub fn intersects(self, other: Self) -> bool {
        (self.vertex && other.vertex) || (self.fragment && other.fragment) || (self.compute && other.compute)
    }
}

impl std::ops::BitOrAssign for Stages {
    fn bitor_assign(&mut self, other: Self) {
        self.vertex |= other.vertex;
        self.fragment |= other.fragment;
        self.compute |= other.compute;
    }
}

impl Shader {
    /// Every function that these stages can reach. One that several of them reach is listed for each.
    pub fn functions_of(&self, stages: Stages) -> impl Iterator<Item = FunctionId> {
        let entries = [
            self.vertex.as_ref().filter(|_| stages.vertex).map(|stage| stage.function),
            self.fragment.as_ref().filter(|_| stages.fragment).map(|stage| stage.function),
            self.compute.as_ref().filter(|_| stages.compute).map(|stage| stage.function),
        ];
        entries.into_iter().flatten().flat_map(|entry| self.module.reachable_from(entry))
    }

    fn statements_of(&self, stages: Stages) -> impl Iterator<Item = &Statement> {
        let bodies = self.functions_of(stages).flat_map(|function| &self.module.functions[function].body);
        bodies.flat_map(|body| statements(&body.block))
    }

    /// Whether these stages may change the buffer. A store through a variable may reach any buffer that they use.
    pub fn may_store_to(&self, buffer: BufferId, stages: Stages) -> bool {
        let reaches = |address: &Address| match address.storage {
            Storage::Buffer(Operand::Constant(index)) => index.bits() == buffer.index() as u64,
            Storage::Buffer(Operand::Value(_)) => self.buffers[buffer].stages.intersects(stages),
            Storage::Workgroup => false,
        };
        self.statements_of(stages).any(|statement| match statement {
            Statement::Write(address, _) | Statement::Atomic { address, .. } => reaches(address),
            _ => false,
        })
    }

    /// Whether the fragment stage may discard a fragment.
    pub fn may_discard(&self) -> bool {
        self.statements_of(Stages::DRAW).any(|statement| *statement == Statement::Discard)
    }
}
