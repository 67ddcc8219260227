//! The files that qlpipe reads and writes: models and images.
//!
//! No input is trusted. A broken file gives an [`Error`] that names the file, the place and the cause.

mod atomic_file;
mod error;
pub mod image;
pub mod model;

pub use atomic_file::AtomicFile;
pub use error::{Error, Place};
