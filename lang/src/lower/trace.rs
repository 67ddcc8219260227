//! Lowering for a trace: each binding, assignment, branch and return of the user's code also prints what it did.
//!
//! A `Print` changes no value, so the traced shader gives the same bits as the plain one.

use std::collections::HashMap;

use qlpipe_mir::build::Term;
use qlpipe_mir::source::Span;
use qlpipe_mir::{Format, FormatId, FormatPiece, Shader, StageKind, Statement, StepKind};

use super::function::{Flow, Lowerer};
use super::specialization::Callable;
use super::storage::Datum;
use super::tree::Layout;
use super::unit::Purpose;
use crate::Analysis;
use crate::diagnostic::Diagnostic;
use crate::hir::{Block, ExprId, ExprKind, LocalId, PatternId, PatternKind};
use crate::ty::Ty;
use crate::typeck::{Port, Role, Stage};

/// A value with more words than this is not shown.
const MAX_WORDS: u32 = 64;

/// A shader that prints its steps. Its interface, and the handles of its imports, are those of the plain one.
#[derive(Debug)]
pub struct TracedShader {
    /// The code.
    pub shader: Shader,
    /// The kind of each format, unless it is a [`StepKind::Print`].
    pub steps: HashMap<FormatId, StepKind>,
}

impl Analysis {
    /// Like [`shader`](Self::shader), but for a trace.
    ///
    /// # Errors
    /// As for [`shader`](Self::shader).
    pub fn traced_shader(&self) -> Result<TracedShader, Vec<Diagnostic>> {
        self.lower(|session| {
            session.steps = Some(Default::default());
            let shader = session.shader()?;
            debug_assert_eq!(shader.verify(), Ok(()));
            Ok(TracedShader { shader, steps: session.steps.take().into_iter().flatten().collect() })
        })
    }
}

impl<'a> Lowerer<'a, '_> {
    fn is_traced(&self, span: Span) -> bool {
        self.session.steps.is_some()
            && self.unit.purpose == Purpose::Shader
            && !self.session.analysis.sources().file(span.file).is_std()
            && !self.is_stage(&self.typing.interface.vertex)
    }

    fn is_stage(&self, stage: &Option<Stage>) -> bool {
        matches!((&self.specialization.callable, stage), (Callable::Function(own), Some(stage)) if own.function == stage.function)
    }

    /// The source of a span, on one line.
    fn quote(&self, span: Span) -> String {
        self.session.analysis.sources().text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn print_step(&mut self, kind: StepKind, span: Span, label: String, value: Option<(&Ty, &Datum)>) -> Flow<()> {
        let (mut pieces, mut operands) = (vec![FormatPiece::Text(label)], Vec::new());
        if let Some((ty, datum)) = value {
            match self.session.describe(ty, span)?.filter(|ty| ty.words() <= MAX_WORDS) {
                Some(ty) => {
                    operands.extend(self.code.terms(datum).iter().map(|term| term.operand));
                    pieces.push(FormatPiece::Value(ty));
                }
                None => pieces.push(FormatPiece::Text(format!("<{}>", ty.display(self.hir)))),
            }
        }
        let format = self.unit.module.formats.push(Format { pieces, span });
        self.session.steps.get_or_insert_default().insert(format, kind);
        self.code.push(Statement::Print(format, operands));
        Ok(())
    }

    /// Traces that execution reached a keyword or a pattern.
    pub(super) fn trace_mark(&mut self, kind: StepKind, span: Span, prefix: &str) -> Flow<()> {
        if !self.is_traced(span) {
            return Ok(());
        }
        self.print_step(kind, span, format!("{prefix}{}", self.quote(span)), None)
    }

    /// Notes that a function or closure has been entered, and with what.
    pub(super) fn trace_entry(&mut self, parameters: &[LocalId]) -> Flow<()> {
        let function = &self.unit.module.functions[self.id];
        if !self.is_traced(function.span) {
            return Ok(());
        }
        self.print_step(StepKind::Call, function.span, format!("call {}", function.name), None)?;
        parameters.iter().try_for_each(|&local| self.trace_local(local))
    }

    fn trace_local(&mut self, local: LocalId) -> Flow<()> {
        let (name, ty) = (&self.hir.locals[local].name, self.typing.locals[local].substitute(&self.arguments));
        let value = self.variable(local);
        self.print_step(StepKind::Value, name.span, format!("{name} = "), Some((&ty, &value)))
    }

    /// Notes the value of each name that a pattern has just bound.
    pub(super) fn trace_bindings(&mut self, pattern: PatternId) -> Flow<()> {
        let pattern = &self.hir.patterns[pattern];
        match &pattern.kind {
            _ if !self.is_traced(pattern.span) => Ok(()),
            PatternKind::Binding(local) => self.trace_local(*local),
            kind => kind.children().try_for_each(|inner| self.trace_bindings(inner)),
        }
    }

    /// Notes what has been stored in `target`.
    pub(super) fn trace_assignment(&mut self, target: ExprId, value: &Datum) -> Flow<()> {
        let span = self.span(target);
        if !self.is_traced(span) {
            return Ok(());
        }
        self.print_step(StepKind::Value, span, format!("{} = ", self.quote(span)), Some((&self.ty(target), value)))
    }

    /// Notes that a function or closure returns `result`, the value of `expr`. That of a stage is shown as its outputs.
    pub(super) fn trace_return(&mut self, mut expr: ExprId, result: &Datum) -> Flow<()> {
        let returns_nothing = self.unit.declared[self.id].results.parts()[0] == Layout::VOID;
        if !self.is_traced(self.span(expr)) || returns_nothing || self.is_stage(&self.typing.interface.fragment) {
            return Ok(());
        }
        let ty = self.ty(expr);
        while let ExprKind::Block(Block { tail: Some(tail), .. }) = self.hir.exprs[expr].kind {
            expr = tail;
        }
        let label = format!("{} returns ", self.unit.module.functions[self.id].name);
        self.print_step(StepKind::Return, self.span(expr), label, Some((&ty, result)))
    }

    /// Evaluates the condition of an `if` or `while`, and notes its value.
    pub(super) fn condition(&mut self, keyword: &str, expr: ExprId) -> Flow<Term<'a>> {
        let (holds, span) = (self.term(expr)?, self.span(expr));
        self.note_condition(holds, span);
        if self.is_traced(span) {
            let label = format!("{keyword} {}: ", self.quote(span));
            self.print_step(StepKind::Branch, span, label, Some((&Ty::BOOL, &holds.into())))?;
        }
        Ok(holds)
    }

    /// Notes what a stage's function returned.
    pub(super) fn trace_outputs(&mut self, stage: StageKind, ports: &[Port], result: &Datum) -> Flow<()> {
        for port in ports {
            if stage == StageKind::Fragment && self.is_traced(port.span) {
                let kind = if port.role == Role::Depth { StepKind::Depth } else { StepKind::Output };
                let label = port.field.map_or_else(|| "output = ".to_owned(), |_| format!("output {} = ", port.name));
                let value = port.field.map_or(result, |field| &result.parts()[field as usize]);
                self.print_step(kind, port.span, label, Some((&port.ty, value)))?;
            }
        }
        Ok(())
    }
}
