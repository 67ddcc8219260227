//! Built-in functions and methods. The transcendental functions and texture filtering are routines of MIR's library.

mod component;
mod geometry;
mod texture;

pub(super) use geometry::matrix_product;

use qlpipe_mir::build::{Term, constant};
use qlpipe_mir::source::Span;
use qlpipe_mir::{FaultKind, Format, FormatPiece, Math, Routine, Scalar, Statement, StepKind};

use super::function::{Flow, Lowerer};
use super::storage::Datum;
use super::tree::Tree;
use super::unit::{Purpose, StageOnly};
use super::variable::{fixed_len, slice_len};
use crate::builtin::{Builtin, Form};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{ExprId, ExprKind, TextPiece};
use crate::ty::{Substitution, Ty};
use crate::typeck::Input;

impl<'a> Lowerer<'a, '_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, inputs: &[Input], span: Span) -> Flow {
        use Builtin::*;
        let code = self.code;
        if builtin == Print {
            return self.print(inputs[0].value, span);
        }
        if builtin == Assert {
            return self.assertion(inputs, span);
        }
        if builtin.form() == Form::Atomic {
            return self.atomic(builtin, inputs);
        }
        // The length of an array in shared memory needs no copy of the array.
        if builtin == Len && self.shared_place(inputs[0].value)?.is_some() {
            return Ok(constant(fixed_len(&self.ty(inputs[0].value)) as i32).into());
        }
        let arguments = self.inputs(inputs, &Substitution::default())?;
        match builtin {
            // Outside a shader there is no fragment to drop, and a test must not turn into a helper that cannot fail.
            Discard if self.unit.purpose != Purpose::Shader => {}
            Discard => {
                self.unit.stage_only.entry((self.id, StageOnly::Discard)).or_insert(span);
                self.trace_mark(StepKind::Discard, span, "")?;
                code.push(Statement::Discard);
            }
            LoadU8 | LoadU16 | LoadU32 | StoreU8 | StoreU16 | StoreU32 => {
                return Ok(self.buffer_access(builtin, &arguments));
            }
            BufferSize => return Ok(code.only(&arguments[0]).apply(qlpipe_mir::Expression::BufferSize).into()),
            Barrier => self.barrier(span),
            Len => {
                let len = match self.ty(inputs[0].value) {
                    Ty::Slice(_) => slice_len(code.only(&arguments[0])),
                    Ty::Buffer(element) => self.buffer_len(code.only(&arguments[0]), &element, span)?,
                    ty => code.term(constant(fixed_len(&ty))),
                };
                return Ok(len.convert(Scalar::I32).into());
            }
            _ if let Some(Ty::Texture(texture)) = inputs.first().map(|receiver| self.ty(receiver.value)) => {
                return self.texture_method(builtin, texture, (inputs, &arguments), span);
            }
            _ => return self.mathematical(builtin, &arguments, span),
        }
        Ok(Datum::VOID)
    }

    fn mathematical(&mut self, builtin: Builtin, arguments: &[Datum], span: Span) -> Flow {
        let mut arguments: Vec<Vec<Term<'a>>> = arguments.iter().map(|argument| self.code.terms(argument)).collect();
        let Form::ComponentWise(_, _, results) = builtin.form() else {
            return Ok(geometry::special(builtin, &arguments));
        };
        let width = arguments.iter().map(Vec::len).max().unwrap_or(1);
        arguments.iter_mut().for_each(|components| components.resize(width, components[0]));
        if let Some(result) = geometry::across_components(builtin, &arguments) {
            return Ok(Datum::of_terms(result));
        }
        let mut outputs = vec![Vec::new(); results.len()];
        for component in 0..width {
            let scalars: Vec<_> = arguments.iter().map(|argument| argument[component]).collect();
            let results = match component::expand(builtin, &scalars) {
                Some(results) => results,
                None => {
                    let function = Math::ALL.iter().find(|function| function.name() == builtin.name());
                    self.call_library(Routine::Math(*function.expect("it is a formula or a routine")), &scalars, span)?
                }
            };
            outputs.iter_mut().zip(results).for_each(|(output, result)| output.push(result));
        }
        let mut outputs: Vec<_> = outputs.into_iter().map(Datum::of_terms).collect();
        Ok(if outputs.len() == 1 { outputs.remove(0) } else { Tree::Group(outputs) })
    }

    fn assertion(&mut self, inputs: &[Input], span: Span) -> Flow {
        let argument = |position| inputs.iter().find(|input| input.position == position).map(|input| input.value);
        let message = argument(1).and_then(|message| match &self.hir.exprs[message].kind {
            ExprKind::Text(pieces) if let [TextPiece::Text(text)] = &pieces[..] => Some(text.as_str().into()),
            _ => None,
        });
        let holds = self.term(argument(0).expect("the checker demands a condition"))?;
        self.check(holds, FaultKind::AssertionFailed(message), span);
        Ok(Datum::VOID)
    }

    fn print(&mut self, argument: ExprId, span: Span) -> Flow {
        let lone = [TextPiece::Value(argument)];
        let written = match &self.hir.exprs[argument].kind {
            ExprKind::Text(pieces) => pieces.as_slice(),
            _ => &lone,
        };
        let (mut pieces, mut operands) = (Vec::new(), Vec::new());
        for piece in written {
            pieces.push(match *piece {
                TextPiece::Text(ref text) => FormatPiece::Text(text.clone()),
                TextPiece::Value(value) => {
                    operands.extend(self.code.terms(&self.evaluate(value)?).iter().map(|term| term.operand));
                    let unprintable = || {
                        Diagnostic::error(
                            Code::TypeMismatch,
                            self.span(value),
                            "a function or a buffer cannot be printed",
                        )
                    };
                    FormatPiece::Value(self.session.describe(&self.ty(value), span)?.ok_or_else(unprintable)?)
                }
            });
            self.session.spend(operands.len(), span)?;
        }
        self.code.push(Statement::Print(self.unit.module.formats.push(Format { pieces, span }), operands));
        Ok(Datum::VOID)
    }
}
