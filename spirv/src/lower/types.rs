//! SPIR-V's types, and the two orders in which their scalars are listed.
//!
//! A value lists its scalars in the order of its members and elements. A variable is stored as MIR's *leaves*, in which
//! an array of vectors is one array for each component.

use std::rc::Rc;

use qlpipe_mir::{self as mir, Dimension, Field, Leaf, Scalar};

use crate::Module;
use crate::error::{Result, too_large, type_mismatch};
use crate::module::{Id, Target};

/// The most scalars in a value.
const MAX_VALUE_SCALARS: u32 = 1 << 16;
/// The most parts of a type, with an array's element counted once.
const MAX_PARTS: u32 = 1 << 14;
const MAX_NESTING: u32 = 64;

#[derive(Debug)]
pub(super) struct Type {
    pub kind: Kind,
    /// How many scalars it has. It is `u32::MAX` if there are too many, or if this is not plain data of a fixed size.
    pub scalars: u32,
    pub leaves: u32,
    /// Its size without an explicit layout, as in workgroup memory: a multiple of `alignment`.
    pub bytes: u32,
    pub alignment: u32,
    parts: u32,
    nesting: u32,
}

#[derive(Debug)]
pub(super) enum Kind {
    Void,
    Scalar(Scalar),
    Vector(Rc<Type>, u32),
    /// Its columns.
    Matrix(Rc<Type>, u32),
    /// A runtime array has no length. Its id is what carries its stride.
    Array {
        id: Id,
        element: Rc<Type>,
        len: Option<u32>,
    },
    Struct {
        id: Id,
        members: Vec<Member>,
    },
    Pointer(Rc<Type>),
    /// An image alone, or combined with a sampler.
    Image {
        image: ImageType,
        has_sampler: bool,
    },
    Sampler,
    Function,
}

/// A member of a struct, and where it starts among the struct's scalars, leaves and bytes.
#[derive(Debug)]
pub(super) struct Member {
    pub ty: Rc<Type>,
    pub scalar: u32,
    pub leaf: u32,
    pub byte: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ImageType {
    pub dimension: Dimension,
    pub scalar: Scalar,
    pub is_storage: bool,
    pub is_input_attachment: bool,
}

impl Type {
    pub fn new(kind: Kind) -> Result<Rc<Self>> {
        let mut ty = Self { kind, scalars: u32::MAX, leaves: 0, bytes: 0, alignment: 1, parts: 1, nesting: 0 };
        match &mut ty.kind {
            Kind::Void => ty.scalars = 0,
            Kind::Scalar(scalar) => {
                let bytes = scalar.in_buffer().bytes();
                (ty.scalars, ty.leaves, ty.bytes, ty.alignment) = (1, 1, bytes, bytes);
            }
            Kind::Vector(part, count) | Kind::Matrix(part, count) => {
                (ty.scalars, ty.leaves, ty.bytes) = (part.scalars * *count, part.leaves * *count, part.bytes * *count);
                (ty.alignment, ty.parts) = (part.alignment, 1 + part.parts * *count);
            }
            Kind::Array { element, len, .. } => {
                let times = |each: u32| len.map_or(u32::MAX, |len| each.saturating_mul(len));
                // An array of empty elements is not data: it would have no scalars, and yet take very long to walk.
                ty.scalars = if element.scalars == 0 { u32::MAX } else { times(element.scalars) };
                (ty.leaves, ty.bytes, ty.alignment) = (element.leaves, times(element.bytes), element.alignment);
                (ty.parts, ty.nesting) = (element.parts + 1, element.nesting + 1);
            }
            Kind::Struct { members, .. } => {
                let aligned = |bytes: u32, to| bytes.checked_next_multiple_of(to).unwrap_or(u32::MAX);
                ty.scalars = 0;
                for Member { ty: own, scalar, leaf, byte } in members {
                    (*scalar, *leaf, *byte) = (ty.scalars, ty.leaves, aligned(ty.bytes, own.alignment));
                    (ty.scalars, ty.bytes) = (scalar.saturating_add(own.scalars), byte.saturating_add(own.bytes));
                    (ty.leaves, ty.parts) = (ty.leaves + own.leaves, ty.parts + own.parts);
                    (ty.alignment, ty.nesting) = (ty.alignment.max(own.alignment), ty.nesting.max(own.nesting + 1));
                }
                ty.bytes = aligned(ty.bytes, ty.alignment);
            }
            Kind::Pointer(pointee) => ty.nesting = pointee.nesting + 1,
            Kind::Image { .. } | Kind::Sampler | Kind::Function => {}
        }
        if ty.parts > MAX_PARTS || ty.nesting > MAX_NESTING {
            return Err(too_large(format!("a type has over {MAX_PARTS} parts or nests over {MAX_NESTING} deep")));
        }
        Ok(Rc::new(ty))
    }

    /// How many components, columns, elements or members it has.
    pub fn len(&self) -> Option<u32> {
        match &self.kind {
            Kind::Vector(_, count) | Kind::Matrix(_, count) => Some(*count),
            Kind::Array { len, .. } => *len,
            Kind::Struct { members, .. } => Some(members.len() as u32),
            _ => None,
        }
    }

    /// The type of one of those in a value, and the position of its first scalar.
    pub fn part(&self, index: u32) -> Option<(&Rc<Self>, u32)> {
        match &self.kind {
            _ if index >= self.len()? => None,
            Kind::Vector(part, _) | Kind::Matrix(part, _) | Kind::Array { element: part, .. } => {
                Some((part, index.saturating_mul(part.scalars)))
            }
            Kind::Struct { members, .. } => Some((&members[index as usize].ty, members[index as usize].scalar)),
            _ => None,
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = (&Rc<Self>, u32)> {
        (0..).map_while(|index| self.part(index))
    }

    /// The type of every scalar of a scalar, vector or matrix.
    pub fn component(&self) -> Result<Scalar> {
        match &self.kind {
            Kind::Scalar(scalar) => Ok(*scalar),
            Kind::Vector(part, _) | Kind::Matrix(part, _) => part.component(),
            _ => Err(type_mismatch()),
        }
    }

    /// What is left without any arrays around it.
    pub fn innermost(&self) -> &Self {
        if let Kind::Array { element, .. } = &self.kind { element.innermost() } else { self }
    }

    /// Checks that a value or a variable can have this type. The methods below need that.
    pub fn check_data(&self) -> Result {
        match self.scalars {
            0..=MAX_VALUE_SCALARS => Ok(()),
            u32::MAX => Err(type_mismatch()),
            _ => Err(too_large(format!("a value has more than {MAX_VALUE_SCALARS} scalars"))),
        }
    }

    /// A bound on the steps that it takes to visit every scalar.
    pub fn work(&self) -> usize {
        self.parts as usize + self.scalars as usize * (1 + self.nesting as usize / 4)
    }

    /// The leaves, and for each the positions of its scalars in a value.
    pub fn leaf_positions(&self) -> Vec<(Leaf, Vec<u32>)> {
        match &self.kind {
            Kind::Scalar(scalar) => vec![(Leaf { scalar: *scalar, len: None }, vec![0])],
            Kind::Array { element, len: Some(len), .. } => {
                let repeat = |(leaf, own): (Leaf, Vec<u32>)| {
                    let all: Vec<_> =
                        (0..*len).flat_map(|i| own.iter().map(move |at| i * element.scalars + at)).collect();
                    (Leaf { len: Some(all.len() as u32), ..leaf }, all)
                };
                element.leaf_positions().into_iter().map(repeat).collect()
            }
            _ => {
                let moved = |(part, start): (&Rc<Self>, u32)| {
                    let mut leaves = part.leaf_positions();
                    leaves.iter_mut().flat_map(|(_, positions)| positions).for_each(|at| *at += start);
                    leaves
                };
                self.parts().flat_map(moved).collect()
            }
        }
    }

    /// The type of each scalar of a value.
    pub fn scalar_types(&self) -> Vec<Scalar> {
        match (&self.kind, self.component()) {
            (_, Ok(scalar)) => vec![scalar; self.scalars as usize],
            (Kind::Array { element, len: Some(len), .. }, _) => element.scalar_types().repeat(*len as usize),
            _ => self.parts().flat_map(|(part, _)| part.scalar_types()).collect(),
        }
    }

    /// A value's scalars, leaf after leaf.
    pub fn in_leaf_order<T: Copy>(&self, scalars: &[T]) -> Vec<T> {
        self.leaf_positions().into_iter().flat_map(|(_, positions)| positions).map(|at| scalars[at as usize]).collect()
    }

    /// The type with the same leaves that a host sees.
    pub fn describe(&self, module: &Module) -> mir::Type {
        match (&self.kind, self.component()) {
            (Kind::Scalar(scalar), _) => mir::Type::Scalar(*scalar),
            (Kind::Vector(_, count), Ok(scalar)) => mir::Type::Vector(scalar, *count as u8),
            (Kind::Matrix(column, count), Ok(Scalar::F32)) if column.scalars == *count => {
                mir::Type::Matrix(*count as u8)
            }
            (Kind::Array { element, len: Some(len), .. }, _) => mir::Type::Array(element.describe(module).into(), *len),
            (Kind::Struct { id, members }, _) => {
                let field = |(index, member): (u32, &Member)| Field {
                    name: module.name(Target(*id, Some(index))).map_or_else(|| format!("_{index}"), str::to_owned),
                    ty: member.ty.describe(module),
                };
                mir::Type::Struct(module.name(*id).unwrap_or("struct").into(), (0..).zip(members).map(field).collect())
            }
            _ => mir::Type::Tuple(self.parts().map(|(part, _)| part.describe(module)).collect()),
        }
    }
}
