//! The linker: copies the code of each declared [`Routine`] from a library into a module.

use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use crate::arena::{Arena, Handle};
use crate::{
    BinaryOp, Block, Expression, Function, FunctionId, Linkage, Memory, Module, Operand, Routine, Scalar, Shader,
    Statement, Value,
};

/// A source of code for routines.
pub trait Library: Debug + Sync + RefUnwindSafe {
    /// Changes whenever a definition may. It lets a cache identify a module without linking it.
    fn fingerprint(&self) -> &str;

    /// A module whose first function implements the routine. It may declare other routines.
    ///
    /// Its loops must end soon for any input, and it must neither print nor import. Its checks are dropped.
    fn define(&self, routine: Routine) -> Arc<Module>;
}

impl Hash for dyn Library {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint().hash(state);
    }
}

impl Shader {
    /// A copy whose module is [linked](Module::link).
    pub fn linked(&self) -> Self {
        let mut shader = self.clone();
        shader.module.link();
        shader
    }
}

impl Module {
    /// Gives every declared routine its body, which code needs before it can run. Existing handles stay valid.
    ///
    /// # Panics
    /// If the module declares a routine and has no library, which [`verify`](Self::verify) rejects.
    pub fn link(&mut self) {
        // A definition can declare further routines, which are appended.
        let mut next = 0;
        while next < self.functions.len() {
            let id = FunctionId::from_index(next);
            if let Function { linkage: Linkage::Library(routine), body: None, .. } = self.functions[id] {
                self.copy_in(id, &self.library.expect("a module with routines has a library").define(routine));
            }
            next += 1;
        }
    }

    fn copy_in(&mut self, declaration: FunctionId, definition: &Module) {
        let span = self.functions[declaration].span;
        let place = |(id, function): (FunctionId, &Function)| match function.linkage {
            _ if id.index() == 0 => declaration,
            linkage @ Linkage::Library(routine) => {
                let declared = self.functions.handles().find(|&id| self.functions[id].linkage == linkage);
                declared.unwrap_or_else(|| self.functions.push(Function::routine(routine, span)))
            }
            _ => {
                let (name, signature) = (function.name.clone(), function.signature.clone());
                self.functions.push(Function { name, span, linkage: Linkage::LibraryInternal, signature, body: None })
            }
        };
        let functions = definition.functions.iter().map(place).collect();
        let relocation = Relocation { functions, constants: self.constants.len() as u32 };
        self.constants.extend(&definition.constants);
        for (id, function) in definition.functions.iter() {
            let Some(mut body) = function.body.clone() else { continue };
            relocation.apply(&mut body.block, &mut body.values);
            self.functions[relocation.functions[id]].body = Some(body);
        }
    }
}

/// Where the parts of a definition are in the module that it is copied into.
struct Relocation {
    functions: Arena<FunctionId, FunctionId>,
    /// The index of its first constant.
    constants: u32,
}

impl Relocation {
    fn apply(&self, block: &mut Block, values: &mut Arena<Value, Scalar>) {
        for mut statement in std::mem::take(block) {
            statement.blocks_mut().for_each(|inner| self.apply(inner, values));
            match &mut statement {
                Statement::Check(..) => continue,
                Statement::Call { callee, .. } => *callee = self.functions[*callee],
                Statement::Loop { bound, budget, .. } => (*bound, *budget) = (None, None),
                Statement::Let(_, Expression::Read(Memory::Constants, index)) => {
                    let (moved, start) = (values.push(Scalar::U32), Operand::Constant(self.constants.into()));
                    block.push(Statement::Let(moved, Expression::Binary(BinaryOp::Add, *index, start)));
                    *index = Operand::Value(moved);
                }
                _ => {}
            }
            block.push(statement);
        }
    }
}
