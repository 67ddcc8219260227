//! Keeps the names of WGSL's `let`s for a trace.
//!
//! naga names only variables in the SPIR-V that it writes. So each `let` is also stored in a variable of its name, which
//! nothing reads, and which a shader that is not traced therefore loses again.

use naga::proc::TypeResolution;
use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{Block, Expression, Function, Handle, LocalVariable, Module, Statement, Type, TypeInner, UniqueArena};

/// A larger struct is more than a trace shows.
const MAX_STRUCT_BYTES: u32 = 256;

/// The module must be validated again afterwards.
pub(super) fn store_in_variables(module: &mut Module, info: &ModuleInfo) {
    let functions = module.functions.iter_mut().map(|(handle, function)| (function, &info[handle]));
    let entry_points = module.entry_points.iter_mut().enumerate();
    for (function, info) in functions.chain(entry_points.map(|(at, it)| (&mut it.function, info.get_entry_point(at)))) {
        let mut body = std::mem::take(&mut function.body);
        Rewriter { function, info, types: &mut module.types }.block(&mut body);
        function.body = body;
    }
}

struct Rewriter<'a> {
    function: &'a mut Function,
    info: &'a FunctionInfo,
    types: &'a mut UniqueArena<Type>,
}

impl Rewriter<'_> {
    fn block(&mut self, block: &mut Block) {
        for (mut statement, span) in std::mem::take(block).span_into_iter() {
            let mut defined = Vec::new();
            match &mut statement {
                Statement::Emit(range) => defined.extend(range.clone()),
                Statement::Call { result, .. } | Statement::Atomic { result, .. } => defined.extend(*result),
                Statement::Block(inner) => self.block(inner),
                Statement::If { accept: first, reject: second, .. }
                | Statement::Loop { body: first, continuing: second, .. } => {
                    self.block(first);
                    self.block(second);
                }
                Statement::Switch { cases, .. } => cases.iter_mut().for_each(|case| self.block(&mut case.body)),
                _ => {}
            }
            block.push(statement, span);
            for value in defined {
                block.extend(self.store(value));
            }
        }
    }

    fn store(&mut self, value: Handle<Expression>) -> Option<(Statement, naga::Span)> {
        let name = self.function.named_expressions.get(&value)?.clone();
        let (resolution, span) = (&self.info[value].ty, self.function.expressions.get_span(value));
        match *resolution.inner_with(self.types) {
            TypeInner::Scalar(_) | TypeInner::Vector { .. } | TypeInner::Matrix { .. } => {}
            TypeInner::Struct { span: ..=MAX_STRUCT_BYTES, .. } => {}
            _ => return None,
        }
        let ty = match resolution {
            TypeResolution::Handle(ty) => *ty,
            TypeResolution::Value(inner) => self.types.insert(Type { name: None, inner: inner.clone() }, span),
        };
        let variable = self.function.local_variables.append(LocalVariable { name: Some(name), ty, init: None }, span);
        let pointer = self.function.expressions.append(Expression::LocalVariable(variable), span);
        Some((Statement::Store { pointer, value }, span))
    }
}
