//! Unification of types that have variables in them.

use std::cell::Cell;

use qlpipe_mir::arena::Arena;

use crate::ty::{Primitive, Ty, Variable};

/// What an unbound variable can still become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Any,
    /// An integer literal, which may become a float.
    Number,
    Integer,
    Float,
}

impl Kind {
    fn intersect(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Any, kind) | (kind, Self::Any) | (Self::Number, kind) | (kind, Self::Number) => Some(kind),
            _ => (self == other).then_some(self),
        }
    }

    fn admits(self, ty: &Ty) -> bool {
        match (self, ty) {
            (Self::Any, _) | (_, Ty::Error) => true,
            (Self::Number, Ty::Scalar(primitive)) => *primitive != Primitive::Bool,
            (Self::Integer, Ty::Scalar(primitive)) => primitive.scalar().is_integer(),
            (Self::Float, Ty::Scalar(primitive)) => primitive.scalar().is_float(),
            _ => false,
        }
    }

    /// What the variable becomes if nothing decides.
    pub fn fallback(self) -> Ty {
        match self {
            Self::Any => Ty::void(),
            Self::Number | Self::Integer => Ty::I32,
            Self::Float => Ty::F32,
        }
    }
}

#[derive(Clone)]
enum State {
    Open(Kind),
    Bound(Ty),
}

/// The limits on one traversal of a type. A few lines of `let b = (a, a)` make a type exponentially large.
#[derive(Clone, Copy)]
struct Budget {
    nodes: u32,
    levels: u32,
}

const BUDGET: Budget = Budget { nodes: 4096, levels: 64 };

/// The steps that checking a compilation may take, where a step visits one node of a type. The limit is lower under
/// fuzzing, so that small inputs reach it.
const WORK: usize = if cfg!(fuzzing) { 1 << 17 } else { 1 << 26 };

/// The variables of one body.
#[derive(Default)]
pub(super) struct Table {
    states: Arena<Variable, State>,
    /// Each change, with the state before it.
    trail: Vec<(Variable, State)>,
    /// Whether a traversal hit its limit, and treated the rest of its type as an error.
    has_overflowed: Cell<bool>,
    /// The steps taken for this body and all before it.
    work: Cell<usize>,
}

/// A point that a table can go back to.
#[derive(Clone, Copy)]
pub(super) struct Snapshot(usize);

impl Table {
    /// Forgets every variable.
    pub fn clear(&mut self) {
        *self = Self { work: self.work.clone(), ..Self::default() };
    }

    pub fn spend(&self, steps: usize) {
        self.work.set(self.work.get().saturating_add(steps));
    }

    /// Charges the steps for searching a list of this length.
    pub fn scan(&self, len: usize) {
        self.spend(len / 8);
    }

    /// Whether the step limit has been reached. From then on every type counts as too large.
    pub fn is_exhausted(&self) -> bool {
        self.work.get() > WORK
    }

    pub fn fresh(&mut self, kind: Kind) -> Ty {
        Ty::Variable(self.states.push(State::Open(kind)))
    }

    /// Follows variables until it reaches an open one or some other type.
    pub fn shallow<'t>(&'t self, mut ty: &'t Ty) -> &'t Ty {
        while let Ty::Variable(variable) = ty
            && let State::Bound(bound) = &self.states[*variable]
        {
            ty = bound;
        }
        ty
    }

    /// The kind of `ty`, if it is an open variable.
    pub fn kind(&self, ty: &Ty) -> Option<Kind> {
        match self.shallow(ty) {
            Ty::Variable(variable) if let State::Open(kind) = self.states[*variable] => Some(kind),
            _ => None,
        }
    }

    pub fn take_overflow(&self) -> bool {
        self.has_overflowed.take()
    }

    /// Charges for one node, and gives `None` if the budget is spent.
    fn descend<T>(&self, budget: &mut Budget, walk: impl FnOnce(&mut Budget) -> T) -> Option<T> {
        self.spend(1);
        if budget.nodes == 0 || budget.levels == 0 || self.is_exhausted() {
            self.has_overflowed.set(true);
            return None;
        }
        (budget.nodes, budget.levels) = (budget.nodes - 1, budget.levels - 1);
        let result = walk(budget);
        budget.levels += 1;
        Some(result)
    }

    /// The type with every bound variable replaced.
    pub fn resolve(&self, ty: &Ty) -> Ty {
        self.resolve_within(ty, &mut { BUDGET })
    }

    fn resolve_within(&self, ty: &Ty, budget: &mut Budget) -> Ty {
        let copy = |budget: &mut Budget| {
            self.shallow(ty).map(|child| {
                // The copy is kept, so charging for it bounds the memory that types take.
                self.spend(3);
                self.resolve_within(child, budget)
            })
        };
        self.descend(budget, copy).unwrap_or_default()
    }

    /// Whether any part of the type passes a test. A type that is too large does.
    pub fn contains(&self, ty: &Ty, test: impl Fn(&Ty) -> bool) -> bool {
        self.contains_within(ty, &test, &mut { BUDGET })
    }

    fn contains_within(&self, ty: &Ty, test: &impl Fn(&Ty) -> bool, budget: &mut Budget) -> bool {
        let ty = self.shallow(ty);
        let walk =
            |budget: &mut Budget| test(ty) || ty.children().any(|child| self.contains_within(child, test, budget));
        self.descend(budget, walk).unwrap_or(true)
    }

    pub fn has_error(&self, ty: &Ty) -> bool {
        self.contains(ty, |part| *part == Ty::Error)
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.trail.len())
    }

    pub fn roll_back(&mut self, snapshot: Snapshot) {
        for (variable, state) in self.trail.drain(snapshot.0..).rev() {
            self.states[variable] = state;
        }
    }

    fn set(&mut self, variable: Variable, state: State) {
        self.trail.push((variable, std::mem::replace(&mut self.states[variable], state)));
    }

    /// Makes two types equal, or else changes nothing.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        self.unify_all(std::slice::from_ref(a), std::slice::from_ref(b))
    }

    /// Makes two lists of types equal, or else changes nothing.
    pub fn unify_all(&mut self, a: &[Ty], b: &[Ty]) -> bool {
        let snapshot = self.snapshot();
        let fits = a.iter().zip(b).all(|(a, b)| self.unify_within(a, b, &mut { BUDGET }));
        if !fits {
            self.roll_back(snapshot);
        }
        fits
    }

    /// Whether `ty` is, or has now been narrowed to, a type of that kind.
    pub fn narrow(&mut self, ty: &Ty, kind: Kind) -> bool {
        if self.kind(ty).is_none() {
            return kind.admits(self.shallow(ty));
        }
        let variable = self.fresh(kind);
        self.unify(ty, &variable)
    }

    fn unify_within(&mut self, a: &Ty, b: &Ty, budget: &mut Budget) -> bool {
        if self.descend(budget, |_| ()).is_none() {
            return true;
        }
        let (a, b) = (self.shallow(a).clone(), self.shallow(b).clone());
        match (&a, &b, self.kind(&a), self.kind(&b)) {
            (Ty::Variable(x), Ty::Variable(y), ..) if x == y => true,
            (&Ty::Variable(x), &Ty::Variable(y), Some(first), Some(second)) => {
                first.intersect(second).is_some_and(|kind| {
                    // Binding the newer variable to the older keeps chains short.
                    self.set(x.min(y), State::Open(kind));
                    self.set(x.max(y), State::Bound(Ty::Variable(x.min(y))));
                    true
                })
            }
            (&Ty::Variable(variable), ty, Some(kind), _) | (ty, &Ty::Variable(variable), _, Some(kind)) => {
                let fits = kind.admits(ty) && !self.contains(ty, |part| *part == Ty::Variable(variable));
                if fits || self.has_overflowed.get() {
                    self.set(variable, State::Bound(if fits { ty.clone() } else { Ty::Error }));
                }
                fits || self.has_overflowed.get()
            }
            (Ty::Error, other, ..) | (other, Ty::Error, ..) => {
                budget.levels -= 1;
                other.children().for_each(|child| _ = self.unify_within(child, &Ty::Error, budget));
                budget.levels += 1;
                true
            }
            _ => {
                budget.levels -= 1;
                let fits =
                    a.has_shape_of(&b) && a.children().zip(b.children()).all(|(a, b)| self.unify_within(a, b, budget));
                budget.levels += 1;
                fits
            }
        }
    }

    /// Gives every open variable its fallback.
    pub fn close(&mut self) {
        for variable in self.states.handles() {
            if let State::Open(kind) = self.states[variable] {
                self.states[variable] = State::Bound(kind.fallback());
            }
        }
    }
}
