//! A shader: a module, and what the scalars going into and out of its stages mean to a pipeline.

use crate::arena::Arena;
use crate::source::Span;
use crate::{Buffer, BufferId, ComputeStage, FormatId, FunctionId, Module, Scalar, Stages, Type, handle};

handle! {
    /// A texture or slice that the host binds.
    pub struct ResourceId
}

handle! {
    /// A mesh attribute that the vertex stage reads.
    pub struct AttributeId
}

handle! {
    /// One scalar that goes from the vertex stage to the fragment stage.
    pub struct VaryingId
}

handle! {
    /// What the fragment stage writes to one colour target. Targets are matched to outputs in order.
    pub struct OutputId
}

/// Code for a pipeline. No function in it reaches itself, and the stages take and return only scalars.
#[derive(Clone, Debug, Default, Hash)]
pub struct Shader {
    /// The code.
    pub module: Module,
    /// Every declared uniform that is plain data, whether it is used or not.
    pub uniforms: Vec<Uniform>,
    /// The contents of [`Memory::Uniforms`](super::Memory::Uniforms) until the host sets any: defaults, else zeros.
    pub uniform_defaults: Vec<u32>,
    /// Every declared uniform that is a texture or a slice.
    pub resources: Arena<ResourceId, Resource>,
    /// Every declared storage buffer.
    pub buffers: Arena<BufferId, Buffer>,
    /// What the vertex stage reads from a mesh.
    pub attributes: Arena<AttributeId, Attribute>,
    /// What the vertex stage hands to the fragment stage.
    pub varyings: Arena<VaryingId, Varying>,
    /// The colours that the fragment stage returns.
    pub outputs: Arena<OutputId, Output>,
    /// Absent in a shader that covers the whole image.
    pub vertex: Option<VertexStage>,
    /// Absent in a shader that draws only depth and stencil.
    pub fragment: Option<FragmentStage>,
    /// What a dispatch runs.
    pub compute: Option<ComputeStage>,
}

/// A helper lane stops after this many budget checks at which no live lane of its quad is active. Its loop may never
/// end, and spending a whole budget in every quad would look like a hang.
pub const LONE_HELPER_ITERATIONS: u32 = 4096;

/// How many invocations a subgroup has on every machine: a quad, row by row, or those of a workgroup whose local indices
/// differ only in the two lowest bits.
pub const SUBGROUP_SIZE: u32 = 4;

/// A value that the host sets by name, and that is the same for a whole draw.
#[derive(Clone, Debug, Hash)]
pub struct Uniform {
    /// Its name.
    pub name: String,
    /// Its type, which holds no resource.
    pub ty: Type,
    /// Where its leaves start in [`Memory::Uniforms`](super::Memory::Uniforms), in words.
    pub offset: u32,
    /// Whether its declaration gives it a value.
    pub has_default: bool,
    /// The stages that refer to it.
    pub stages: Stages,
    /// Its declaration.
    pub span: Span,
}

/// Memory that the host binds by name.
#[derive(Clone, Debug, Hash)]
pub struct Resource {
    /// Its name.
    pub name: String,
    /// A texture or a slice.
    pub ty: Type,
    /// The stages that refer to it.
    pub stages: Stages,
    /// Its declaration.
    pub span: Span,
}

/// Data that a mesh has for each vertex or instance.
#[derive(Clone, Debug, Hash)]
pub struct Attribute {
    /// Its name.
    pub name: String,
    /// `F32`, `I32` or `U32`.
    pub scalar: Scalar,
    /// 1 to 4, or 9 or 16 for a matrix.
    pub components: u8,
    /// Its declaration.
    pub span: Span,
}

/// One scalar between the stages. A front end splits or widens other types to fit.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Varying {
    /// `F32`, or if it is flat also `I32` or `U32`.
    pub scalar: Scalar,
    /// How a fragment's value follows from those of the vertices.
    pub interpolation: Interpolation,
    /// Where in the pixel it is interpolated. A flat varying ignores this.
    pub sampling: Sampling,
}

/// How a varying changes over a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Interpolation {
    /// Linearly in clip space.
    Perspective,
    /// Linearly in the image, with no perspective correction.
    Linear,
    /// Not at all: the first vertex gives the value.
    Flat,
}

/// Where in a pixel a varying is interpolated. With one sample, all are the pixel's centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sampling {
    /// At the centre, even if the primitive does not cover it.
    Center,
    /// At the centre if the primitive covers it, and otherwise at the sample that lies deepest within the primitive.
    Centroid,
    /// At the sample that is being shaded. The fragment stage then runs once for each sample.
    Sample,
}

/// A colour that the fragment stage returns.
#[derive(Clone, Debug, Hash)]
pub struct Output {
    /// The field's name, or `color` for a plain result.
    pub name: String,
    /// `F32`, `I32` or `U32`.
    pub scalar: Scalar,
    /// 1 to 4.
    pub components: u8,
    /// What to print where blending it into a target makes a NaN. It takes the four `F32`s of the result.
    pub blend_check: Option<FormatId>,
    /// Its declaration.
    pub span: Span,
}

/// The function that runs for each vertex.
#[derive(Clone, Debug, Hash)]
pub struct VertexStage {
    /// The entry point.
    pub function: FunctionId,
    /// The meaning of each parameter.
    pub inputs: Vec<VertexInput>,
    /// The meaning of each result. All four components of the position and every varying are there, once each.
    pub outputs: Vec<VertexOutput>,
}

/// What a vertex stage can be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VertexInput {
    /// One component of an attribute.
    Attribute(AttributeId, u8),
    /// The vertex's position in the mesh's buffers, a `U32`.
    VertexIndex,
    /// Which copy of the mesh this is, a `U32`.
    InstanceIndex,
}

/// What a vertex stage can return.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VertexOutput {
    /// One `F32` component of the position in clip space.
    Position(u8),
    /// The side of a point's square in pixels, an `F32`.
    PointSize,
    /// An `F32` that clips away the part of a primitive where it is negative. Its number is below
    /// [`Shader::MAX_CLIP_DISTANCES`].
    ClipDistance(u8),
    /// A varying.
    Varying(VaryingId),
}

/// The function that runs for each fragment.
#[derive(Clone, Debug, Hash)]
pub struct FragmentStage {
    /// The entry point.
    pub function: FunctionId,
    /// The meaning of each parameter.
    pub inputs: Vec<FragmentInput>,
    /// The meaning of each result. Every component of every output is there once.
    pub outputs: Vec<FragmentOutput>,
    /// Whether depth and stencil are tested and written first, whatever the stage then does. It returns no depth.
    pub has_early_tests: bool,
}

/// What a fragment stage can be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FragmentInput {
    /// One `F32` of: x, y, the depth and 1/w, at the pixel's centre or at the sample that is being shaded.
    Position(u8),
    /// The height in pixels of the pass's targets, an `F32`.
    TargetHeight,
    /// Whether the primitive faces the viewer, a `Bool`.
    FrontFacing,
    /// The primitive's position within its instance, a `U32`.
    PrimitiveIndex,
    /// One `F32` of the position within a point's square, from (0, 0) at its top left to (1, 1).
    PointCoord(u8),
    /// The `F32` weight of one corner of the triangle that is rasterized, without perspective. The corners are clockwise
    /// in the image, from the provoking vertex.
    Barycentric(u8),
    /// Which sample is being shaded, a `U32`. The fragment stage then runs once for each sample.
    SampleIndex,
    /// A `U32` with a bit for each sample that this invocation covers, before any test.
    SampleMask,
    /// A varying.
    Varying(VaryingId),
}

/// What a fragment stage can return.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FragmentOutput {
    /// One component of a colour.
    Color(OutputId, u8),
    /// An `F32` that replaces the primitive's depth.
    Depth,
    /// A `U32` with a bit for each sample that the fragment may write.
    SampleMask,
}
