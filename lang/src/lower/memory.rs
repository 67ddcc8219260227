//! Buffers and workgroup variables: the memory that invocations share.
//!
//! Others may change it at any time, so no value ever refers to it. A path into it gives a byte address, and only the
//! part at the end of the path is copied in or out.

use qlpipe_mir::build::{Term, constant, zero};
use qlpipe_mir::source::Span;
use qlpipe_mir::{Address, AtomicOp, Expression, Operand, Scalar, Statement, Storage, Type};

use super::builder::Builder;
use super::function::{Flow, Lowerer};
use super::storage::{Datum, Projection, Slot};
use super::tree::{Layout, Tree};
use super::unit::{Purpose, StageOnly};
use crate::builtin::Builtin;
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{ExprId, ExprKind, ItemId};
use crate::ty::Ty;
use crate::typeck::{Input, Meaning};

/// A value in shared memory.
pub(super) struct SharedPlace {
    storage: Storage,
    /// In bytes.
    offset: Operand,
    ty: Type,
    /// Present if the place is only these components of the vector `ty`.
    swizzle: Option<Vec<u8>>,
}

impl SharedPlace {
    fn part(&self, code: &Builder, offset: Term<'_>, ty: Type) -> Self {
        Self { storage: self.storage, offset: (code.term(self.offset) + offset).operand, ty, swizzle: None }
    }

    fn address(&self) -> Address {
        Address { storage: self.storage, offset: self.offset }
    }

    /// Its components, columns or fields.
    fn members(&self, code: &Builder) -> Vec<Self> {
        let members = self.ty.buffer_members();
        let member = |(offset, ty): (u32, Type)| self.part(code, code.term(constant(offset)), ty);
        match &self.swizzle {
            Some(components) => components.iter().map(|&it| member(members[usize::from(it)].clone())).collect(),
            None => members.into_iter().map(member).collect(),
        }
    }

    /// An element, column or component, by a `U32` that has been checked.
    fn element(&self, code: &Builder, index: Operand) -> Self {
        let ty = match &self.ty {
            Type::Array(element, _) => Type::clone(element),
            other => other.buffer_members().swap_remove(0).1,
        };
        let mut index = code.term(index);
        if let Some(components) = &self.swizzle {
            let components = components.iter().map(|&it| Slot::Operand(constant(u32::from(it))));
            index = code.read(&Slot::Chosen(index.operand, components.collect()));
        }
        self.part(code, index * index.number(ty.buffer_size()), ty)
    }

    fn project(self, code: &Builder, step: Projection<'_>) -> Self {
        match step {
            Projection::Field(position) => {
                let (offset, ty) = self.ty.buffer_members().swap_remove(position as usize);
                self.part(code, code.term(constant(offset)), ty)
            }
            Projection::Swizzle(&[component]) => self.element(code, constant(u32::from(component))),
            Projection::Swizzle(components) => {
                let original = |&it: &u8| self.swizzle.as_ref().map_or(it, |earlier| earlier[usize::from(it)]);
                Self { swizzle: Some(components.iter().map(original).collect()), ..self }
            }
            Projection::Element(index) => self.element(code, index),
        }
    }

    /// Calls `visit` for each scalar, with its address and the leaf of `datum` that corresponds to it.
    fn for_each_scalar(&self, code: &Builder, datum: &Datum, visit: &dyn Fn(Address, &Slot)) {
        match datum {
            Tree::Leaf(slot) => visit(self.address(), slot),
            Tree::Array(len, _) => code.for_each_index(*len, |index| {
                self.element(code, index).for_each_scalar(code, &code.element(datum, index), visit);
            }),
            _ => {
                let members = self.members(code).into_iter().zip(datum.parts());
                members.for_each(|(member, part)| member.for_each_scalar(code, part, visit));
            }
        }
    }

    /// A private copy of what it holds now.
    pub(super) fn load(&self, code: &Builder, layout: &Layout) -> Datum {
        let copy = code.place_for(layout);
        self.for_each_scalar(code, &copy, &|address, slot| {
            let scalar = code.scalar_in(slot);
            let value = code.value(scalar.in_buffer());
            code.push(Statement::Load(value, address));
            code.write(slot, code.term(Operand::Value(value)).convert(scalar));
        });
        code.load(&copy)
    }

    pub(super) fn store(&self, code: &Builder, value: &Datum) {
        self.for_each_scalar(code, value, &|address, slot| {
            let value = code.read(slot);
            code.push(Statement::Write(address, value.convert(value.scalar().in_buffer()).operand));
        });
    }
}

impl<'a> Lowerer<'a, '_> {
    /// A type that lies in shared memory.
    fn plain_type(&mut self, ty: &Ty, span: Span) -> Flow<Type> {
        self.session.spend(self.session.layout(ty, span)?.nodes(), span)?;
        // A buffer of anything else can be named as a parameter's type, but no such buffer can exist.
        self.session.describe(ty, span)?.filter(|ty| ty.buffer_size() > 0).ok_or_else(|| {
            let message = format!("`{}` holds no data that memory could store", ty.display(self.hir));
            Diagnostic::error(Code::Stage, span, message).into()
        })
    }

    pub(super) fn buffer_len(&mut self, buffer: Term<'a>, element: &Ty, span: Span) -> Flow<Term<'a>> {
        let bytes = buffer.apply(Expression::BufferSize);
        Ok(bytes / bytes.number(self.plain_type(element, span)?.buffer_size()))
    }

    /// The element at a `U32` index that has been checked.
    pub(super) fn buffer_element(
        &mut self,
        buffer: Term<'a>,
        element: &Ty,
        index: Term<'a>,
        span: Span,
    ) -> Flow<SharedPlace> {
        let ty = self.plain_type(element, span)?;
        let offset = (index * index.number(ty.buffer_size())).operand;
        Ok(SharedPlace { storage: Storage::Buffer(buffer.operand), offset, ty, swizzle: None })
    }

    /// A variable is allocated when it is first used.
    fn workgroup_variable(&mut self, item: ItemId, span: Span) -> Flow<SharedPlace> {
        if self.unit.purpose != Purpose::Shader {
            let message = format!("only the compute stage can use `{}`", self.hir.global(item).name);
            return Err(Diagnostic::error(Code::Stage, span, message).into());
        }
        self.unit.stage_only.entry((self.id, StageOnly::WorkgroupMemory)).or_insert(span);
        let ty = self.plain_type(&self.typing.globals[&item], span)?;
        let end = &mut self.unit.workgroup_bytes;
        let offset = *self.unit.workgroup_offsets.entry(item).or_insert_with(|| {
            let start = end.checked_next_multiple_of(ty.buffer_alignment()).unwrap_or(u32::MAX);
            *end = start.saturating_add(ty.buffer_size());
            start
        });
        Ok(SharedPlace { storage: Storage::Workgroup, offset: constant(offset), ty, swizzle: None })
    }

    /// Evaluates the path to a place in shared memory. For any other expression it evaluates nothing.
    pub(super) fn shared_place(&mut self, expr: ExprId) -> Flow<Option<SharedPlace>> {
        let span = self.span(expr);
        let Some(base) = self.typing.base_of(self.hir, expr) else {
            return match self.typing.meanings[expr] {
                Some(Meaning::Global(item)) if self.hir.global(item).is_workgroup() => {
                    self.workgroup_variable(item, span).map(Some)
                }
                _ => Ok(None),
            };
        };
        if let (&ExprKind::Index { index, .. }, Ty::Buffer(_)) = (&self.hir.exprs[expr].kind, &self.typing.exprs[base])
        {
            let (buffer, index, element) = (self.term(base)?, self.term(index)?, self.ty(expr));
            let len = self.buffer_len(buffer, &element, span)?;
            let index = self.checked_index(index, len, span);
            return self.buffer_element(buffer, &element, index, span).map(Some);
        }
        let Some(place) = self.shared_place(base)? else { return Ok(None) };
        Ok(Some(place.project(self.code, self.step(expr, base)?)))
    }

    pub(super) fn atomic(&mut self, builtin: Builtin, inputs: &[Input]) -> Flow {
        let (code, mut place, mut operands) = (self.code, None, [constant(0_u32); 3]);
        for input in inputs {
            match input.position {
                0 => place = self.shared_place(input.value)?,
                position => operands[position as usize] = self.term(input.value)?.operand,
            }
        }
        let Some(place @ SharedPlace { ty: Type::Scalar(scalar), .. }) = place else {
            unreachable!("the type checker saw an integer in shared memory")
        };
        let (op, value) = atomic_operation(builtin, scalar, operands);
        let result = code.value(scalar);
        code.push(Statement::Atomic { result, op, address: place.address(), value });
        Ok(if builtin == Builtin::AtomicStore { Datum::VOID } else { Operand::Value(result).into() })
    }

    /// Outside a shader there is no other invocation to wait for.
    pub(super) fn barrier(&mut self, span: Span) {
        if self.unit.purpose == Purpose::Shader {
            self.unit.stage_only.entry((self.id, StageOnly::Barrier)).or_insert(span);
            self.unit.barriers.entry(self.id).or_default().push(span);
            self.code.push(Statement::Barrier);
        }
    }
}

/// `operands` are by parameter position. The first, for the place, is ignored.
pub(super) fn atomic_operation(
    builtin: Builtin,
    scalar: Scalar,
    [_, first, second]: [Operand; 3],
) -> (AtomicOp, Operand) {
    match builtin {
        Builtin::AtomicLoad => (AtomicOp::Or, zero(scalar)),
        Builtin::AtomicStore | Builtin::AtomicExchange => (AtomicOp::Exchange, first),
        Builtin::AtomicAdd => (AtomicOp::Add, first),
        Builtin::AtomicSub => (AtomicOp::Subtract, first),
        Builtin::AtomicMin => (AtomicOp::Min, first),
        Builtin::AtomicMax => (AtomicOp::Max, first),
        Builtin::AtomicAnd => (AtomicOp::And, first),
        Builtin::AtomicOr => (AtomicOp::Or, first),
        Builtin::AtomicXor => (AtomicOp::Xor, first),
        Builtin::AtomicCompareExchange => (AtomicOp::CompareExchange(first), second),
        _ => unreachable!("`{}` is not atomic", builtin.name()),
    }
}
