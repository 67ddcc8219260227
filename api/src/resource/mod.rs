//! The data that draws read and write.

mod access;
mod allocation;
mod borrowed_mesh;
mod buffer;
mod buffer_layout;
mod image;
mod mesh;
mod sampler;
mod target;
mod texel;
mod texture;
mod texture_storage;
mod uniform_layout;
mod value;
mod vertex_source;

pub(crate) use access::{Access, Borrowed, Locks};
pub use borrowed_mesh::{BorrowedMesh, Strided, Values};
pub use buffer::Buffer;
pub use image::Image;
pub use mesh::{Attribute, Index, Mesh};
pub(crate) use sampler::check_sampler;
pub use target::Target;
pub use texel::Texel;
pub(crate) use texture::check_storage_format;
pub use texture::{Mipmaps, Texture};
pub use value::Value;
pub(crate) use vertex_source::VertexSource;
