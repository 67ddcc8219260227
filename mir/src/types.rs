//! Aggregate types, as the host and the debugger see them, and how they flatten into scalars.

use crate::print::list;
use crate::{Scalar, TextureType};

/// The structure of a value that crosses the boundary of a module: a uniform, a slice's element, something printed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// One scalar.
    Scalar(Scalar),
    /// Two to four components.
    Vector(Scalar, u8),
    /// That many columns of that many `F32`s, column by column.
    Matrix(u8),
    /// That many elements.
    Array(Box<Type>, u32),
    /// Fields without names.
    Tuple(Vec<Type>),
    /// A name and fields.
    Struct(String, Vec<Field>),
    /// A name and variants. Its leaves are a `U32` index of the variant, then the fields of every variant.
    Enum(String, Vec<Variant>),
    /// A texture. Its leaf, like that of each type below, is the `U32` index of a resource.
    Texture(TextureType),
    /// Any number of elements. Word 0 of the resource is their count, and each one's words follow in turn.
    Slice(Box<Type>),
}

/// A part of a struct or a variant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its name, which in a tuple variant is its position.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

/// One case of an enum.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// Its name.
    pub name: String,
    /// What it carries.
    pub fields: Vec<Field>,
}

/// One scalar, or one flat array of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    /// The type of each scalar.
    pub scalar: Scalar,
    /// The length of an array.
    pub len: Option<u32>,
}

impl Leaf {
    /// How many words the leaf takes in a [`Memory`](super::Memory).
    pub fn words(self) -> u32 {
        self.scalar.words() * self.len.unwrap_or(1)
    }
}

impl Type {
    /// The parts of a value, in the order of its fields.
    ///
    /// An array has one leaf for each leaf of its element, so `[Vec2; 8]` is eight `x`s and then eight `y`s, and
    /// `[[I32; 3]; 2]` is one leaf in which `[i][j]` is at `3 * i + j`. An empty array has no leaves.
    pub fn leaves(&self) -> Vec<Leaf> {
        let scalars = |scalar, count| vec![Leaf { scalar, len: None }; usize::from(count)];
        let of_fields = |fields: &[Field]| fields.iter().flat_map(|field| field.ty.leaves()).collect::<Vec<_>>();
        match self {
            Self::Scalar(scalar) => scalars(*scalar, 1),
            Self::Vector(scalar, size) => scalars(*scalar, *size),
            Self::Matrix(size) => scalars(Scalar::F32, size * size),
            Self::Array(_, 0) => Vec::new(),
            Self::Array(element, len) => {
                element.leaves().iter().map(|leaf| Leaf { len: Some(len * leaf.len.unwrap_or(1)), ..*leaf }).collect()
            }
            Self::Tuple(fields) => fields.iter().flat_map(Self::leaves).collect(),
            Self::Struct(_, fields) => of_fields(fields),
            Self::Enum(_, variants) => {
                let payloads = variants.iter().flat_map(|variant| of_fields(&variant.fields));
                scalars(Scalar::U32, 1).into_iter().chain(payloads).collect()
            }
            Self::Texture(_) | Self::Slice(_) => scalars(Scalar::U32, 1),
        }
    }

    /// How many words a value takes in a [`Memory`](super::Memory), where its leaves lie one after another.
    pub fn words(&self) -> u32 {
        self.leaves().into_iter().map(Leaf::words).sum()
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Scalar(scalar) => write!(formatter, "{scalar}"),
            Self::Vector(Scalar::I32, size) => write!(formatter, "IVec{size}"),
            Self::Vector(Scalar::U32, size) => write!(formatter, "UVec{size}"),
            Self::Vector(Scalar::Bool, size) => write!(formatter, "BVec{size}"),
            Self::Vector(_, size) => write!(formatter, "Vec{size}"),
            Self::Matrix(size) => write!(formatter, "Mat{size}"),
            Self::Array(element, len) => write!(formatter, "[{element}; {len}]"),
            Self::Tuple(fields) => write!(formatter, "({})", list(fields)),
            Self::Struct(name, _) | Self::Enum(name, _) => formatter.write_str(name),
            Self::Texture(texture) => write!(formatter, "{texture}"),
            Self::Slice(element) => write!(formatter, "Slice[{element}]"),
        }
    }
}
