//! Scenes, and the files that qlpipe reads and writes.
//!
//! A [`Loader`] turns a shader, a scene file or a model into a [`Scene`], which then renders any [`Frame`] without
//! compiling again:
//!
//! ```
//! use qlpipe_scene::{Frame, Loader, Settings};
//!
//! let loader = Loader::new(qlpipe_api::Renderer::new()?);
//! let mut scene = loader.load("mandelbrot".as_ref(), &Settings::default())?;
//! scene.render(&Frame { time: 1.5, ..Frame::new([64, 36].into()) })?;
//! assert_eq!(scene.picture()?.width, 64);
//! # Ok::<(), qlpipe_scene::Error>(())
//! ```
//!
//! No input is trusted. A broken file gives an [`Error`] that names the file, the place and the cause.

mod atomic_file;
pub mod camera;
mod capacity;
mod error;
mod framing;
pub mod image;
mod load;
pub mod model;
mod model_pass;
mod node;
mod npy;
mod open;
mod scene;
mod scene_cache;
mod scene_file;
mod sequence;
mod srgb;
mod warning;

pub use atomic_file::AtomicFile;
pub use error::{Error, Excerpt, Place};
pub use load::{Assignment, Input, Loader, Look, Pose, Settings, built_in_module, gallery, named_files};
pub use scene::{
    BitDepth, DispatchTrace, Drag, Export, Frame, OUTPUT, PassFilter, PassTrace, Pixels, Printout, Progress, Scene,
    Trace,
};
pub use scene_cache::SceneCache;
pub use sequence::Sequence;
pub use warning::Warning;
