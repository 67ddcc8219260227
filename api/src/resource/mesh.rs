//! A mesh that owns its attributes and indices.

use super::vertex_source::{AttributeData, VertexSource};
use crate::{Scalar, Topology};
use bytemuck::Pod;
use glam::{IVec2, IVec3, IVec4, Mat2, Mat3, Mat4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};
use qlpipe_jit::abi::Row;
use qlpipe_raster::{Indices, Meshlet, Primitives, Rate, VertexBuffer};
use std::sync::{Arc, OnceLock};

/// A type that an attribute's values can have: `f32`, `i32`, `u32`, arrays of them, and glam's vectors and matrices.
pub trait Attribute: Pod {
    /// The type of each component.
    const SCALAR: Scalar;
}

macro_rules! attributes {
    ($($scalar:ident: $component:ty, $($whole:ty),*;)*) => {$(
        impl Attribute for $component {
            const SCALAR: Scalar = Scalar::$scalar;
        }
        impl<const N: usize> Attribute for [$component; N] {
            const SCALAR: Scalar = Scalar::$scalar;
        }
        $(impl Attribute for $whole {
            const SCALAR: Scalar = Scalar::$scalar;
        })*
    )*};
}

attributes! {
    F32: f32, Vec2, Vec3, Vec4, Mat2, Mat3, Mat4;
    I32: i32, IVec2, IVec3, IVec4;
    U32: u32, UVec2, UVec3, UVec4;
}

/// A type that indices can have: `u16` or `u32`. No other type can implement it.
///
/// ```compile_fail
/// #[derive(Clone, Copy)]
/// struct Shifty;
/// impl qlpipe_api::Index for Shifty {}
/// ```
pub trait Index: sealed::Index {}

impl Index for u16 {}
impl Index for u32 {}

mod sealed {
    use qlpipe_raster::Indices;

    pub trait Index: Copy + Send + Sync + 'static {
        fn borrow(indices: &[Self]) -> Indices<'_>;
    }

    impl Index for u16 {
        fn borrow(indices: &[Self]) -> Indices<'_> {
            Indices::U16(indices)
        }
    }

    impl Index for u32 {
        fn borrow(indices: &[Self]) -> Indices<'_> {
            Indices::U32(indices)
        }
    }
}

/// Indices of either type.
trait IndexList: Send + Sync {
    fn borrow(&self) -> Indices<'_>;
}

impl<T: Index> IndexList for Vec<T> {
    fn borrow(&self) -> Indices<'_> {
        T::borrow(self)
    }
}

/// The values of one attribute.
struct AttributeBuffer {
    name: String,
    rate: Rate,
    scalar: Scalar,
    components: u32,
    len: usize,
    /// With a row of padding at the end, so that the engine reads even the last value in place.
    words: Vec<u32>,
}

/// The order in which vertices are drawn.
enum Order {
    /// As they lie in the buffers: this many, or as many as the first attribute has.
    Stored(Option<u32>),
    Indexed {
        indices: Box<dyn IndexList>,
        greatest: Option<u32>,
    },
}

/// Geometry to draw. Cloning is cheap, and clones share their data.
#[derive(Clone)]
pub struct Mesh {
    topology: Topology,
    buffers: Vec<Arc<AttributeBuffer>>,
    order: Arc<Order>,
    meshlets: Arc<OnceLock<Vec<Meshlet>>>,
}

impl Mesh {
    /// A mesh with no vertices yet.
    pub fn new(topology: Topology) -> Self {
        Self { topology, buffers: Vec::new(), order: Arc::new(Order::Stored(None)), meshlets: Arc::default() }
    }

    /// Gives each vertex a value for the vertex shader's parameter called `name`.
    ///
    /// The shader may take fewer components than there are. Where it takes four and there are three, the last is 1.
    #[must_use]
    pub fn attribute<T: Attribute>(mut self, name: &str, values: &[T]) -> Self {
        if let Order::Stored(None) = *self.order {
            self.meshlets = Arc::default();
        }
        self.with_buffer(name, Rate::Vertex, values)
    }

    /// Gives each instance a value for the vertex shader's parameter called `name`.
    #[must_use]
    pub fn instance_attribute<T: Attribute>(self, name: &str, values: &[T]) -> Self {
        self.with_buffer(name, Rate::Instance, values)
    }

    fn with_buffer<T: Attribute>(mut self, name: &str, rate: Rate, values: &[T]) -> Self {
        let words = [bytemuck::cast_slice(values), &Row::default()[..]].concat();
        let (name, components) = (name.to_owned(), (size_of::<T>() / size_of::<u32>()) as u32);
        let buffer = Arc::new(AttributeBuffer { name, rate, scalar: T::SCALAR, components, len: values.len(), words });
        match self.buffers.iter_mut().find(|old| old.name == buffer.name) {
            Some(old) if old.rate == rate => *old = buffer,
            Some(old) => (*old, self.meshlets) = (buffer, Arc::default()),
            None => self.buffers.push(buffer),
        }
        self
    }

    /// Draws the vertices with these indices. Without them, vertices are drawn as they are stored.
    #[must_use]
    pub fn indices<T: Index>(self, indices: &[T]) -> Self {
        let (greatest, indices) = (T::borrow(indices).greatest(self.topology), Box::new(indices.to_vec()));
        Self { order: Arc::new(Order::Indexed { indices, greatest }), meshlets: Arc::default(), ..self }
    }

    /// Draws the first `count` vertices, with no indices. A shader that takes only `@vertex_index` needs no attributes.
    #[must_use]
    pub fn vertices(self, count: u32) -> Self {
        Self { order: Arc::new(Order::Stored(Some(count))), meshlets: Arc::default(), ..self }
    }

    /// How vertices make primitives.
    pub fn topology(&self) -> Topology {
        self.topology
    }

    /// The name of each attribute.
    pub fn attribute_names(&self) -> impl Iterator<Item = &str> {
        self.buffers.iter().map(|buffer| buffer.name.as_str())
    }
}

impl VertexSource for Mesh {
    fn topology(&self) -> Topology {
        self.topology
    }

    fn attribute_names(&self) -> Vec<&str> {
        self.attribute_names().collect()
    }

    fn attribute_data(&self, name: &str) -> Option<AttributeData<'_>> {
        let &AttributeBuffer { rate, scalar, components, len, ref words, .. } =
            &**self.buffers.iter().find(|buffer| buffer.name == name)?;
        let (bytes, stride) = (bytemuck::cast_slice(words), components * size_of::<u32>() as u32);
        Some(AttributeData { buffer: VertexBuffer { bytes, stride, rate, components }, scalar, format: None, len })
    }

    fn index_list(&self) -> Indices<'_> {
        match &*self.order {
            Order::Stored(Some(count)) => Indices::Sequential(*count),
            Order::Stored(None) => {
                let first = self.buffers.iter().find(|buffer| buffer.rate == Rate::Vertex);
                Indices::Sequential(first.map_or(0, |first| first.len.try_into().unwrap_or(u32::MAX)))
            }
            Order::Indexed { indices, .. } => indices.borrow(),
        }
    }

    fn greatest_index(&self) -> Option<u32> {
        match *self.order {
            Order::Indexed { greatest, .. } => greatest,
            Order::Stored(_) => self.index_list().greatest(self.topology),
        }
    }

    /// Its meshlets, which are made on the current thread pool the first time.
    fn primitives(&self) -> Primitives<'_> {
        // Not `get_or_init` alone: while it waits for the pool, this thread may pick up work that asks again.
        Primitives::Assembled(self.meshlets.get().unwrap_or_else(|| {
            let meshlets = Meshlet::assemble_all(self.topology, self.index_list());
            self.meshlets.get_or_init(|| meshlets)
        }))
    }
}

impl std::fmt::Debug for Mesh {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Mesh({:?}, {:?})", self.topology, self.attribute_names().collect::<Vec<_>>())
    }
}
