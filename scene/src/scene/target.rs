//! The images that passes draw into and sample.

use glam::{UVec2, UVec3};
use qlpipe_api::{Dimension, Format, Image, MAX_SIZE, Mipmaps, Pass, Samples, Target, Texture, TextureDescription};

use super::recycled::Recycled;
use super::{Semantic, layers};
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
pub(crate) enum TargetSize {
    /// This many times the picture's size.
    Scaled(f64),
    Fixed(UVec2),
}

pub(crate) struct SceneTarget {
    pub name: String,
    pub format: Format,
    pub extent: TargetSize,
    pub dimension: Dimension,
    /// How many layers, faces or planes it has.
    pub layers: u32,
    pub semantic: Semantic,
    /// The mipmaps of its texture. `None` if no shader has it as a texture or a storage image.
    pub mipmaps: Option<Mipmaps>,
    /// Whether samples outlast the pass that draws them, because a later one goes on with them or fetches them.
    pub keeps_samples: bool,
    /// Its size in the last frame, if there has been one.
    size: Option<UVec2>,
    /// What passes draw into if no draw samples it. Otherwise a copy of `current`, made on demand.
    pub(super) image: Recycled<Image>,
    /// The bytes of `image` with straight alpha, made on demand.
    pub(super) straight: Recycled<Vec<u8>>,
    /// What draws sample, and passes draw into in place.
    current: Option<Texture>,
    /// What `current` was before this frame, kept so that the frame can be drawn again.
    saved: Option<Texture>,
    /// What shaders are storing to.
    stored: Option<Texture>,
    /// The textures of its size. There are three at most: the current one, the saved one, and one to draw into.
    textures: Vec<Texture>,
    /// The textures that have been written since their mipmaps were made.
    stale: Vec<Texture>,
    /// Every sample, if it keeps them and the last pass that drew it had several.
    multisampled: Option<Texture>,
    /// The textures that `multisampled` has been, one for each count of samples, and the images that filled them.
    sample_stores: Vec<(Texture, Option<Image>)>,
}

/// What a pass draws into.
pub(super) struct Surface {
    resolved: Resolved,
    multisampled: Option<Texture>,
}

enum Resolved {
    Image(Image),
    Texture(Texture),
    Layer { whole: Texture, layer: Texture },
}

impl Surface {
    /// The texture of which it is one layer, if it is.
    pub fn layered(&self) -> Option<&Texture> {
        if let Resolved::Layer { whole, .. } = &self.resolved { Some(whole) } else { None }
    }

    /// Adds it to a pass, with `attach` choosing as what.
    pub fn attach<'a>(&'a mut self, attach: impl FnOnce(Target<'a>) -> Pass<'a>) -> Pass<'a> {
        let resolved = match &mut self.resolved {
            Resolved::Image(image) => image.into(),
            Resolved::Texture(texture) | Resolved::Layer { layer: texture, .. } => (&*texture).into(),
        };
        match &self.multisampled {
            Some(texture) => attach(texture.into()).resolve(resolved),
            None => attach(resolved),
        }
    }
}

/// How a pass uses a target that it draws into or stores to.
#[derive(Clone, Copy)]
pub(super) struct Access {
    /// It draws over what is there.
    pub keeps: bool,
    /// Its draws sample what was there before it.
    pub is_sampled: bool,
    pub samples: Samples,
}

impl SceneTarget {
    /// A target of the picture's size.
    pub fn new(name: &str, format: Format, semantic: Semantic) -> Self {
        let (name, extent) = (name.to_owned(), TargetSize::Scaled(1.0));
        Self {
            name,
            format,
            extent,
            dimension: Dimension::D2,
            layers: 1,
            semantic,
            mipmaps: None,
            keeps_samples: false,
            size: None,
            image: Recycled::default(),
            straight: Recycled::default(),
            current: None,
            saved: None,
            stored: None,
            textures: Vec::new(),
            stale: Vec::new(),
            multisampled: None,
            sample_stores: Vec::new(),
        }
    }

    /// Whether it is anything but one flat image. It is then always a texture, and never keeps its samples.
    pub fn has_layers(&self) -> bool {
        self.dimension != Dimension::D2
    }

    /// A flat target of its own with the pixels and samples of one layer, which nothing samples.
    pub(super) fn duplicate(&self, layer: u32) -> Result<Self> {
        if self.has_layers() {
            let image = self.contents().map(|whole| whole.layer(layer)?.to_image()).transpose()?;
            return Ok(Self { image: image.map(Recycled::from).unwrap_or_default(), ..self.placeholder() });
        }
        let copy = |texture: &Texture| {
            let copy = Texture::blank(texture.description())?;
            copy.write(&texture.to_image()?).map(|()| copy)
        };
        let (image, multisampled) = (self.image()?.clone().into(), self.multisampled.as_ref().map(copy).transpose()?);
        Ok(Self { image, multisampled, ..self.placeholder() })
    }

    /// A flat target of the same size and format that nothing has drawn and nothing samples.
    pub(super) fn placeholder(&self) -> Self {
        let Self { extent, keeps_samples, size, .. } = *self;
        Self { extent, keeps_samples, size, ..Self::new(&self.name, self.format, self.semantic) }
    }

    pub fn size_for(&self, picture: UVec2) -> UVec2 {
        match self.extent {
            TargetSize::Scaled(1.0) => picture,
            TargetSize::Scaled(scale) => (picture.as_dvec2() * scale + 0.5).as_uvec2().max(UVec2::ONE),
            TargetSize::Fixed(size) => size,
        }
    }

    /// How many texels it has along each axis of a storage image.
    pub(super) fn texel_counts(&self, picture: UVec2) -> UVec3 {
        let size = self.size_for(picture);
        if self.dimension.axes() == 1 { UVec3::new(size.x, self.layers, 1) } else { size.extend(self.layers) }
    }

    fn resize(&mut self, size: UVec2) {
        if self.size.replace(size) != Some(size) {
            (self.image, self.straight, self.multisampled) = Default::default();
            self.sample_stores.clear();
            self.textures.clear();
        }
    }

    /// An image of zeros, of its format and with room for all its layers.
    fn blank_image(&self) -> Result<Image> {
        let size = self.size.ok_or_else(|| Error::msg("no frame has been rendered"))?;
        let size = layers::stacked_size(&self.name, size, self.layers)?;
        Ok(Image::new(size.x, size.y, self.format)?)
    }

    fn description(&self) -> TextureDescription {
        let size = self.size.unwrap_or(UVec2::ONE);
        let Self { dimension, layers, .. } = *self;
        TextureDescription { dimension, layers, ..TextureDescription::new(size.x, size.y, self.format) }
    }

    fn blank_multisampled(&self, samples: Samples) -> Result<Texture> {
        Ok(Texture::blank(TextureDescription { dimension: Dimension::D2Multisampled, samples, ..self.description() })?)
    }

    fn add_texture(&mut self) -> Result<Texture> {
        let base = self.description();
        let texture =
            Texture::blank(if self.mipmaps == Some(Mipmaps::Generate) { base.with_all_levels() } else { base })?;
        self.textures.push(texture.clone());
        Ok(texture)
    }

    /// The current texture, unless it was drawn at another size.
    fn contents(&self) -> Option<&Texture> {
        self.current.as_ref().filter(|texture| Some(texture.size()) == self.size)
    }

    /// What the last pass left: zeros, until one has drawn it.
    pub(super) fn image(&self) -> Result<&Image> {
        self.image.get_or_make(|spare| {
            let Some(texture) = self.contents() else { return self.blank_image() };
            let mut image = spare.map_or_else(|| self.blank_image(), Ok)?;
            if self.has_layers() {
                layers::stack(texture, &mut image)?
            } else {
                texture.read(&mut image)?
            }
            Ok(image)
        })
    }

    /// What a draw samples: zeros, until a pass has drawn it.
    pub(super) fn sample(&mut self) -> Result<Texture> {
        let texture = self.current.clone().map_or_else(|| self.add_texture(), Ok)?;
        self.stale.extract_if(.., |stale| *stale == texture).try_for_each(|stale| stale.generate_mipmaps())?;
        Ok(self.current.insert(texture).clone())
    }

    /// What a draw fetches samples from.
    pub(super) fn samples(&self) -> Result<Texture> {
        self.multisampled.clone().map_or_else(|| self.blank_multisampled(Samples::Four), Ok)
    }

    /// Lends a pass its memory, or that of one `layer` if it has layers.
    pub(super) fn begin_pass(&mut self, access: Access, layer: u32) -> Result<Surface> {
        self.straight.expire();
        if self.has_layers() {
            self.image.expire();
            let whole = self.texture_for(access)?;
            return Ok(Surface { resolved: Resolved::Layer { layer: whole.layer(layer)?, whole }, multisampled: None });
        }
        let earlier = self.multisampled.take().filter(|texture| texture.description().samples == access.samples);
        let multisampled = match earlier {
            _ if !self.keeps_samples || access.samples == Samples::One => None,
            Some(earlier) => Some(earlier),
            None => Some(self.sample_store(access)?),
        };
        Ok(Surface { resolved: self.resolved_for(access)?, multisampled })
    }

    /// A texture for the samples of a pass. If the pass keeps what is there, each sample starts as its pixel.
    fn sample_store(&mut self, Access { keeps, samples, .. }: Access) -> Result<Texture> {
        let known = self.sample_stores.iter().position(|(texture, _)| texture.description().samples == samples);
        let (texture, mut staging) = match known {
            Some(at) => self.sample_stores.swap_remove(at),
            None => (self.blank_multisampled(samples)?, None),
        };
        if keeps {
            let (single, size) = (self.image()?.bytes(), texture.size());
            let mut image = staging.map_or_else(|| Image::multisampled(size.x, size.y, self.format, samples), Ok)?;
            image.bytes_mut().chunks_mut(single.len()).for_each(|sample| sample.copy_from_slice(single));
            texture.write(&image)?;
            staging = Some(image);
        }
        self.sample_stores.push((texture.clone(), staging));
        Ok(texture)
    }

    fn resolved_for(&mut self, access: Access) -> Result<Resolved> {
        if self.mipmaps.is_some() {
            self.image.expire();
            return self.texture_for(access).map(Resolved::Texture);
        }
        self.image.take().map_or_else(|| self.blank_image(), Ok).map(Resolved::Image)
    }

    /// The texture to write: the current one itself, unless something still needs what that holds.
    fn texture_for(&mut self, access: Access) -> Result<Texture> {
        let is_current = |texture: &Texture| Some(texture) == self.current.as_ref();
        let is_free = |it: &&Texture| Some(*it) != self.saved.as_ref() && !(access.is_sampled && is_current(it));
        let free = self.textures.iter().filter(is_free).max_by_key(|texture| is_current(texture)).cloned();
        let texture = free.map_or_else(|| self.add_texture(), Ok)?;
        match &self.current {
            _ if !access.keeps => {}
            Some(current) if *current == texture => {}
            Some(current) if current.size() == texture.size() => current.copy_to(&texture)?,
            _ => Texture::blank(texture.description())?.copy_to(&texture)?,
        }
        Ok(texture)
    }

    /// Chooses the texture that shaders will store to.
    pub(super) fn begin_store(&mut self, access: Access) -> Result<&Texture> {
        self.image.expire();
        self.straight.expire();
        self.multisampled = None;
        let texture = self.texture_for(access)?;
        Ok(self.stored.insert(texture))
    }

    /// What a shader gets as a storage image. The faces of cubes are its layers.
    pub(super) fn storage(&mut self) -> Result<Texture> {
        let texture = self.stored.clone().map_or_else(|| self.sample(), Ok)?;
        Ok(if self.dimension.is_cube() { texture.view(Dimension::D2Array, 0..1, 0..self.layers)? } else { texture })
    }

    /// Makes what shaders have stored its contents.
    pub(super) fn end_store(&mut self) {
        if let Some(texture) = self.stored.take() {
            self.end_pass(Surface { resolved: Resolved::Texture(texture), multisampled: None });
        }
    }

    /// Takes back what a pass has drawn.
    pub(super) fn end_pass(&mut self, surface: Surface) {
        self.multisampled = surface.multisampled;
        match surface.resolved {
            Resolved::Image(image) => self.image = image.into(),
            Resolved::Texture(texture) | Resolved::Layer { whole: texture, .. } => {
                self.stale.retain(|stale| Some(stale) == self.saved.as_ref());
                self.stale.push(self.current.insert(texture).clone());
            }
        }
    }

    /// Makes what it holds now the start of the next frame.
    pub(super) fn save(&mut self) {
        self.saved = self.current.clone();
    }

    /// Goes back to the start of the frame.
    pub(super) fn restore(&mut self) {
        self.current = self.saved.clone();
    }

    /// Goes back to before the first frame.
    pub(super) fn forget_textures(&mut self) {
        (self.current, self.saved) = (None, None);
        self.stale.clear();
        self.textures.clear();
    }
}

/// Sizes each target for a picture of this size.
pub(super) fn allocate(targets: &mut [SceneTarget], picture: UVec2) -> Result<()> {
    let mut bytes = 0;
    for target in &*targets {
        let UVec2 { x, y } = target.size_for(picture);
        if x.max(y) > MAX_SIZE {
            let cause =
                format!("the target `{}` would be {x}x{y}, over the limit of {MAX_SIZE} pixels a side", target.name);
            return Err(Error::msg(cause));
        }
        bytes += u64::from(x * y)
            * u64::from(target.layers)
            * (target.format.bytes() * if target.keeps_samples { 1 + Samples::Eight.count() } else { 1 }) as u64;
    }
    if bytes > MAX_TARGET_BYTES {
        let (count, needed, limit) = (targets.len(), bytes.div_ceil(1 << 30), MAX_TARGET_BYTES >> 30);
        return Err(Error::msg(format!("the {count} targets take {needed} GiB, over the limit of {limit} GiB")));
    }
    targets.iter_mut().for_each(|target| target.resize(target.size_for(picture)));
    Ok(())
}
