//! Walks over statements and their operands.

use std::collections::BTreeSet;

use crate::{Address, AtomicOp, Block, Body, Expression, Local, Memory, Operand, Statement, Storage, Value};

/// Every statement of a block and of the blocks nested in it, in the order in which they are written.
pub fn statements(block: &Block) -> impl Iterator<Item = &Statement> {
    let mut open = vec![block.iter()];
    std::iter::from_fn(move || {
        loop {
            let Some(statement) = open.last_mut()?.next() else {
                open.pop();
                continue;
            };
            open.extend(statement.blocks().rev().map(|inner| inner.iter()));
            return Some(statement);
        }
    })
}

impl Statement {
    /// The blocks directly within it, in the order in which they are written.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = &Block> {
        let (pair, cases) = match self {
            Self::If { then: first, otherwise: second, .. } | Self::Loop { body: first, step: second, .. } => {
                (Some([first, second]), &[][..])
            }
            Self::Switch { cases, .. } => (None, &cases[..]),
            _ => (None, &[][..]),
        };
        pair.into_iter().flatten().chain(cases.iter().map(|case| &case.body))
    }

    /// As [`blocks`](Self::blocks), but mutable.
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let (pair, cases) = match self {
            Self::If { then: first, otherwise: second, .. } | Self::Loop { body: first, step: second, .. } => {
                (Some([first, second]), &mut [][..])
            }
            Self::Switch { cases, .. } => (None, &mut cases[..]),
            _ => (None, &mut [][..]),
        };
        pair.into_iter().flatten().chain(cases.iter_mut().map(|case| &mut case.body))
    }

    /// The values that it defines.
    pub fn results(&self) -> &[Value] {
        match self {
            Self::Let(result, _) | Self::Load(result, _) | Self::Atomic { result, .. } => std::slice::from_ref(result),
            Self::Call { results, .. } => results,
            _ => &[],
        }
    }

    /// Where it accesses a [`Storage`], if it does.
    pub fn address(&self) -> Option<Address> {
        match *self {
            Self::Load(_, address) | Self::Write(address, _) | Self::Atomic { address, .. } => Some(address),
            _ => None,
        }
    }

    /// Visits its own operands, and not those of the blocks within it.
    pub fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Operand)) {
        if let Self::Load(_, address) | Self::Write(address, _) | Self::Atomic { address, .. } = self {
            let Address { storage, offset } = address;
            if let Storage::Buffer(index) = storage {
                visit(index);
            }
            visit(offset);
        }
        match self {
            Self::Let(_, expression) => expression.for_each_operand(visit),
            Self::StoreElement { index: a, value: b, .. }
            | Self::Atomic { op: AtomicOp::CompareExchange(a), value: b, .. } => [a, b].into_iter().for_each(visit),
            Self::Store(_, a)
            | Self::SetGlobal(_, a)
            | Self::Write(_, a)
            | Self::Atomic { value: a, .. }
            | Self::If { condition: a, .. }
            | Self::Switch { selector: a, .. }
            | Self::Check(a, _) => visit(a),
            Self::Call { arguments: all, .. } | Self::Return(all) | Self::Print(_, all) => {
                all.iter_mut().for_each(visit)
            }
            Self::Load(..)
            | Self::Barrier
            | Self::Loop { .. }
            | Self::Break
            | Self::BreakOuter(_)
            | Self::Continue
            | Self::Charge(_)
            | Self::Discard => {}
        }
    }

    /// The locals that the statements within it store to, in order.
    pub fn assigned_locals(&self) -> Vec<Local> {
        let stored = |statement: &Self| if let Self::Store(local, _) = *statement { Some(local) } else { None };
        let locals: BTreeSet<_> = self.blocks().flat_map(statements).filter_map(stored).collect();
        locals.into_iter().collect()
    }
}

impl Expression {
    /// The operands that it reads.
    pub fn operands(mut self) -> Vec<Operand> {
        let mut operands = Vec::new();
        self.for_each_operand(|operand| operands.push(*operand));
        operands
    }

    /// Visits its operands.
    pub fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Operand)) {
        match self {
            Self::Load(_) | Self::Global(_) => {}
            Self::Select(a, b, c) | Self::Column { resource: a, index: b, pitch: c, .. } => {
                [a, b, c].into_iter().for_each(visit);
            }
            Self::Binary(_, a, b)
            | Self::Compare(_, a, b)
            | Self::Read(Memory::Resource(a), b)
            | Self::ResourceState(a, b)
            | Self::ResourceDescriptor(a, b) => [a, b].into_iter().for_each(visit),
            Self::Unary(_, a)
            | Self::Convert(a, _)
            | Self::Bitcast(a, _)
            | Self::Element(_, a)
            | Self::Read(_, a)
            | Self::BufferSize(a)
            | Self::Derivative(_, a)
            | Self::Broadcast(_, a) => visit(a),
        }
    }
}

impl Body {
    /// Whether its last statement is its only `Return`.
    pub fn returns_only_at_end(&self) -> bool {
        let first = statements(&self.block).find(|statement| matches!(statement, Statement::Return(_)));
        first.zip(self.block.last()).is_some_and(|(first, last)| std::ptr::eq(first, last))
    }
}
