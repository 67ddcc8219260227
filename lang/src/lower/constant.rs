//! Consts, statics and uniforms. An initialiser is lowered to a module of its own, which the interpreter runs once.

use qlpipe_mir::arena::Handle;
use qlpipe_mir::build::constant;
use qlpipe_mir::interpret::{Error, Interpreter, Isolated};
use qlpipe_mir::source::Span;
use qlpipe_mir::{Literal, Memory};

use super::function::{Flow, Lowerer};
use super::session::{Binding, ConstantValue, Evaluation, Session};
use super::specialization::{Callable, Specialization};
use super::storage::Datum;
use super::tree::Tree;
use super::unit::Purpose;
use super::{Lowered, limits};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::ItemId;
use crate::ty::Ty;

impl Session<'_> {
    fn evaluate(&mut self, item: ItemId, used: Span) -> Lowered<Evaluation> {
        let name = &self.hir.global(item).name;
        match self.globals.get(&item) {
            Some(Evaluation::Started) => {
                let error =
                    Diagnostic::error(Code::Cycle, used, format!("`{name}` is needed to work out its own value"));
                return Err(error.with_related(name.span, "declared here").into());
            }
            Some(done) => return Ok(done.clone()),
            None => self.globals.insert(item, Evaluation::Started),
        };
        let specialization = Specialization { callable: Callable::Global(item), parameters: Tree::VOID };
        let (mut unit, entries) = self.lower(Purpose::Constant, &[specialization])?;
        unit.module.link();
        debug_assert_eq!(unit.module.verify(), Ok(()));
        let step_limit = limits::CONSTANT_STEPS.min(limits::ALL_CONSTANT_STEPS - self.constant_steps);
        let interpreter = Interpreter { step_limit: Some(step_limit), ..Interpreter::new(&unit.module) };
        let global = match interpreter.run_counting(entries[0], &[], &mut Isolated, &mut self.constant_steps) {
            Ok(returned) => {
                let (mut scalars, mut arrays) = (returned.scalars.into_iter(), returned.arrays.into_iter());
                let value = unit.declared[entries[0]].results.parts()[0].map(|&scalar, count| match count {
                    None => scalars.next().into_iter().collect(),
                    Some(0) => vec![Literal::from_bits(scalar, 0)],
                    Some(_) => arrays.next().unwrap_or_default(),
                });
                Evaluation::Known(value.into())
            }
            Err(Error::Host(function, _)) => Evaluation::NeedsHost(function),
            Err(Error::StepLimit(_)) if step_limit < limits::CONSTANT_STEPS => {
                let message = format!("cannot work out `{name}`: the constants together take too many steps");
                return Err(limits::exceeded(name.span, message));
            }
            Err(error) => {
                let code = if matches!(error, Error::Fault(_)) { Code::Fault } else { Code::Limit };
                let failure = Diagnostic::error(code, error.span(), format!("cannot work out `{name}`: {error}"));
                let elsewhere = error.span() != name.span;
                return Err(if elsewhere { failure.with_related(name.span, "declared here") } else { failure }.into());
            }
        };
        self.globals.insert(item, global.clone());
        Ok(global)
    }

    /// The default of a uniform, given any of its declarations.
    pub(super) fn uniform_default(&mut self, item: ItemId) -> Lowered<Option<ConstantValue>> {
        let mut uniforms = self.typing.interface.uniforms.iter();
        let first = uniforms.find(|uniform| uniform.items.contains(&item)).map_or(item, |uniform| uniform.items[0]);
        let Some(value) = self.hir.global(first).value else { return Ok(None) };
        let span = self.hir.exprs[value].span;
        match self.evaluate(first, span)? {
            Evaluation::Known(known) => Ok(Some(known)),
            Evaluation::Started => unreachable!("an evaluation that has started ends in a value or an error"),
            Evaluation::NeedsHost(function) => {
                let error = Diagnostic::error(Code::NotConstant, span, "a uniform's default cannot call the host");
                Err(error.with_related(function, "it calls this function").into())
            }
        }
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn global(&mut self, item: ItemId, span: Span) -> Flow {
        if self.hir.global(item).is_uniform() {
            return self.uniform(item, span);
        }
        match self.session.evaluate(item, span)? {
            Evaluation::Known(known) => Ok(self.known(item, &known)),
            Evaluation::Started | Evaluation::NeedsHost(_) => {
                Ok(self.invoke(Callable::Global(item), Vec::new(), span)?.into_part(0))
            }
        }
    }

    fn known(&mut self, item: ItemId, known: &ConstantValue) -> Datum {
        let place = || known.map(|literals, _| self.code.literals(literals));
        self.unit.globals.entry(item).or_insert_with(place).clone()
    }

    fn uniform(&mut self, item: ItemId, span: Span) -> Flow {
        let (name, ty) = (&self.hir.global(item).name, &self.typing.globals[&item]);
        let layout = self.session.layout(ty, span)?;
        self.unit.used_uniforms.entry(self.id).or_default().push(item);
        match self.unit.purpose {
            Purpose::Shader => Ok(match self.session.bindings[&item] {
                Binding::Data { offset, .. } => {
                    self.code.in_memory(&layout, Memory::Uniforms, self.code.term(constant(offset)))
                }
                Binding::Buffer(buffer) => constant(buffer.index() as u32).into(),
                Binding::Resource(resource) => constant(resource.index() as u32).into(),
            }),
            Purpose::Constant => {
                let message = format!("an initialiser cannot read `{name}`, which the host sets later");
                Err(Diagnostic::error(Code::NotConstant, span, message)
                    .with_help("compute the value in a function")
                    .into())
            }
            Purpose::Program if matches!(ty, Ty::Texture(_) | Ty::Slice(_) | Ty::Buffer(_)) => {
                let message = format!("only a shader can read `{name}`: nothing binds it in a program or a test");
                Err(Diagnostic::error(Code::Stage, span, message).into())
            }
            Purpose::Program => Ok(match self.session.uniform_default(item)? {
                Some(known) => self.known(item, &known),
                None => Datum::zeroed(&layout),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{NoFiles, analyze};

    #[test]
    fn constants_share_one_allowance_of_steps() {
        let text = "fn sum() -> I32 { var sum = 0; for i in 0..100 { sum += i }; sum }
            const A: I32 = sum()\nconst B: I32 = sum()\nfn main() -> I32 { A + B }";
        let analysis = analyze("a.ql".as_ref(), text, &NoFiles);
        let lower = |spent| {
            let mut session = Session::new(&analysis);
            session.constant_steps = spent;
            session.program(analysis.typing().interface.main, &[]).map(|_| session.constant_steps - spent)
        };
        let needed = lower(0).unwrap();
        assert_eq!(lower(limits::ALL_CONSTANT_STEPS - needed), Ok(needed));
        let error = lower(limits::ALL_CONSTANT_STEPS - needed + 1).unwrap_err();
        assert_eq!(error.message, "cannot work out `B`: the constants together take too many steps");
    }
}
