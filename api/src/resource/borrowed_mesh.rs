//! Geometry that stays in the caller's memory.

use super::vertex_source::{AttributeData, VertexSource};
use crate::{Attribute, Format, Index, Topology};
use qlpipe_raster::{Indices, Primitives, Rate, VertexBuffer};

/// Geometry that is drawn from where it lies, for data that changes every frame or is interleaved or packed. Nothing is
/// copied, but its indices are assembled on every draw, so a [`Mesh`](crate::Mesh) is faster for what does not change.
///
/// [`Renderer::render_borrowed`](crate::Renderer::render_borrowed) draws it.
#[derive(Clone)]
pub struct BorrowedMesh<'a> {
    topology: Topology,
    attributes: Vec<(&'a str, AttributeData<'a>)>,
    /// The indices, and the greatest of them.
    order: Option<(Indices<'a>, Option<u32>)>,
}

/// Where the values of an attribute lie in a caller's memory.
#[derive(Clone, Copy)]
pub struct Strided<'a> {
    /// The memory, from the first value on. It need not be aligned.
    pub bytes: &'a [u8],
    /// The bytes from one value to the next. With 0, the first value serves for all.
    pub stride: u32,
    /// How a value is stored. Unless that is as 32-bit components, the pipeline must
    /// [name it](crate::PipelineBuilder::attribute).
    pub format: Format,
}

/// The values of an attribute: a slice, array or `Vec` of [`Attribute`]s, or a [`Strided`].
#[derive(Clone, Copy)]
pub struct Values<'a>(AttributeData<'a>);

impl<'a, T: Attribute> From<&'a [T]> for Values<'a> {
    fn from(values: &'a [T]) -> Self {
        let (bytes, stride) = (bytemuck::cast_slice(values), size_of::<T>() as u32);
        let buffer = VertexBuffer { bytes, stride, rate: Rate::Vertex, components: stride / size_of::<u32>() as u32 };
        Self(AttributeData { buffer, scalar: T::SCALAR, format: None, len: values.len() })
    }
}

impl<'a, T: Attribute, const N: usize> From<&'a [T; N]> for Values<'a> {
    fn from(values: &'a [T; N]) -> Self {
        values[..].into()
    }
}

impl<'a, T: Attribute> From<&'a Vec<T>> for Values<'a> {
    fn from(values: &'a Vec<T>) -> Self {
        values[..].into()
    }
}

impl<'a> From<Strided<'a>> for Values<'a> {
    fn from(Strided { bytes, stride, format }: Strided<'a>) -> Self {
        let last = bytes.len().checked_sub(format.bytes());
        let len = last.map_or(0, |last| last.checked_div(stride as usize).map_or(usize::MAX, |last| last + 1));
        let buffer = VertexBuffer { bytes, stride, rate: Rate::Vertex, components: format.channels() as u32 };
        Self(AttributeData { buffer, scalar: format.scalar(), format: Some(format), len })
    }
}

impl<'a> BorrowedMesh<'a> {
    /// A mesh with no vertices yet.
    pub fn new(topology: Topology) -> Self {
        Self { topology, attributes: Vec::new(), order: None }
    }

    /// Gives each vertex a value for the vertex shader's parameter called `name`.
    #[must_use]
    pub fn attribute(self, name: &'a str, values: impl Into<Values<'a>>) -> Self {
        self.with(name, Rate::Vertex, values.into())
    }

    /// Gives each instance a value for the vertex shader's parameter called `name`.
    #[must_use]
    pub fn instance_attribute(self, name: &'a str, values: impl Into<Values<'a>>) -> Self {
        self.with(name, Rate::Instance, values.into())
    }

    fn with(mut self, name: &'a str, rate: Rate, Values(mut data): Values<'a>) -> Self {
        data.buffer.rate = rate;
        self.attributes.retain(|(own, _)| *own != name);
        self.attributes.push((name, data));
        self
    }

    /// Draws the vertices with these indices. Without them, those of the first attribute are drawn as they are stored.
    #[must_use]
    pub fn indices<T: Index>(self, indices: &'a [T]) -> Self {
        self.with_order(T::borrow(indices))
    }

    /// Draws the first `count` vertices, with no indices.
    #[must_use]
    pub fn vertices(self, count: u32) -> Self {
        self.with_order(Indices::Sequential(count))
    }

    fn with_order(self, indices: Indices<'a>) -> Self {
        Self { order: Some((indices, indices.greatest(self.topology))), ..self }
    }
}

impl VertexSource for BorrowedMesh<'_> {
    fn topology(&self) -> Topology {
        self.topology
    }

    fn attribute_names(&self) -> Vec<&str> {
        self.attributes.iter().map(|(name, _)| *name).collect()
    }

    fn attribute_data(&self, name: &str) -> Option<AttributeData<'_>> {
        self.attributes.iter().find(|(own, _)| *own == name).map(|(_, data)| *data)
    }

    fn index_list(&self) -> Indices<'_> {
        let first = self.attributes.iter().map(|(_, data)| data).find(|data| data.buffer.rate == Rate::Vertex);
        let stored = Indices::Sequential(first.map_or(0, |first| first.len.try_into().unwrap_or(u32::MAX)));
        self.order.map_or(stored, |(indices, _)| indices)
    }

    fn greatest_index(&self) -> Option<u32> {
        self.order.map_or_else(|| self.index_list().greatest(self.topology), |(_, greatest)| greatest)
    }

    fn primitives(&self) -> Primitives<'_> {
        Primitives::Indexed(self.index_list())
    }
}
