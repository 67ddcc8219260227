//! Attributes and indices.

use crate::{Scalar, Topology};
use bytemuck::Pod;
use glam::{IVec2, IVec3, IVec4, Mat2, Mat3, Mat4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};
use qlpipe_jit::abi::Row;
use qlpipe_raster::{Indices, Meshlet, Rate, VertexBuffer};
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
    pub enum IndexList {
        U16(Vec<u16>),
        U32(Vec<u32>),
    }

    pub trait Index: Copy {
        fn copy(indices: &[Self]) -> IndexList;
    }

    impl Index for u16 {
        fn copy(indices: &[Self]) -> IndexList {
            IndexList::U16(indices.to_vec())
        }
    }

    impl Index for u32 {
        fn copy(indices: &[Self]) -> IndexList {
            IndexList::U32(indices.to_vec())
        }
    }
}

impl sealed::IndexList {
    fn borrow(&self) -> Indices<'_> {
        match self {
            Self::U16(indices) => Indices::U16(indices),
            Self::U32(indices) => Indices::U32(indices),
        }
    }
}

/// The values of one attribute.
pub(crate) struct Buffer {
    pub name: String,
    pub rate: Rate,
    pub scalar: Scalar,
    pub components: usize,
    pub len: usize,
    /// With a row of padding at the end, so that the engine reads even the last value in place.
    words: Vec<u32>,
}

impl Buffer {
    pub fn borrow(&self) -> VertexBuffer<'_> {
        let (bytes, components) = (bytemuck::cast_slice(&self.words), self.components as u32);
        VertexBuffer { bytes, stride: components * size_of::<u32>() as u32, rate: self.rate, components }
    }
}

/// The order in which vertices are drawn.
enum Order {
    /// As they lie in the buffers: this many, or as many as the first attribute has.
    Stored(Option<u32>),
    Indexed {
        indices: sealed::IndexList,
        /// The position and value of the greatest.
        greatest: Option<(usize, u32)>,
    },
}

/// Geometry to draw. Cloning is cheap, and clones share their data.
#[derive(Clone)]
pub struct Mesh {
    topology: Topology,
    buffers: Vec<Arc<Buffer>>,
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
        let (name, components) = (name.to_owned(), size_of::<T>() / size_of::<u32>());
        let buffer = Arc::new(Buffer { name, rate, scalar: T::SCALAR, components, len: values.len(), words });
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
        let indices = T::copy(indices);
        let greatest = indices.borrow().greatest(self.topology);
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

    pub(crate) fn buffer(&self, name: &str) -> Option<&Buffer> {
        self.buffers.iter().map(Arc::as_ref).find(|buffer| buffer.name == name)
    }

    /// How many indices there are, stated or implied.
    pub(crate) fn len(&self) -> usize {
        match &*self.order {
            Order::Stored(Some(count)) => *count as usize,
            Order::Stored(None) => {
                self.buffers.iter().find(|buffer| buffer.rate == Rate::Vertex).map_or(0, |first| first.len)
            }
            Order::Indexed { indices, .. } => indices.borrow().count(),
        }
    }

    /// Says what lies past the end of a buffer with `len` vertices, if anything does.
    pub(crate) fn overrun(&self, len: usize) -> Option<String> {
        match *self.order {
            Order::Indexed { greatest, .. } => {
                let (position, index) = greatest.filter(|&(_, index)| index as usize >= len)?;
                Some(format!("index {index}, at position {position}, is out of range"))
            }
            Order::Stored(_) => (self.len() > len).then(|| format!("the mesh draws {} vertices", self.len())),
        }
    }

    /// The primitives in groups, made on the current thread pool the first time.
    pub(crate) fn meshlets(&self) -> &[Meshlet] {
        // Not `get_or_init` alone: while it waits for the pool, this thread may pick up work that asks again.
        self.meshlets.get().unwrap_or_else(|| {
            let indices = match &*self.order {
                Order::Stored(_) => Indices::Sequential(self.len() as u32),
                Order::Indexed { indices, .. } => indices.borrow(),
            };
            let meshlets = Meshlet::assemble_all(self.topology, indices);
            self.meshlets.get_or_init(|| meshlets)
        })
    }
}

impl std::fmt::Debug for Mesh {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Mesh({:?}, {:?})", self.topology, self.attribute_names().collect::<Vec<_>>())
    }
}
