//! The plain records that a caller fills in and the stages only read, and what a pass gives back.

mod bindings;
mod dispatch;
mod draw;
mod error;
mod list;
mod pass;
mod pipeline;
mod rasterization;
mod region;
mod report;
mod tiering;

pub use bindings::{Bindings, Resource, StorageBuffer};
pub use dispatch::Dispatch;
pub use draw::{Draw, Geometry, LineStipple, Mesh, Primitives, Rate, Rect, StencilValues, VertexBuffer, Viewport};
pub(crate) use error::require;
pub use error::{Error, Result};
pub use list::List;
pub use pass::{Attachment, CancelToken, LoadOp, MAX_SIZE, Observers, Pass, StoreOp, Target};
pub use pipeline::{HostBinding, HostClosure, Pipeline};
pub use rasterization::{Cull, DepthBias, FrontFace, LineMode, PolygonMode, Rasterization};
pub use region::{Destination, Region, Source};
pub use report::{Invocation, PrintedLine, Report, StageTimes};
pub use tiering::RunId;
pub(crate) use tiering::{Demand, Outlook};
