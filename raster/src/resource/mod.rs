//! The data that draws read and write.

mod image;
mod mesh;
mod meshlet;
mod mipmap;
mod texture;
mod value;

pub use image::{Image, MAX_SIZE, Target};
pub(crate) use mesh::Rate;
pub use mesh::{Attribute, Index, Mesh, Topology};
pub(crate) use meshlet::Meshlet;
pub use texture::{Mipmaps, Texture};
pub use value::Value;
