//! The calls between functions: what a function reaches, and an order with callees first.

use crate::arena::Arena;
use crate::{Expression, FunctionId, Module, Statement, statements};

impl Module {
    /// Every statement of a function. A declaration has none.
    pub(crate) fn statements_in(&self, function: FunctionId) -> impl Iterator<Item = &Statement> {
        self.functions[function].body.iter().flat_map(|body| statements(&body.block))
    }

    /// Every statement of a function and of those that it calls, directly or not.
    pub(crate) fn reachable_statements(&self, root: FunctionId) -> impl Iterator<Item = &Statement> {
        self.reachable_from(root).into_iter().flat_map(|function| self.statements_in(function))
    }

    /// The callee of each call in a function.
    pub fn callees(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> {
        self.statements_in(function).filter_map(|statement| match statement {
            Statement::Call { callee, .. } => Some(*callee),
            _ => None,
        })
    }

    /// Whether a function, or any that it calls, has an [`Expression::Broadcast`].
    pub(crate) fn broadcasts(&self, root: FunctionId) -> bool {
        self.reachable_statements(root).any(|it| matches!(it, Statement::Let(_, Expression::Broadcast(..))))
    }

    /// Whether a function, or any that it calls, takes a derivative.
    pub fn takes_derivatives(&self, root: FunctionId) -> bool {
        let mut is_seen = self.functions.map(|function| function.linkage.is_library());
        let mut pending = vec![root];
        while let Some(function) = pending.pop() {
            for statement in self.statements_in(function) {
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
