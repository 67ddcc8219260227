//! Walks over statements, and over the calls between functions.

use super::{
    Address, AtomicOp, Block, Body, Expression, FunctionId, Local, Memory, Module, Operand, Statement, Storage, Value,
};
use crate::arena::Arena;
use std::collections::BTreeSet;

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

    /// The same, for changing them.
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
    pub fn operands(self) -> Vec<Operand> {
        match self {
            Self::Load(_) | Self::Global(_) => Vec::new(),
            Self::Unary(_, a) | Self::Convert(a, _) | Self::Bitcast(a, _) | Self::Element(_, a) => vec![a],
            Self::Read(Memory::Constants | Memory::Uniforms, a)
            | Self::BufferSize(a)
            | Self::Derivative(_, a)
            | Self::Broadcast(_, a) => {
                vec![a]
            }
            Self::Binary(_, a, b) | Self::Compare(_, a, b) => vec![a, b],
            Self::Read(Memory::Resource(a), b) | Self::ResourceState(a, b) | Self::ResourceDescriptor(a, b) => {
                vec![a, b]
            }
            Self::Select(a, b, c) | Self::Halves { resource: a, index: b, pitch: c, .. } => vec![a, b, c],
        }
    }
}

impl Expression {
    /// Visits its operands.
    pub fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Operand)) {
        match self {
            Self::Load(_) | Self::Global(_) => {}
            Self::Select(a, b, c) | Self::Halves { resource: a, index: b, pitch: c, .. } => {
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

impl Module {
    /// The callee of each call in a function.
    pub fn callees(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> {
        self.functions[function].body.iter().flat_map(|body| statements(&body.block)).filter_map(|statement| {
            match statement {
                Statement::Call { callee, .. } => Some(*callee),
                _ => None,
            }
        })
    }

    /// Whether a function, or any that it calls, takes a derivative.
    pub fn takes_derivatives(&self, root: FunctionId) -> bool {
        let mut is_seen = self.functions.map(|function| function.linkage.is_library());
        let mut pending = vec![root];
        while let Some(function) = pending.pop() {
            for statement in self.functions[function].body.iter().flat_map(|body| statements(&body.block)) {
                match *statement {
                    Statement::Let(_, Expression::Derivative(..)) => return true,
                    Statement::Call { callee, .. } if !std::mem::replace(&mut is_seen[callee], true) => {
                        pending.push(callee);
                    }
                    _ => {}
                }
            }
        }
        false
    }

    /// Whether a function, or any that it calls, has an [`Expression::Broadcast`].
    pub fn broadcasts(&self, root: FunctionId) -> bool {
        let bodies = self.reachable_from(root).into_iter().flat_map(|id| &self.functions[id].body);
        bodies
            .flat_map(|body| statements(&body.block))
            .any(|it| matches!(it, Statement::Let(_, Expression::Broadcast(..))))
    }

    /// A function, and then each that it calls, directly or not.
    pub fn reachable_from(&self, root: FunctionId) -> Vec<FunctionId> {
        let mut is_seen = self.functions.map(|_| false);
        is_seen[root] = true;
        let (mut found, mut next) = (vec![root], 0);
        while let Some(&function) = found.get(next) {
            found.extend(self.callees(function).filter(|&callee| !std::mem::replace(&mut is_seen[callee], true)));
            next += 1;
        }
        found
    }

    /// Every function, each after all that it calls.
    ///
    /// # Errors
    /// Functions that each call the next, and of which the last calls the first.
    pub fn callees_first(&self) -> Result<Vec<FunctionId>, Vec<FunctionId>> {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            Unseen,
            Open,
            Done,
        }
        let mut states: Arena<FunctionId, State> = self.functions.map(|_| State::Unseen);
        let mut order = Vec::new();
        for root in self.functions.handles() {
            if states[root] == State::Done {
                continue;
            }
            let mut path = vec![(root, self.callees(root))];
            while let Some((function, callees)) = path.last_mut() {
                states[*function] = State::Open;
                match callees.find(|&callee| states[callee] != State::Done) {
                    Some(callee) if states[callee] == State::Open => {
                        return Err(path.iter().map(|step| step.0).skip_while(|&step| step != callee).collect());
                    }
                    Some(callee) => path.push((callee, self.callees(callee))),
                    None => {
                        states[*function] = State::Done;
                        order.push(*function);
                        path.pop();
                    }
                }
            }
        }
        Ok(order)
    }
}
