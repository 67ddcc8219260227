//! The rendering engine: a tiled rasterizer over borrowed memory and numbered slots. It knows no uniform's name, no
//! source language and no owner, so any API can fill in its records.
//!
//! Each module uses only those above it.
//!
//! | Module | Job |
//! |---|---|
//! | `simd` | Vectors of 8 or 16 lanes for each instruction set |
//! | `pool` | Spare memory, by the thread whose cache holds it |
//! | `assembly` | Indices to meshlets |
//! | `record` | What a caller fills in and gets back: pipelines, draws, passes and reports |
//! | [`transfer`] | Copies, clears, blits and resolves between regions |
//! | `image` | The layout of images in memory: views, borders, mipmaps and copies |
//! | `context` | The checked state of a running pass, which the stages read |
//! | `kernel` | Calls into generated code |
//! | `geometry` | Vertex shading, clipping, set-up and binning, a chunk of primitives at a time |
//! | `tile` | Coverage, depth, visibility, shading and resolve, a tile at a time |
//! | `engine` | The settings, the threads and the working memory that are kept from one call to the next |
//! | `pass` | Runs a pass on all threads, in batches of bounded memory |
//! | `compute` | Runs dispatches on all threads, some workgroups at a time |

mod assembly;
mod compute;
mod context;
mod engine;
mod geometry;
mod image;
mod kernel;
mod pass;
mod pool;
mod record;
mod simd;
mod tile;
pub mod transfer;

pub use assembly::{Indices, InputAssembly, Meshlet, ProvokingVertex, Topology};
pub use compute::ComputeRun;
pub use context::PrintHandler;
pub use engine::{DEFAULT_LOOP_BUDGET, Engine, OwnedThreads, Threads, environment, renderer_string};
pub use image::{ImageBox, ImageDescription, ImageLayout, ImageView, MAX_LAYERS, ViewBinding};
pub use pass::{Hit, PixelTracer};
pub use record::{
    Attachment, Bindings, CancelToken, Cull, DepthBias, Destination, Dispatch, Draw, Error, FrontFace, Geometry,
    HostBinding, HostClosure, Invocation, LineMode, LineStipple, List, LoadOp, MAX_SIZE, Mesh, Observers, Pass,
    Pipeline, PolygonMode, Primitives, PrintedLine, Rasterization, Rate, Rect, Region, Report, Resource, Result, RunId,
    Source, StageTimes, StencilValues, StorageBuffer, StoreOp, Target, VertexBuffer, Viewport,
};
