//! The draw record: a pipeline, the memory that it reads, and the state that is not compiled in.

use super::List;
use super::{Bindings, MAX_SIZE, Pipeline, Rasterization, Result, require};
use crate::assembly::{Indices, InputAssembly, Meshlet};
use glam::{UVec2, Vec2, Vec4};
use qlpipe_jit::abi::Primitive;
use std::ops::Range;

/// The most indices in a draw. Each primitive's index must fit beside its flags.
const MAX_INDICES: usize = Primitive::INDEX as usize / 4;

/// One draw call.
#[derive(Clone)]
pub struct Draw<'a> {
    /// The code.
    pub pipeline: &'a Pipeline,
    /// The memory that it uses.
    pub bindings: Bindings<'a>,
    /// What is drawn.
    pub geometry: Geometry<'a>,
    /// Which instances of it are drawn.
    pub instances: Range<u32>,
    /// How its primitives become fragments.
    pub rasterization: Rasterization,
    /// Where clip space lands. `None` is the whole of the targets.
    pub viewport: Option<Viewport>,
    /// The only pixels that may change.
    pub scissor: Option<Rect>,
    /// The colour behind the constant blend factors.
    pub blend_constant: Vec4,
    /// For front faces, points and lines, and for back faces.
    pub stencil: [StencilValues; 2],
    /// The pattern of its lines, if the pipeline stipples them.
    pub line_stipple: LineStipple,
    /// Whether the report says how many of its samples passed every test.
    pub counts_samples: bool,
    /// Whether, if its shaders store, it must run after all earlier draws and before all later ones.
    pub orders_stores: bool,
}

/// The part of the stencil test that is not compiled in. Its masks apply as well as the pipeline's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StencilValues {
    /// The value that the test compares and writes.
    pub reference: u8,
    /// The bits that are compared.
    pub read_mask: u8,
    /// The bits that may change.
    pub write_mask: u8,
}

/// A pattern of dashes. It starts again with each line of a list, each strip and each outlined triangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LineStipple {
    /// From the lowest bit up, whether each stretch is drawn.
    pub pattern: u16,
    /// The length of a stretch in pixels, less one.
    pub factor_less_one: u8,
}

/// What a draw covers.
#[derive(Clone)]
pub enum Geometry<'a> {
    /// The whole viewport, at the near plane. This is for a shader with no vertex stage.
    FullViewport,
    /// Primitives, for a shader with a vertex stage.
    Mesh(Mesh<'a>),
}

/// Vertices and the primitives that they make.
#[derive(Clone)]
pub struct Mesh<'a> {
    /// How indices become primitives. Of this, assembled ones use only the topology.
    pub assembly: InputAssembly,
    /// Which vertices do.
    pub primitives: Primitives<'a>,
    /// One for each of the shader's attributes.
    pub buffers: List<'a, VertexBuffer<'a>>,
}

impl Mesh<'_> {
    /// Refuses more indices than a draw can take.
    pub fn check_indices(indices: Indices<'_>) -> Result<()> {
        let count = indices.count();
        require!(count <= MAX_INDICES, "a mesh cannot draw {count} vertices: the most is {MAX_INDICES}");
        Ok(())
    }
}

/// The vertices of each primitive.
#[derive(Clone, Copy)]
pub enum Primitives<'a> {
    /// Indices, which are assembled a chunk at a time as they are drawn.
    Indexed(Indices<'a>),
    /// What [`Meshlet::assemble_all`] made of some indices.
    Assembled(&'a [Meshlet]),
}

/// The values of one attribute. One that lies beyond the end, even in part, reads as zeros.
#[derive(Clone, Copy)]
pub struct VertexBuffer<'a> {
    /// The memory, from the first value on. It need not be aligned.
    pub bytes: &'a [u8],
    /// The bytes from one value to the next.
    pub stride: u32,
    /// What there is a value for.
    pub rate: Rate,
    /// How many 32-bit components a value has, unless the pipeline's state gives the attribute a format. The fourth
    /// of four is 1 when there are only three.
    pub components: u32,
}

/// What an attribute has one value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    /// Each vertex.
    Vertex,
    /// Each instance.
    Instance,
    /// Each run of this many instances, from a draw's first, which takes the value with its own index. With 0, all
    /// instances take that one.
    Instances(u32),
}

impl Rate {
    /// Which value an instance takes, unless that depends on the vertex.
    pub(crate) fn element(self, instance: u32, first_instance: u32) -> Option<u32> {
        match self {
            Self::Vertex => None,
            Self::Instance => Some(instance),
            Self::Instances(divisor) => {
                Some(first_instance + (instance - first_instance).checked_div(divisor).unwrap_or(0))
            }
        }
    }
}

/// Whole pixels. What lies outside the image is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rect {
    /// The leftmost column.
    pub x: u32,
    /// The top row.
    pub y: u32,
    /// How many columns.
    pub width: u32,
    /// How many rows.
    pub height: u32,
}

impl Rect {
    /// The first column and row beyond it.
    pub(crate) fn end(self) -> UVec2 {
        UVec2::new(self.x, self.y).saturating_add(UVec2::new(self.width, self.height))
    }
}

/// The part of the image, and of the depth range, that clip space is stretched over. Nothing is drawn outside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    /// Its top left, in pixels.
    pub origin: Vec2,
    /// Its width and height, in pixels. A negative height turns the picture upside down, and `origin` is then its
    /// bottom left.
    pub size: Vec2,
    /// The depths of the near and far planes, each from 0 to 1.
    pub depth: [f32; 2],
}

impl Viewport {
    /// A viewport with the whole depth range.
    pub fn new(x: f32, y: f32, width: f32, height: f32) -> Self {
        Self { origin: Vec2::new(x, y), size: Vec2::new(width, height), depth: [0.0, 1.0] }
    }

    pub(crate) fn check(self) -> Result<()> {
        let (limit, Self { origin, size, depth }) = (MAX_SIZE as f32, self);
        require!(
            size.x > 0.0 && size.y != 0.0 && size.abs().cmple(Vec2::splat(limit)).all(),
            "the viewport's size {size} must be above 0 and at most {limit}"
        );
        require!(
            origin.abs().cmple(Vec2::splat(2.0 * limit)).all(),
            "the viewport's origin {origin} must be within {} of 0",
            2.0 * limit
        );
        require!(
            depth.iter().all(|end| (0.0..=1.0).contains(end)),
            "the viewport's depths {depth:?} must be from 0 to 1"
        );
        Ok(())
    }
}
