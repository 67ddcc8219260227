//! Private copies of the buffers and images that shaders store to, so that tracing or measuring a draw changes nothing
//! of the caller's.

use crate::{Buffer, Result, Texture};

/// Each original with its copy. Draws that share an original get the same copy.
#[derive(Default)]
pub(crate) struct Copies {
    buffers: Vec<(Buffer, Buffer)>,
    textures: Vec<(Texture, Texture)>,
}

impl Copies {
    /// What to bind in place of a buffer. It is copied for the first shader that may write it, and later ones see that.
    pub fn buffer(&mut self, original: &Buffer, may_write: bool) -> Result<Buffer> {
        if let Some((_, copy)) = self.buffers.iter().find(|(known, _)| known == original) {
            return Ok(copy.clone());
        }
        if !may_write {
            return Ok(original.clone());
        }
        let copy = original.duplicate()?;
        self.buffers.push((original.clone(), copy.clone()));
        Ok(copy)
    }

    /// The same view of the copy of a storage image.
    pub fn texture(&mut self, original: &Texture) -> Result<Texture> {
        if let Some((_, copy)) = self.textures.iter().find(|(known, _)| known.shares_texels(original)) {
            return Ok(original.with_texels_of(copy));
        }
        let copy = original.duplicate()?;
        self.textures.push((original.clone(), copy.clone()));
        Ok(copy)
    }
}
