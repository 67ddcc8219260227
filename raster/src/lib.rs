//! The drawing API, and the tiled rasterizer behind it.
//!
//! | Module | Job |
//! |---|---|
//! | `api` | Shaders, pipelines, draws and passes, and the checks on them |
//! | `resource` | Meshes, images, textures and uniform values |
//! | `frame` | Runs a pass in batches of bounded memory, and calls the kernels |
//! | `geometry` | Vertices, clipping, set-up and bins, a chunk of primitives at a time |
//! | `tile` | Coverage, depth, visibility, shading and resolve, a tile at a time |
//! | `simd` | The vector operations of the last two |

mod api;
mod error;
mod frame;
mod geometry;
mod resource;
mod simd;
mod tile;

pub use api::{
    CancelToken, Clear, CodeCache, Cull, DepthBias, Draw, Fate, Fragment, Hint, HostFunction, HostFunctions,
    HostResult, HostScalar, Invocation, Load, Options, Pass, Pipeline, PipelineBuilder, Printed, Rect, Renderer,
    Report, Sample, Shader, Step, Texel, Viewport,
};
pub use error::{Error, Result, SourceErrors, did_you_mean};
pub use frame::StageTimes;
pub use qlpipe_jit::state::{
    Blend, BlendComponent, BlendFactor, BlendOperation, ColorTarget, ColorWrites, Compare, Depth, Filter, Format,
    Sampler, Samples, Stencil, StencilFace, StencilOperation, Wrap,
};
pub use qlpipe_jit::{Machine, Registers, Width, srgb};
pub use qlpipe_lang::StepKind;
pub use qlpipe_lang::mir::{Literal, Scalar, Type};
pub use resource::{Attribute, Image, Index, MAX_SIZE, Mesh, Mipmaps, Target, Texture, Topology, Value};
