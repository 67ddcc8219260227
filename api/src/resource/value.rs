//! The values that uniforms are set to, and the conversions from Rust's types.

use crate::{Buffer, Error, Literal, Scalar, Texture, Type};
use glam::{BVec2, BVec3, BVec4, IVec2, IVec3, IVec4, Mat2, Mat3, Mat4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};

/// What a uniform can be set to. Rust's scalars, glam's types, textures, and arrays and slices of values convert to it.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A number or a truth value. An `F64` is made with `Literal::from`, which leaves a bare `1.5` to be an `F32`.
    Scalar(Literal),
    /// The type and number of a vector's components, and the bits of each.
    Vector(Scalar, u8, [u32; 4]),
    /// The 4, 9 or 16 elements of a matrix, column by column.
    Matrix(Vec<f32>),
    /// The elements of an array, a slice or a tuple.
    List(Vec<Value>),
    /// Every field of a struct, by name.
    Struct(Vec<(String, Value)>),
    /// The name of an enum's variant, and its fields. Those of a tuple variant are called `0`, `1` and so on.
    Variant(String, Vec<(String, Value)>),
    /// A texture.
    Texture(Texture),
    /// A storage buffer.
    Buffer(Buffer),
}

impl Value {
    /// A struct with these fields.
    pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Struct(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    pub(crate) fn mismatch(&self, path: &dyn Fn() -> String, expected: &Type) -> Error {
        let found = match self {
            Self::Scalar(literal) => literal.ty().to_string(),
            Self::Vector(scalar, size, _) => Type::Vector(*scalar, *size).to_string(),
            Self::Matrix(elements) if matches!(elements.len(), 4 | 9 | 16) => {
                Type::Matrix(elements.len().isqrt() as u8).to_string()
            }
            Self::Matrix(elements) => format!("a matrix of {} numbers", elements.len()),
            Self::List(elements) => format!("a list of {}", elements.len()),
            Self::Struct(_) => "a struct".to_owned(),
            Self::Variant(name, _) => format!("the variant `{name}`"),
            Self::Buffer(_) => "a buffer".to_owned(),
            Self::Texture(texture) => texture.ty().to_string(),
        };
        Error::UniformType { path: path(), expected: expected.clone(), found }
    }
}

macro_rules! conversions {
    ($($($host:ty),+ => |$value:ident| $result:expr;)*) => {$($(
        impl From<$host> for Value {
            fn from($value: $host) -> Self {
                $result
            }
        }
    )+)*};
}

conversions! {
    bool, i8, i16, i32, i64, u8, u16, u32, u64, f32 => |scalar| Self::Scalar(scalar.into());
    Literal => |literal| Self::Scalar(literal);
    Vec2, Vec3, Vec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4 => |vector| from_components(vector.to_array());
    BVec2 => |vector| from_components(<[bool; 2]>::from(vector));
    BVec3 => |vector| from_components(<[bool; 3]>::from(vector));
    BVec4 => |vector| from_components(<[bool; 4]>::from(vector));
    Mat2, Mat3, Mat4 => |matrix| Self::Matrix(matrix.to_cols_array().to_vec());
    Buffer => |buffer| Self::Buffer(buffer);
    &Buffer => |buffer| Self::Buffer(buffer.clone());
    Texture => |texture| Self::Texture(texture);
    &Texture => |texture| Self::Texture(texture.clone());
}

fn from_components<T: Into<Literal>, const N: usize>(components: [T; N]) -> Value {
    let literals = components.map(Into::into);
    Value::Vector(
        literals[0].ty(),
        N as u8,
        std::array::from_fn(|at| literals.get(at).map_or(0, |literal| literal.bits() as u32)),
    )
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(elements: Vec<T>) -> Self {
        Self::List(elements.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(elements: [T; N]) -> Self {
        Vec::from(elements).into()
    }
}

impl<T: Into<Value> + Clone> From<&[T]> for Value {
    fn from(elements: &[T]) -> Self {
        elements.to_vec().into()
    }
}
