//! Lowering for a trace: each call, store to a named variable and branch also prints what it did.
//!
//! A `Print` changes no value, so the traced shader gives the same bits as the plain one.

use qlpipe_mir::build::Term;
use qlpipe_mir::{self as mir, Format, FormatPiece, Scalar, StageKind, Statement, StepKind};

use super::Lowerer;
use super::pointer::{Pointer, TraceText};
use super::types::{Kind, Type};
use super::value::{Data, Value, known_u32};
use crate::Module;
use crate::error::Result;
use crate::module::{Id, InstructionId, Target};

/// A value with more scalars than this is not shown.
const MAX_SHOWN: usize = 64;

impl TraceText {
    fn new(text: impl Into<String>) -> Self {
        Self { pieces: vec![FormatPiece::Text(text.into())], operands: Vec::new() }
    }

    fn text(mut self, text: impl Into<String>) -> Self {
        self.pieces.push(FormatPiece::Text(text.into()));
        self
    }

    fn value(mut self, ty: mir::Type, terms: &[Term<'_>]) -> Self {
        self.pieces.push(FormatPiece::Value(ty));
        self.operands.extend(terms.iter().map(|term| term.operand));
        self
    }

    fn data(self, module: &Module, Data { ty, scalars }: &Data<'_>) -> Self {
        if scalars.len() > MAX_SHOWN {
            self.text("...")
        } else {
            self.value(ty.describe(module), &ty.in_leaf_order(scalars))
        }
    }

    /// The path to one part of a `ty`.
    pub fn step(&self, module: &Module, ty: &Type, index: Term<'_>) -> Self {
        let path = self.clone();
        match (&ty.kind, known_u32(index)) {
            (Kind::Vector(..), Some(at @ 0..4)) => path.text([".x", ".y", ".z", ".w"][at as usize]),
            (Kind::Struct { id, .. }, Some(at)) => path
                .text(module.name(Target(*id, Some(at))).map_or_else(|| format!("._{at}"), |name| format!(".{name}"))),
            _ => path.text("[").value(mir::Type::Scalar(Scalar::I32), &[index.convert(Scalar::I32)]).text("]"),
        }
    }
}

impl<'a> Lowerer<'a> {
    fn is_tracing(&self) -> bool {
        self.options.trace.is_some() && self.kind() != StageKind::Vertex
    }

    /// The name that a trace shows for an id. glslang calls the copy of an argument `param`, and that of an array which
    /// it indexes `indexable`.
    fn traced_name(&self, id: Id) -> Option<&'a str> {
        self.module.name(id).filter(|name| self.is_tracing() && !["param", "indexable"].contains(name))
    }

    fn print(&mut self, kind: StepKind, at: InstructionId, TraceText { pieces, operands }: TraceText) {
        let span = self.span_of(at);
        let is_built_in =
            |sources: &mir::source::Sources| sources.files().any(|(id, file)| id == span.file && file.is_std());
        // These give a fragment's outcome, so they are shown even in built-in code.
        let is_outcome = matches!(kind, StepKind::Discard | StepKind::Depth | StepKind::Output);
        if is_outcome || !self.options.trace.is_some_and(is_built_in) {
            let format = self.shared.result.shader.module.formats.push(Format { pieces, span });
            self.shared.result.steps.insert(format, kind);
            self.code.push(Statement::Print(format, operands));
        }
    }

    /// Gives the pointer to a variable or parameter its name.
    pub(super) fn named(&self, id: Id, pointer: Pointer<'a>) -> Pointer<'a> {
        Pointer { path: self.traced_name(id).map(TraceText::new), ..pointer }
    }

    pub(super) fn trace_call(&mut self, function: Id, declaration: InstructionId) {
        if let Some(name) = self.function_name(function) {
            // naga gives a line only to the call.
            let at = if self.module.line(declaration).is_some() { declaration } else { self.current };
            self.print(StepKind::Call, at, TraceText::new(format!("call {name}")));
        }
    }

    /// glslang appends the types of the parameters to a name.
    fn function_name(&self, function: Id) -> Option<&'a str> {
        self.traced_name(function)?.split('(').next()
    }

    /// Notes an argument, and gives it the name of its parameter.
    pub(super) fn trace_parameter(&mut self, call: InstructionId, id: Id, argument: Value<'a>) -> Result<Value<'a>> {
        // naga gives a parameter no line.
        if self.is_tracing() && self.module.line(self.current).is_none() {
            self.current = call;
        }
        let Value::Pointer(pointer) = argument else {
            self.trace_definition(id, &argument);
            return Ok(argument);
        };
        let pointer = self.named(id, pointer);
        if pointer.path.is_some() && pointer.ty.scalars as usize <= MAX_SHOWN {
            let scalars = self.load(&pointer)?.into();
            self.trace_store(&pointer, &Data { ty: pointer.ty.clone(), scalars });
        }
        Ok(Value::Pointer(pointer))
    }

    /// Notes a result that has a name, as a parameter of WGSL does.
    pub(super) fn trace_definition(&mut self, id: Id, value: &Value<'a>) {
        if let (true, Value::Data(data)) = (self.is_tracing(), value)
            && let Some(name) = self.traced_name(id)
        {
            self.print(StepKind::Value, self.current, TraceText::new(name).text(" = ").data(self.module, data));
        }
    }

    pub(super) fn trace_store(&mut self, pointer: &Pointer<'a>, data: &Data<'a>) {
        if let Some(path) = &pointer.path {
            self.print(StepKind::Value, self.current, path.clone().text(" = ").data(self.module, data));
        }
    }

    pub(super) fn trace_return(&mut self, function: Id, value: Id) -> Result {
        if let Some(name) = self.function_name(function) {
            let line = TraceText::new(format!("{name} returns ")).data(self.module, &self.data(value)?);
            self.print(StepKind::Return, self.current, line);
        }
        Ok(())
    }

    pub(super) fn trace_branch(&mut self, what: &str, value: Term<'a>) {
        if self.is_tracing() {
            let line = TraceText::new(format!("{what}: ")).value(mir::Type::Scalar(value.scalar()), &[value]);
            self.print(StepKind::Branch, self.current, line);
        }
    }

    pub(super) fn trace_discard(&mut self) {
        if self.is_tracing() {
            self.print(StepKind::Discard, self.current, TraceText::new("discard"));
        }
    }

    /// Notes a colour with its name, or else the depth.
    pub(super) fn trace_output(&mut self, color: Option<&str>, channels: &[Term<'a>]) {
        if self.is_tracing() {
            let (scalar, count) = (channels[0].scalar(), channels.len() as u8);
            let ty = if count == 1 { mir::Type::Scalar(scalar) } else { mir::Type::Vector(scalar, count) };
            let line = TraceText::new(format!("output {} = ", color.unwrap_or("depth"))).value(ty, channels);
            self.print(if color.is_some() { StepKind::Output } else { StepKind::Depth }, self.current, line);
        }
    }
}
