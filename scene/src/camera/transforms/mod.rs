//! NeRF's `transforms.json`, as nerfstudio and the Blender datasets have it.
//!
//! A `transform_matrix` goes from the camera to the world, row by row. The camera looks along its -z, with +y up, and the
//! centre of the top left pixel is (0.5, 0.5). An orthographic camera's focal lengths are pixels in a unit of length.

mod read;
mod write;

pub use read::TransformsFile;
pub use write::{Dataset, Shot};

/// nerfstudio's `camera_model` for parallel rays.
const ORTHOGRAPHIC_MODEL: &str = "ORTHOPHOTO";
