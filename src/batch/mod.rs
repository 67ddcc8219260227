//! Which pictures one run of `render` makes, and where each goes.

mod inputs;
mod output;
mod sequence;
mod shard;
mod sources;

pub use inputs::{Job, jobs};
pub use output::{Output, Writer};
pub use sequence::SequenceArguments;
pub use shard::Shard;
pub use sources::Sources;
