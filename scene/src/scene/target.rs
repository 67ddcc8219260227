//! The images that passes draw into and sample.

use glam::UVec2;
use qlpipe_api::{Format, Image, MAX_SIZE, Mipmaps, Texture};

use super::Meaning;
use crate::error::{Error, Result};

/// The most memory that a scene's targets may take together. The largest picture of a model and its maps take 10 GiB.
const MAX_TARGET_BYTES: u64 = 16 << 30;

/// A position in a scene's list of targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TargetId(pub usize);

impl TargetId {
    pub const PICTURE: Self = Self(0);
}

/// How large a target is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Extent {
    /// This many times the picture's size.
    Scaled(f64),
    Fixed(UVec2),
}

pub(crate) struct SceneTarget {
    pub name: String,
    pub format: Format,
    pub extent: Extent,
    pub meaning: Meaning,
    /// The mipmaps of its texture. `None` if no draw samples it.
    pub mipmaps: Option<Mipmaps>,
    /// Absent before the first frame, and while a pass draws into it.
    pub(super) image: Option<Image>,
    /// A copy of the image as the last pass left it.
    pub(super) texture: Option<Texture>,
}

impl SceneTarget {
    /// A target of the picture's size.
    pub fn new(name: &str, format: Format, meaning: Meaning) -> Self {
        let (name, extent) = (name.to_owned(), Extent::Scaled(1.0));
        Self { name, format, extent, meaning, mipmaps: None, image: None, texture: None }
    }

    fn size(&self) -> UVec2 {
        self.image.as_ref().map_or(UVec2::ONE, Image::size)
    }

    pub(super) fn size_for(&self, picture: UVec2) -> UVec2 {
        match self.extent {
            Extent::Scaled(1.0) => picture,
            Extent::Scaled(scale) => (picture.as_dvec2() * scale + 0.5).as_uvec2().max(UVec2::ONE),
            Extent::Fixed(size) => size,
        }
    }

    fn allocate(&mut self, size: UVec2) -> Result<()> {
        self.image.take_if(|image| image.size() != size);
        if self.image.is_none() {
            self.image = Some(Image::new(size.x, size.y, self.format)?);
        }
        Ok(())
    }

    /// Takes back the image that a pass has drawn.
    pub(super) fn store(&mut self, image: Image) -> Result<()> {
        let image = self.image.insert(image);
        self.texture = self.mipmaps.map(|mipmaps| Texture::new(image, mipmaps)).transpose()?;
        Ok(())
    }

    pub(super) fn forget_texture(&mut self) {
        self.texture = None;
    }

    /// What a draw samples: zeros, until a pass has drawn it.
    pub(super) fn sample(&mut self) -> Result<Texture> {
        if let Some(texture) = &self.texture {
            return Ok(texture.clone());
        }
        let zeros = Image::new(self.size().x, self.size().y, self.format)?;
        Ok(self.texture.insert(Texture::new(&zeros, self.mipmaps.unwrap_or(Mipmaps::None))?).clone())
    }
}

/// Gives each target an image for a picture of this size.
pub(super) fn allocate(targets: &mut [SceneTarget], picture: UVec2) -> Result<()> {
    let mut bytes = 0;
    for target in &*targets {
        let UVec2 { x, y } = target.size_for(picture);
        if x.max(y) > MAX_SIZE {
            let cause =
                format!("the target `{}` would be {x}x{y}, over the limit of {MAX_SIZE} pixels a side", target.name);
            return Err(Error::msg(cause));
        }
        bytes += u64::from(x * y) * (target.format.words() * size_of::<u32>()) as u64;
    }
    if bytes > MAX_TARGET_BYTES {
        let (count, needed, limit) = (targets.len(), bytes.div_ceil(1 << 30), MAX_TARGET_BYTES >> 30);
        return Err(Error::msg(format!("the {count} targets take {needed} GiB, over the limit of {limit} GiB")));
    }
    targets.iter_mut().try_for_each(|target| target.allocate(target.size_for(picture)))
}
