//! The data that draws read and write.

mod image;
mod mesh;
mod mipmap;
mod texel;
mod texture;
mod value;

pub use image::{Image, Target};
pub use mesh::{Attribute, Index, Mesh};
pub use texel::Texel;
pub use texture::{Mipmaps, Texture};
pub use value::Value;
