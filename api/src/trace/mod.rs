//! Traces of one pixel of a pass, or of one invocation of a dispatch. A shader is compiled again so that it prints each
//! step, and what it prints is recorded.

mod fragment;
mod invocation;
mod pixel;
mod recording;

pub use fragment::{Fate, Fragment, Sample, Step};
pub use invocation::InvocationTrace;
