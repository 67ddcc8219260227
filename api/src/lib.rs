//! The safe drawing API: named uniforms and attributes, owned meshes and textures, and traces. It checks what a program
//! asks for against the shader's source, and fills in the records of the engine, `qlpipe-raster`.

mod bindings;
mod compiler;
mod compute;
mod copies;
mod draw;
mod error;
mod host;
mod pass;
mod pipeline;
mod pipeline_builder;
mod renderer;
mod report;
mod resource;
mod shader;
mod threads;
mod trace;

pub use compute::{ComputePass, Dispatch};
pub use draw::{Draw, DrawCall};
pub use error::{Error, Result, SourceErrors, did_you_mean};
pub use host::{HostFunction, HostFunctions, HostResult, HostScalar};
pub use pass::{Clear, Load, Pass};
pub use pipeline::Pipeline;
pub use pipeline_builder::PipelineBuilder;
pub use qlpipe_jit::format::{Field, Numeric, Usage};
pub use qlpipe_jit::state::{
    Blend, BlendComponent, BlendFactor, BlendOperation, ColorTarget, ColorWrites, Compare, Depth, Filter, Filters,
    Format, LogicOp, MipmapFilter, Sampler, Samples, Stencil, StencilFace, StencilOperation, Swizzle, TexelFilter,
    Wrap,
};
pub use qlpipe_jit::{Machine, Registers, Width, srgb};
pub use qlpipe_lang::StepKind;
pub use qlpipe_mir::{Dimension, Literal, Scalar, TextureType, Type};
pub use qlpipe_raster::{
    CancelToken, Cull, DepthBias, FrontFace, ImageDescription as TextureDescription, Invocation, LineMode, MAX_LAYERS,
    MAX_SIZE, PolygonMode, Rasterization, Rect, StageTimes, Topology, Viewport,
};
pub use qlpipe_spirv::Conventions;
pub use qlpipe_spirv::source::Language;
pub use renderer::{CodeCache, Options, Renderer};
pub use report::{Printed, Report};
pub use resource::{
    Attribute, BorrowedMesh, Buffer, Image, Index, Mesh, Mipmaps, Strided, Target, Texel, Texture, Value, Values,
};
pub use shader::{Hint, Shader};
pub use trace::{Fate, Fragment, InvocationTrace, Sample, Step};
