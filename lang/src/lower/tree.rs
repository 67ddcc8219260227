//! The structure of a value, with something at each of its leaves.

use std::collections::BTreeMap;

use qlpipe_mir::{Scalar, handle};

use crate::hir::LocalId;

handle! {
    /// A function or closure that a function value can hold. Its index is the value's tag.
    pub(super) struct TargetId
}

/// Its leaves come in the order of [`Type::leaves`](qlpipe_mir::Type::leaves).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Tree<T> {
    Leaf(T),
    /// Components, columns or fields. An enum is its tag and then a group for each variant.
    Group(Vec<Self>),
    /// A length, and an element of which each leaf stands for that leaf of all the elements.
    Array(u32, Box<Self>),
    /// A tag, and the captures of each target that it may name.
    Function(T, BTreeMap<TargetId, Self>),
}

/// What a value is made of.
pub(super) type Layout = Tree<Scalar>;

/// The targets that each variable with function values in it may hold at one point in the code.
pub(super) type TargetSets = BTreeMap<LocalId, Layout>;

/// How many scalars a leaf stands for if it is within an array. Without one it is a lone scalar.
pub(super) type Count = Option<u32>;

fn within(count: Count, len: u32) -> Count {
    Some(count.unwrap_or(1).saturating_mul(len))
}

impl<T> Tree<T> {
    pub(super) const VOID: Self = Self::Group(Vec::new());

    /// A scalar if there is one leaf, and else a vector.
    pub(super) fn vector(leaves: impl IntoIterator<Item = T>) -> Self {
        let mut leaves: Vec<_> = leaves.into_iter().map(Self::Leaf).collect();
        if leaves.len() == 1 { leaves.remove(0) } else { Self::Group(leaves) }
    }

    pub(super) fn parts(&self) -> &[Self] {
        match self {
            Self::Group(parts) => parts,
            _ => &[],
        }
    }

    pub(super) fn into_part(self, position: u32) -> Self {
        let Self::Group(mut parts) = self else { unreachable!("only a group has parts") };
        parts.swap_remove(position as usize)
    }

    pub(super) fn map<'a, U>(&'a self, mut convert: impl FnMut(&'a T, Count) -> U) -> Tree<U> {
        self.map_within(None, &mut convert)
    }

    /// As [`map`](Self::map), for a tree that lies within arrays of `count` elements in all.
    pub(super) fn map_within<'a, U>(&'a self, count: Count, convert: &mut dyn FnMut(&'a T, Count) -> U) -> Tree<U> {
        match self {
            Self::Leaf(leaf) => Tree::Leaf(convert(leaf, count)),
            Self::Group(parts) => Tree::Group(parts.iter().map(|part| part.map_within(count, convert)).collect()),
            Self::Array(len, element) => Tree::Array(*len, element.map_within(within(count, *len), convert).into()),
            Self::Function(tag, targets) => Tree::Function(
                convert(tag, count),
                targets.iter().map(|(&target, captures)| (target, captures.map_within(count, convert))).collect(),
            ),
        }
    }

    /// Every leaf but those of empty arrays.
    pub(super) fn leaves(&self) -> Vec<(&T, Count)> {
        let mut leaves = Vec::new();
        self.map(|leaf, count| leaves.extend((count != Some(0)).then_some((leaf, count))));
        leaves
    }

    pub(super) fn children(&self) -> impl Iterator<Item = &Self> {
        let (element, targets) = match self {
            Self::Array(_, element) => (Some(&**element), None),
            Self::Function(_, targets) => (None, Some(targets.values())),
            Self::Leaf(_) | Self::Group(_) => (None, None),
        };
        self.parts().iter().chain(element).chain(targets.into_iter().flatten())
    }

    /// The same tree with nothing in place of each array. It must hold no function.
    pub(super) fn without_arrays(&self) -> Self
    where
        T: Clone,
    {
        match self {
            Self::Array(..) => Self::VOID,
            Self::Group(parts) => Self::Group(parts.iter().map(Self::without_arrays).collect()),
            Self::Leaf(_) | Self::Function(..) => self.clone(),
        }
    }

    pub(super) fn nodes(&self) -> usize {
        1 + self.children().map(Self::nodes).sum::<usize>()
    }

    pub(super) fn depth(&self) -> usize {
        1 + self.children().map(Self::depth).max().unwrap_or(0)
    }

    pub(super) fn holds_function(&self) -> bool {
        matches!(self, Self::Function(..)) || self.children().any(Self::holds_function)
    }

    /// How many times `target` can lie within its own captures, counting the outermost.
    pub(super) fn nesting(&self, target: TargetId) -> usize {
        let deepest = match self {
            Self::Function(_, targets) => {
                targets.iter().map(|(&held, captures)| usize::from(held == target) + captures.nesting(target)).max()
            }
            _ => self.children().map(|child| child.nesting(target)).max(),
        };
        deepest.unwrap_or(0)
    }
}

impl<T: Clone> Tree<T> {
    /// This tree with exactly the targets of `layout`, which is of the same type. `missing` makes the new leaves.
    pub(super) fn with_targets_or(&self, layout: &Layout, mut missing: impl FnMut(&Scalar, Count) -> T) -> Self {
        self.with_targets_within(None, layout, &mut missing)
    }

    fn with_targets_within(&self, count: Count, layout: &Layout, missing: &mut dyn FnMut(&Scalar, Count) -> T) -> Self {
        match (self, layout) {
            (Self::Leaf(_), Tree::Leaf(_)) => self.clone(),
            (Self::Group(parts), Tree::Group(layouts)) if parts.len() == layouts.len() => Self::Group(
                parts
                    .iter()
                    .zip(layouts)
                    .map(|(part, layout)| part.with_targets_within(count, layout, missing))
                    .collect(),
            ),
            (Self::Array(len, element), Tree::Array(_, layout)) => {
                Self::Array(*len, element.with_targets_within(within(count, *len), layout, missing).into())
            }
            (Self::Function(tag, held), Tree::Function(_, wanted)) => {
                let targets = wanted.iter().map(|(target, layout)| match held.get(target) {
                    Some(captures) => (*target, captures.with_targets_within(count, layout, missing)),
                    None => (*target, layout.map_within(count, &mut |scalar, count| missing(scalar, count))),
                });
                Self::Function(tag.clone(), targets.collect())
            }
            // One side has a part of type `Never`, so this code is unreachable.
            _ => layout.map_within(count, &mut |scalar, count| missing(scalar, count)),
        }
    }
}

impl Layout {
    /// Adds the targets of a layout of the same type, and says whether any was new.
    pub(super) fn widen(&mut self, other: &Self) -> bool {
        let mut changed = false;
        match (self, other) {
            (Self::Group(parts), Self::Group(others)) => {
                parts.iter_mut().zip(others).for_each(|(part, other)| changed |= part.widen(other));
            }
            (Self::Array(_, element), Self::Array(_, other)) => changed = element.widen(other),
            (Self::Function(_, targets), Self::Function(_, others)) => {
                for (&target, other) in others {
                    changed |= !targets.contains_key(&target);
                    changed |= targets.entry(target).or_insert_with(|| other.clone()).widen(other);
                }
            }
            _ => {}
        }
        changed
    }

    /// The smallest layout of the same type, in which function values have no targets.
    pub(super) fn without_targets(&self) -> Self {
        match self {
            Self::Leaf(_) => self.clone(),
            Self::Group(parts) => Self::Group(parts.iter().map(Self::without_targets).collect()),
            Self::Array(len, element) => Self::Array(*len, element.without_targets().into()),
            Self::Function(tag, _) => Self::Function(*tag, BTreeMap::new()),
        }
    }
}
