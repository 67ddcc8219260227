//! Which pictures one run of `render` makes, and where each goes.

mod cameras;
mod inputs;
mod journal;
mod output;
mod report;
mod schedule;
mod search;
mod shard;
mod sources;
mod writer;

pub use cameras::CameraOutput;
pub use inputs::{Inputs, Job};
pub use journal::Journal;
pub use output::Output;
pub use report::{Report, is_standard_output};
pub use schedule::Workers;
pub use shard::Shard;
pub use sources::Sources;
pub use writer::{Writer, id_names_path};
