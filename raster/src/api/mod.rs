//! What a program calls in order to draw, in the order in which it calls it.

mod draw;
mod host;
mod pass;
mod pipeline;
mod renderer;
mod shader;
mod trace;

pub use draw::{Draw, Rect, Viewport};
pub(crate) use host::Binding;
pub use host::{HostFunction, HostFunctions, HostResult, HostScalar};
pub(crate) use pass::{Attachment, Observers};
pub use pass::{CancelToken, Clear, Invocation, Load, Pass, Printed, Report};
pub(crate) use pipeline::Compiled;
pub use pipeline::{Cull, DepthBias, Pipeline, PipelineBuilder};
pub use renderer::{CodeCache, Options, Renderer};
pub use shader::{Hint, Shader};
pub use trace::{Fate, Fragment, Sample, Step, Texel};
