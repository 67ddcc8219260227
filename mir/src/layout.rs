//! The layout of values in a buffer and in workgroup memory. It is C's, which Vulkan calls scalar block layout.
//!
//! A scalar is aligned to its size, and a `Bool` is a `U32`. An aggregate is aligned as its most aligned member, and
//! padded to a multiple of that. So a vector of three `F32`s takes 12 bytes, as does a row of a NumPy array of them.

use crate::{Scalar, Type};

impl Scalar {
    /// The type that holds it in a buffer.
    pub fn in_buffer(self) -> Self {
        if self == Self::Bool { Self::U32 } else { self }
    }
}

impl Type {
    /// The bytes that a value takes in a buffer, which is also the stride of an array of them.
    pub fn buffer_size(&self) -> u32 {
        self.size_and_alignment().0
    }

    /// What the byte offset of a value must be a multiple of.
    pub fn buffer_alignment(&self) -> u32 {
        self.size_and_alignment().1
    }

    /// The components, columns or fields of a value, each with its byte offset. An enum is its `U32` tag and then a
    /// tuple for each variant, and these do not overlap. A scalar and an array have no members.
    pub fn buffer_members(&self) -> Vec<(u32, Type)> {
        let mut end = 0_u32;
        let place = |member: Type| {
            let (size, alignment) = member.size_and_alignment();
            end = end.next_multiple_of(alignment) + size;
            (end - size, member)
        };
        self.members().into_iter().map(place).collect()
    }

    /// The type and byte offset of every scalar of a value, in the order of its [`leaves`](Self::leaves).
    pub fn buffer_scalars(&self) -> Vec<(Scalar, u32)> {
        self.leaf_offsets().into_iter().flatten().collect()
    }

    fn leaf_offsets(&self) -> Vec<Vec<(Scalar, u32)>> {
        let moved = |leaf: &[(Scalar, u32)], by: u32| leaf.iter().map(|&(ty, at)| (ty, at + by)).collect::<Vec<_>>();
        match self {
            Self::Scalar(scalar) => vec![vec![(*scalar, 0)]],
            Self::Array(element, len) => {
                let stride = element.buffer_size();
                let repeated = |leaf: &Vec<_>| (0..*len).flat_map(|index| moved(leaf, index * stride)).collect();
                element.leaf_offsets().iter().map(repeated).collect()
            }
            _ => {
                let members = self.buffer_members().into_iter();
                members.flat_map(|(at, ty)| ty.leaf_offsets().into_iter().map(move |leaf| moved(&leaf, at))).collect()
            }
        }
    }

    fn members(&self) -> Vec<Type> {
        let types = |fields: &[crate::Field]| fields.iter().map(|field| field.ty.clone()).collect();
        match self {
            Self::Vector(scalar, size) => vec![Self::Scalar(*scalar); (*size).into()],
            Self::Matrix(size) => vec![Self::Vector(Scalar::F32, *size); (*size).into()],
            Self::Tuple(fields) => fields.clone(),
            Self::Struct(_, fields) => types(fields),
            Self::Enum(_, variants) => {
                let payloads = variants.iter().map(|variant| Self::Tuple(types(&variant.fields)));
                [Self::Scalar(Scalar::U32)].into_iter().chain(payloads).collect()
            }
            _ => Vec::new(),
        }
    }

    fn size_and_alignment(&self) -> (u32, u32) {
        match self {
            Self::Scalar(scalar) => (scalar.in_buffer().bits() / 8, scalar.in_buffer().bits() / 8),
            Self::Array(element, len) => {
                let (size, alignment) = element.size_and_alignment();
                (size * len, alignment)
            }
            _ => {
                let members = self.members().into_iter().map(|member| member.size_and_alignment());
                let (end, alignment) = members.fold((0_u32, 1), |(end, strictest), (size, alignment)| {
                    (end.next_multiple_of(alignment) + size, alignment.max(strictest))
                });
                (end.next_multiple_of(alignment), alignment)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;

    #[test]
    fn the_layout_is_that_of_c() {
        #[repr(C)]
        struct Inner(f64, [u16; 3]);
        #[repr(C)]
        struct Outer(u8, [f32; 3], [Inner; 2], u32, i8);

        let [byte, flag, small] = [Scalar::U8, Scalar::Bool, Scalar::I8].map(Type::Scalar);
        let inner = Type::Tuple(vec![Type::Scalar(Scalar::F64), Type::Array(Type::Scalar(Scalar::U16).into(), 3)]);
        let outer = Type::Tuple(vec![byte, Type::Vector(Scalar::F32, 3), Type::Array(inner.into(), 2), flag, small]);
        assert_eq!(outer.buffer_size() as usize, size_of::<Outer>());
        assert_eq!(outer.buffer_alignment() as usize, align_of::<Outer>());
        let offsets: Vec<_> = outer.buffer_members().iter().map(|member| member.0 as usize).collect();
        assert_eq!(
            offsets,
            [0, offset_of!(Outer, 1), offset_of!(Outer, 2), offset_of!(Outer, 3), offset_of!(Outer, 4)]
        );
        let scalars: Vec<_> = outer.buffer_scalars().iter().map(|scalar| scalar.1).collect();
        assert_eq!(scalars, [0, 4, 8, 12, 16, 32, 24, 26, 28, 40, 42, 44, 48, 52]);
    }
}
