//! Bindings, projections and assignment.

use foldhash::HashSet;
use qlpipe_mir::arena::Handle;
use qlpipe_mir::build::{Term, constant};
use qlpipe_mir::source::Span;
use qlpipe_mir::{ArrayId, Expression, FaultKind, Memory, Scalar};

use super::function::{Flow, Lowerer};
use super::layout::length;
use super::memory::SharedPlace;
use super::specialization::Callable;
use super::storage::{Datum, Projection, Slot};
use super::tree::{Layout, Tree};
use crate::hir::{BinaryOperator, ExprId, ExprKind, LocalId, Receiver};
use crate::ty::Ty;
use crate::typeck::{Callee, Meaning};

/// The target of an assignment, with its indices evaluated and checked.
pub(super) struct Target<'s> {
    root: Root,
    path: Vec<Projection<'s>>,
}

enum Root {
    Variable(LocalId),
    /// A store to it could never be observed, so none is emitted.
    Temporary(Datum),
    /// With the whole path applied, and the layout of what it holds.
    Shared(SharedPlace, Layout),
}

impl<'a, 's> Lowerer<'a, 's> {
    /// Binds a local. Arrays with an index of `fresh` or more belong to the value alone, so a `var` can reuse them.
    pub(super) fn bind_local(&mut self, local: LocalId, value: &Datum, fresh: usize) {
        if !self.hir.locals[local].is_mutable {
            let value = self.snapshot(value);
            self.locals.insert(local, value);
            return;
        }
        let storage = value.map(|slot, count| {
            let spare = self.code.filled_array(slot, count).filter(|array| array.index() >= fresh);
            let borrowed =
                slot.array().filter(|array| count.is_some() && self.code.body().array_references.contains(array));
            let slot = match spare.or(borrowed) {
                Some(array) if !self.mutable_arrays.contains(&array) => slot.clone(),
                _ => self.code.duplicate(slot, count),
            };
            self.mutable_arrays.extend(slot.array());
            slot
        });
        if storage.holds_function() {
            self.target_sets.insert(local, self.code.layout(&storage));
        }
        self.locals.insert(local, storage);
    }

    /// Where a local is, with just the targets that it may hold here.
    pub(super) fn variable(&mut self, local: LocalId) -> Datum {
        let storage = self.locals.get_mut(&local).expect("a local is bound before it is used");
        let Some(layout) = self.target_sets.get(&local) else { return storage.clone() };
        self.code.grow(storage, layout);
        self.mutable_arrays.extend(storage.leaves().into_iter().filter_map(|(slot, _)| slot.array()));
        storage.with_targets(layout)
    }

    /// Whether a local has storage here. A closure has only the value of a `var` that it captures.
    fn is_variable(&self, local: LocalId) -> bool {
        let is_captured = matches!(self.specialization.callable, Callable::Closure(closure, _) if self.captures(closure).contains(&local));
        self.hir.locals[local].is_mutable && !is_captured
    }

    fn is_mutable_array(&self, slot: &Slot) -> bool {
        slot.array().is_some_and(|array| self.mutable_arrays.contains(&array))
    }

    /// The value that a place holds now, which no later assignment can change.
    pub(super) fn snapshot(&self, datum: &Datum) -> Datum {
        datum.map(|slot, count| match count {
            None => Slot::Operand(self.code.read(slot).operand),
            Some(_) if self.is_mutable_array(slot) => self.code.duplicate(slot, count),
            Some(_) => slot.clone(),
        })
    }

    /// The value that a place holds now, valid until `later` have been evaluated. Arrays are copied only if those may
    /// assign.
    pub(super) fn keep(&self, datum: &Datum, later: impl IntoIterator<Item = ExprId>) -> Datum {
        let at_risk = datum.leaves().into_iter().any(|(slot, count)| count.is_some() && self.is_mutable_array(slot));
        if at_risk && later.into_iter().any(|expr| self.may_assign(expr)) {
            self.snapshot(datum)
        } else {
            self.code.load(datum)
        }
    }

    pub(super) fn may_assign(&self, expr: ExprId) -> bool {
        let kind = &self.hir.exprs[expr].kind;
        let mut assigns = match &self.typing.meanings[expr] {
            Some(Meaning::Call(Callee::Function(instance), _)) => {
                self.hir.function(instance.function).receiver == Some(Receiver::Var)
            }
            _ => matches!(kind, ExprKind::Assign { .. }),
        };
        kind.for_each_child(|child| assigns = assigns || self.may_assign(child));
        assigns
    }

    /// Evaluates what a projection has besides its base.
    pub(super) fn step(&mut self, expr: ExprId, base: ExprId) -> Flow<Projection<'s>> {
        let index = match self.hir.exprs[expr].kind {
            ExprKind::Index { index, .. } => Some(self.term(index)?),
            _ => None,
        };
        Ok(match (&self.typing.meanings[expr], index) {
            (Some(Meaning::Field(position)), _) => Projection::Field(*position),
            (Some(Meaning::Swizzle(components)), _) => Projection::Swizzle(components),
            (_, Some(index)) => {
                let len = self.code.term(constant(fixed_len(&self.ty(base))));
                Projection::Element(self.checked_index(index, len, self.span(expr)).operand)
            }
            _ => unreachable!("a projection takes a field, components or an element"),
        })
    }

    /// An index of any integer type as a `U32` below `len`.
    pub(super) fn checked_index(&mut self, index: Term<'a>, len: Term<'a>, span: Span) -> Term<'a> {
        // A negative index becomes larger than any length.
        let unsigned = if index.scalar().bits() == 64 { Scalar::U64 } else { Scalar::U32 };
        let index = index.convert(unsigned);
        self.check(index.less(len.convert(unsigned)), FaultKind::IndexOutOfRange, span);
        index.convert(Scalar::U32)
    }

    fn apply(&self, base: Datum, step: Projection<'_>) -> Datum {
        match step {
            Projection::Field(position) => base.into_part(position),
            Projection::Swizzle(components) => {
                let leaves = base.leaves();
                Tree::vector(components.iter().map(|&component| leaves[usize::from(component)].0.clone()))
            }
            Projection::Element(index) => self.code.element(&base, index),
        }
    }

    pub(super) fn projection(&mut self, expr: ExprId) -> Flow {
        if let Some(place) = self.shared_place(expr)? {
            return Ok(place.load(self.code, &self.session.layout(&self.ty(expr), self.span(expr))?));
        }
        let base = self.typing.base_of(self.hir, expr).expect("a projection has a base");
        let mut datum = self.evaluate(base)?;
        if let ExprKind::Index { index, .. } = self.hir.exprs[expr].kind {
            if self.may_assign(index) {
                datum = self.snapshot(&datum);
            }
            if let Ty::Slice(element) = self.ty(base) {
                let (resource, index) = (self.code.only(&datum), self.term(index)?);
                let index = self.checked_index(index, slice_len(resource), self.span(expr));
                return self.slice_element(resource, &element, index, self.span(expr));
            }
        }
        let step = self.step(expr, base)?;
        Ok(self.apply(datum, step))
    }

    pub(super) fn slice_element(&self, resource: Term<'a>, element: &Ty, index: Term<'a>, span: Span) -> Flow {
        let layout = self.session.layout(element, span)?;
        let start = index * index.number(layout.words()) + index.number(1);
        Ok(self.code.in_memory(&layout, Memory::Resource(resource.operand), start))
    }

    pub(super) fn target(&mut self, expr: ExprId) -> Flow<Target<'s>> {
        if let Some(place) = self.shared_place(expr)? {
            let layout = self.session.layout(&self.ty(expr), self.span(expr))?;
            return Ok(Target { root: Root::Shared(place, layout), path: Vec::new() });
        }
        if let Some(base) = self.typing.base_of(self.hir, expr).filter(|&base| !matches!(self.ty(base), Ty::Slice(_))) {
            let mut target = self.target(base)?;
            target.path.push(self.step(expr, base)?);
            return Ok(target);
        }
        let root = match self.typing.meanings[expr] {
            Some(Meaning::Local(local)) if self.is_variable(local) && self.ty(expr) != Ty::Never => {
                Root::Variable(local)
            }
            _ => Root::Temporary(self.value(expr)?),
        };
        Ok(Target { root, path: Vec::new() })
    }

    /// The arrays of a target, if a method can change them where they are.
    pub(super) fn borrowable_arrays(&self, target: &Target<'_>, place: &Datum) -> Option<Vec<ArrayId>> {
        let arrays = place.leaves().into_iter().filter(|(_, count)| count.is_some()).map(|(slot, _)| slot.array());
        // The arrays that hold a function's captures depend on its targets, which the method may change.
        let is_plain = matches!(target.root, Root::Variable(_)) && !place.holds_function();
        arrays.collect::<Option<Vec<_>>>().filter(|arrays| is_plain && !arrays.is_empty())
    }

    pub(super) fn place(&mut self, target: &Target<'_>) -> Datum {
        let root = match &target.root {
            Root::Variable(local) => self.variable(*local),
            Root::Temporary(value) => value.clone(),
            Root::Shared(place, layout) => place.load(self.code, layout),
        };
        target.path.iter().fold(root, |datum, &step| self.apply(datum, step))
    }

    /// Stores a loaded value.
    pub(super) fn store(&mut self, target: &Target<'_>, value: &Datum) {
        if let Root::Shared(place, _) = &target.root {
            return place.store(self.code, value);
        }
        let Root::Variable(local) = target.root else { return };
        if let Some(held) = self.target_sets.get_mut(&local).filter(|_| value.holds_function()) {
            note_targets(held, &target.path, self.code.layout(value));
        }
        let place = self.place(target);
        self.code.store(&place, value);
    }

    /// Whether a value refers to an array of the target's variable, as in `pair = (pair[1], pair[0])`.
    fn overlaps(&self, target: &Target<'_>, value: &Datum) -> bool {
        let Root::Variable(local) = target.root else { return false };
        let read: HashSet<_> = value.leaves().into_iter().filter_map(|(slot, count)| count.and(slot.array())).collect();
        !read.is_empty()
            && self.locals[&local]
                .leaves()
                .iter()
                .filter_map(|(slot, _)| slot.array())
                .any(|array| read.contains(&array))
    }

    pub(super) fn assign(
        &mut self,
        expr: ExprId,
        operator: Option<BinaryOperator>,
        target: ExprId,
        value: ExprId,
    ) -> Flow {
        let (written, target) = (target, self.target(target)?);
        let stored = match operator {
            None => {
                let value = self.evaluate(value)?;
                if self.overlaps(&target, &value) { self.snapshot(&value) } else { self.code.load(&value) }
            }
            Some(operator) => {
                let old = self.code.load(&self.place(&target));
                let operand = self.value(value)?;
                self.operate(operator, &old, &operand, self.span(expr))?
            }
        };
        self.store(&target, &stored);
        self.trace_assignment(written, &stored)?;
        Ok(stored)
    }
}

/// Updates what a variable may hold after a store at the end of `path`.
fn note_targets(mut held: &mut Layout, path: &[Projection<'_>], stored: Layout) {
    // The other elements of an array keep what they held.
    let mut replaces = true;
    for step in path {
        held = match (held, step) {
            (Tree::Group(parts), Projection::Field(position)) => &mut parts[*position as usize],
            (Tree::Array(_, element), _) => {
                replaces = false;
                element
            }
            _ => unreachable!("only fields and elements hold functions"),
        };
    }
    if replaces {
        *held = stored;
    } else {
        held.widen(&stored);
    }
}

/// How many elements, columns or components a type has.
pub(super) fn fixed_len(ty: &Ty) -> u32 {
    match ty {
        Ty::Array(_, len) => length(len),
        Ty::Vector(_, size) | Ty::Matrix(size) => (*size).into(),
        _ => unreachable!("nothing else of a fixed size takes an index"),
    }
}

pub(super) fn slice_len(resource: Term<'_>) -> Term<'_> {
    resource.apply(|resource| Expression::Read(Memory::Resource(resource), constant(0_u32)))
}
