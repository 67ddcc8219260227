//! Targets with layers: arrays, cubes and volumes. A pass draws one layer, and a storage image has them all.

use glam::UVec2;
use qlpipe_api::{Image, MAX_SIZE, Texture};

use super::Run;
use crate::error::{Error, Result};

/// Which layer of its targets a pass draws. A target without layers is drawn whichever it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layer {
    Fixed(u32),
    /// The count of the innermost `repeat`.
    Iteration,
}

impl Layer {
    pub fn in_run(self, run: Run) -> u32 {
        match self {
            Self::Fixed(layer) => layer,
            Self::Iteration => run.iteration.unwrap_or(0),
        }
    }
}

/// A view of each layer, face or plane.
pub(super) fn each(texture: &Texture) -> impl Iterator<Item = Result<Texture>> {
    (0..texture.description().layers).map(|layer| Ok(texture.layer(layer)?))
}

/// The size of an image that holds these layers one below another.
pub(super) fn stacked_size(name: &str, size: UVec2, layers: u32) -> Result<UVec2> {
    match size.y * layers {
        height @ ..=MAX_SIZE => Ok(size.with_y(height)),
        height => Err(Error::msg(format!(
            "the layers of `{name}` make an image {height} pixels high, over the limit of {MAX_SIZE}; \
             copy them to a buffer, and save that"
        ))),
    }
}

/// Fills an image of the [`stacked_size`] with a texture's layers.
pub(super) fn stack(texture: &Texture, image: &mut Image) -> Result<()> {
    let layer_bytes = image.bytes().len() / texture.description().layers as usize;
    let mut one = Image::new(texture.size().x, texture.size().y, image.format())?;
    for (rows, layer) in image.bytes_mut().chunks_mut(layer_bytes).zip(each(texture)) {
        layer?.read(&mut one)?;
        rows.copy_from_slice(one.bytes());
    }
    Ok(())
}
