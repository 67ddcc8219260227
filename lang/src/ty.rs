//! Types, and substitution of generic parameters.

use std::sync::Arc;

use qlpipe_mir::{Scalar, handle};

use crate::hir::{GenericId, ItemId, Module};

/// A scalar type. `Int` and `ISize` are distinct from `I64` but stored as it is, and likewise the unsigned types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the names are those of the language")]
pub enum Primitive {
    Bool,
    I8,
    I16,
    I32,
    I64,
    Int,
    ISize,
    U8,
    U16,
    U32,
    U64,
    UInt,
    USize,
    F32,
    F64,
}

impl Primitive {
    /// Every scalar type.
    pub const ALL: [Self; 15] = {
        use Primitive::*;
        [Bool, I8, I16, I32, I64, Int, ISize, U8, U16, U32, U64, UInt, USize, F32, F64]
    };

    /// The types that a vector can be made of.
    pub const COMPONENTS: [Self; 4] = [Self::F32, Self::I32, Self::U32, Self::Bool];

    /// How MIR holds it.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Bool => Scalar::Bool,
            Self::I8 => Scalar::I8,
            Self::I16 => Scalar::I16,
            Self::I32 => Scalar::I32,
            Self::I64 | Self::Int | Self::ISize => Scalar::I64,
            Self::U8 => Scalar::U8,
            Self::U16 => Scalar::U16,
            Self::U32 => Scalar::U32,
            Self::U64 | Self::UInt | Self::USize => Scalar::U64,
            Self::F32 => Scalar::F32,
            Self::F64 => Scalar::F64,
        }
    }

    /// The values of an integer type.
    pub fn range(self) -> Option<std::ops::RangeInclusive<i128>> {
        self.scalar().is_integer().then(|| qlpipe_mir::eval::range(self.scalar()))
    }
}

handle! {
    /// A type that inference has yet to find.
    pub struct Variable
}

/// A type, or the length of an array. Aliases are expanded, and a clone is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Ty {
    /// The type of an expression with a reported error, and of a path that is no value, such as the `Light` of
    /// `Light.Off`.
    #[default]
    Error,
    /// The type of an expression that never finishes. Such an expression may stand where any type is wanted.
    Never,
    /// A number or `Bool`.
    Scalar(Primitive),
    /// Two to four of one of [`Primitive::COMPONENTS`].
    Vector(Primitive, u8),
    /// Two to four columns of as many `F32`s.
    Matrix(u8),
    /// The element type and the length.
    Array(Arc<Ty>, Arc<Ty>),
    /// `Void` is the tuple of nothing.
    Tuple(Arc<[Ty]>),
    /// A struct, enum or opaque type, with an argument for each of its generic parameters.
    Named(ItemId, Arc<[Ty]>),
    /// A function or closure: its parameters and result.
    Function(Arc<[Ty]>, Arc<Ty>),
    /// `Texture2D` and its kin.
    Texture(qlpipe_mir::TextureType),
    /// Read-only elements that the host binds.
    Slice(Arc<Ty>),
    /// Elements that the host binds and a shader can change.
    Buffer(Arc<Ty>),
    /// A known length, in an array type or as a generic argument.
    Length(u32),
    /// A generic parameter, for a type or a length.
    Generic(GenericId),
    /// Never seen outside the type checker.
    Variable(Variable),
}

impl Ty {
    /// `Bool`.
    pub const BOOL: Self = Self::Scalar(Primitive::Bool);
    /// `I32`.
    pub const I32: Self = Self::Scalar(Primitive::I32);
    /// `F32`.
    pub const F32: Self = Self::Scalar(Primitive::F32);

    /// `Void`.
    pub fn void() -> Self {
        Self::Tuple(Arc::default())
    }

    /// Whether this is `Void`.
    pub fn is_void(&self) -> bool {
        matches!(self, Self::Tuple(elements) if elements.is_empty())
    }

    /// A scalar if `width` is 1, and else a vector.
    pub fn with_width(component: Primitive, width: u8) -> Self {
        if width == 1 { Self::Scalar(component) } else { Self::Vector(component, width) }
    }

    /// The types and lengths directly within this one. Those of a named type are its arguments, not its fields.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let (list, first, second): (&[Self], _, _) = match self {
            Self::Array(element, length) => (&[], Some(&**element), Some(&**length)),
            Self::Tuple(list) | Self::Named(_, list) => (list, None, None),
            Self::Function(parameters, result) => (parameters, Some(&**result), None),
            Self::Slice(element) | Self::Buffer(element) => (&[], Some(&**element), None),
            _ => (&[], None, None),
        };
        list.iter().chain(first).chain(second)
    }

    /// The same type with each of its [`children`](Self::children) converted.
    pub fn map(&self, mut convert: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Array(element, length) => Self::Array(convert(element).into(), convert(length).into()),
            Self::Tuple(elements) if !elements.is_empty() => Self::Tuple(elements.iter().map(convert).collect()),
            Self::Named(item, list) if !list.is_empty() => Self::Named(*item, list.iter().map(convert).collect()),
            Self::Function(parameters, result) => {
                Self::Function(parameters.iter().map(&mut convert).collect(), convert(result).into())
            }
            Self::Buffer(element) => Self::Buffer(convert(element).into()),
            Self::Slice(element) => Self::Slice(convert(element).into()),
            _ => self.clone(),
        }
    }

    /// Whether two types are equal if their [`children`](Self::children) are.
    pub(crate) fn has_shape_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Array(..), Self::Array(..))
            | (Self::Slice(_), Self::Slice(_))
            | (Self::Buffer(_), Self::Buffer(_)) => true,
            (Self::Tuple(a), Self::Tuple(b)) | (Self::Function(a, _), Self::Function(b, _)) => a.len() == b.len(),
            (Self::Named(a, _), Self::Named(b, _)) => a == b,
            _ => self == other,
        }
    }

    /// Whether this type, or any that is written within it, passes a test.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().any(|child| child.contains(test))
    }

    /// The type with each parameter that `substitution` knows replaced.
    pub fn substitute(&self, substitution: &Substitution) -> Self {
        match self {
            _ if substitution.0.is_empty() => self.clone(),
            Self::Generic(generic) => substitution.get(*generic).unwrap_or(self).clone(),
            _ => self.map(|child| child.substitute(substitution)),
        }
    }

    /// The type as the source would write it.
    pub fn display(&self, module: &Module) -> String {
        let list = |types: &[Self]| types.iter().map(|ty| ty.display(module)).collect::<Vec<_>>().join(", ");
        match self {
            Self::Error | Self::Variable(_) => "_".to_owned(),
            Self::Never => "Never".to_owned(),
            Self::Scalar(primitive) => format!("{primitive:?}"),
            Self::Vector(component, size) => qlpipe_mir::Type::Vector(component.scalar(), *size).to_string(),
            Self::Matrix(size) => format!("Mat{size}"),
            Self::Array(element, length) => format!("[{}; {}]", element.display(module), length.display(module)),
            Self::Tuple(elements) => match elements.len() {
                0 => "Void".to_owned(),
                1 => format!("({},)", list(elements)),
                _ => format!("({})", list(elements)),
            },
            Self::Named(item, arguments) => {
                let name = module.items[*item].name().map_or("_", |name| &name.text);
                if arguments.is_empty() { name.to_owned() } else { format!("{name}[{}]", list(arguments)) }
            }
            Self::Function(parameters, result) => format!("({}) -> {}", list(parameters), result.display(module)),
            Self::Texture(texture) => texture.to_string(),
            Self::Slice(element) => format!("Slice[{}]", element.display(module)),
            Self::Buffer(element) => format!("Buffer[{}]", element.display(module)),
            Self::Length(length) => length.to_string(),
            Self::Generic(generic) => module.generics[*generic].name.text.clone(),
        }
    }
}

/// A built-in type that takes the type of its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// [`Ty::Slice`].
    Slice,
    /// [`Ty::Buffer`].
    Buffer,
}

impl Container {
    /// Each of them, with its name.
    pub const ALL: [(&str, Self); 2] = [("Slice", Self::Slice), ("Buffer", Self::Buffer)];

    /// The type that holds such elements.
    pub fn of(self, element: Ty) -> Ty {
        match self {
            Self::Slice => Ty::Slice(element.into()),
            Self::Buffer => Ty::Buffer(element.into()),
        }
    }
}

/// A type or length for each of some generic parameters.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Substitution(pub Vec<(GenericId, Ty)>);

impl Substitution {
    /// Pairs parameters with arguments.
    pub fn new(parameters: &[GenericId], arguments: &[Ty]) -> Self {
        Self(parameters.iter().copied().zip(arguments.iter().cloned()).collect())
    }

    /// What a parameter stands for.
    pub fn get(&self, generic: GenericId) -> Option<&Ty> {
        self.0.iter().find(|(parameter, _)| *parameter == generic).map(|(_, ty)| ty)
    }

    /// The same parameters, with `outer` applied to what they stand for.
    pub fn substitute(&self, outer: &Self) -> Self {
        Self(self.0.iter().map(|(generic, ty)| (*generic, ty.substitute(outer))).collect())
    }
}
