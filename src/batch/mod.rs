//! Which pictures one run of `render` makes, and where each goes.

mod cameras;
mod inputs;
mod job_log;
mod output;
mod protected;
mod report;
mod schedule;
mod search;
mod shard;
mod writer;

pub use cameras::CameraOutput;
pub use inputs::{Inputs, Job};
pub use job_log::JobLog;
pub use output::Output;
pub use protected::ProtectedFiles;
pub use report::{Report, is_standard_output};
pub use schedule::Workers;
pub use shard::Shard;
pub use writer::{Writer, id_names_path};
