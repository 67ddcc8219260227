//! What the stages of a shader reach: functions, stores to a buffer and discards.

use crate::arena::Handle;
use crate::{Address, BufferId, FunctionId, Operand, Shader, Stages, Statement, Storage};

impl Shader {
    fn entry_points_of(&self, stages: Stages) -> impl Iterator<Item = FunctionId> {
        let entries = [
            self.vertex.as_ref().filter(|_| stages.vertex).map(|stage| stage.function),
            self.fragment.as_ref().filter(|_| stages.fragment).map(|stage| stage.function),
            self.compute.as_ref().filter(|_| stages.compute).map(|stage| stage.function),
        ];
        entries.into_iter().flatten()
    }

    /// The function of each stage.
    pub fn entry_points(&self) -> impl Iterator<Item = FunctionId> {
        self.entry_points_of(Stages::ALL)
    }

    /// Every function that these stages can reach. One that several of them reach is listed for each.
    pub fn functions_of(&self, stages: Stages) -> impl Iterator<Item = FunctionId> {
        self.entry_points_of(stages).flat_map(|entry| self.module.reachable_from(entry))
    }

    fn statements_of(&self, stages: Stages) -> impl Iterator<Item = &Statement> {
        self.entry_points_of(stages).flat_map(|entry| self.module.reachable_statements(entry))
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
