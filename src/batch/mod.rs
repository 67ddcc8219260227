//! Which pictures one run of `render` makes, and where each goes.

mod inputs;
mod output;
mod search;
mod shard;
mod sources;
mod writer;

pub use inputs::{Inputs, Job};
pub use output::Output;
pub use shard::Shard;
pub use sources::Sources;
pub use writer::Writer;
