//! The data that draws read and write.

mod borrowed_mesh;
mod image;
mod mesh;
mod mipmap;
mod texel;
mod texture;
mod value;
mod vertex_source;

pub use borrowed_mesh::{BorrowedMesh, Strided, Values};
pub use image::{Image, Target};
pub use mesh::{Attribute, Index, Mesh};
pub use texel::Texel;
pub use texture::{Mipmaps, Texture};
pub use value::Value;
pub(crate) use vertex_source::VertexSource;
