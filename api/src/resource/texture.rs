//! Textures: images that shaders read and passes draw into, and views of their parts.

use super::texture_storage::{Memory, Storage, allocate, try_read};
use crate::error::require;
use crate::{Dimension, Error, Format, Image, Result, Sampler, Swizzle, TextureDescription, TextureType, Usage};
use glam::UVec2;
use qlpipe_jit::abi::Words;
use qlpipe_jit::state::TextureState;
use qlpipe_raster::{ImageLayout, ImageView, ViewBinding};
use std::ops::Range;
use std::sync::Arc;

/// Whether a texture has smaller copies of its image, for the filters that read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mipmaps {
    /// It has one level.
    None,
    /// It has levels down to one texel, each the average of the one before.
    Generate,
}

/// Texels for shaders to read, or a view of some of them. Cloning is cheap, and clones and views share their texels.
///
/// A texture that is made from images never changes. A [`blank`](Self::blank) one can also be drawn into and written.
#[derive(Clone)]
pub struct Texture(pub(crate) Arc<View>);

#[derive(Clone)]
pub(crate) struct View {
    pub storage: Arc<Storage>,
    /// In the format that memory holds.
    pub view: ImageView,
    pub binding: ViewBinding,
    /// The format that the user named.
    format: Format,
    sampler: Option<Sampler>,
}

/// A texture equals only its clones.
impl PartialEq for Texture {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Fails unless the storage image `name` can have this format.
pub(crate) fn check_storage_format(name: &str, format: Format) -> Result<()> {
    require!(format.supports(Usage::STORAGE), "`{name}` is a storage image, which cannot have the format {format:?}");
    Ok(())
}

impl Texture {
    /// A `Texture2D` with a copy of the image.
    pub fn new(image: &Image, mipmaps: Mipmaps) -> Result<Self> {
        Self::from_layers(Dimension::D2, &[image], mipmaps)
    }

    /// A `TextureCube` from equal square faces, in the order +x, -x, +y, -y, +z, -z.
    pub fn cube(faces: [&Image; 6], mipmaps: Mipmaps) -> Result<Self> {
        Self::from_layers(Dimension::Cube, &faces, mipmaps)
    }

    /// A texture with a copy of equal images: the layers of an array, the faces of cubes, or the planes of a volume.
    pub fn from_layers(dimension: Dimension, layers: &[&Image], mipmaps: Mipmaps) -> Result<Self> {
        Self::from_images(dimension, &[layers], mipmaps)
    }

    /// The same with mipmaps of your own: the layers of each level, from the largest.
    pub fn from_levels(dimension: Dimension, levels: &[&[&Image]]) -> Result<Self> {
        Self::from_images(dimension, levels, Mipmaps::None)
    }

    /// A texture of zeros that passes can draw into, with no copy made to read it afterwards.
    pub fn blank(description: TextureDescription) -> Result<Self> {
        let layout = ImageLayout::new(description)?;
        Self::whole(description.format, Storage { memory: Memory::Writable(allocate(&layout)?.into()), layout })
    }

    fn from_images(dimension: Dimension, levels: &[&[&Image]], mipmaps: Mipmaps) -> Result<Self> {
        let first = levels.first().and_then(|layers| layers.first());
        let first = first.ok_or_else(|| Error::Invalid("a texture needs an image".to_owned()))?;
        let (format, count) = (first.format(), |len: usize| u32::try_from(len).unwrap_or(u32::MAX));
        let given = TextureDescription {
            dimension,
            layers: count(levels[0].len()),
            levels: count(levels.len()),
            samples: first.samples(),
            ..TextureDescription::new(first.size().x, first.size().y, format.for_sampling())
        };
        let layout = ImageLayout::new(if mipmaps == Mipmaps::Generate { given.with_all_levels() } else { given })?;
        let mut memory = allocate(&layout)?;
        for (level, layers) in (0..).zip(levels) {
            let (size, wanted) = (given.size_of(level), given.layers_of(level));
            require!(count(layers.len()) == wanted, "level {level} must have {wanted} layers, not {}", layers.len());
            for (layer, image) in (0..).zip(*layers) {
                let subresource = || match (dimension, levels.len()) {
                    (Dimension::Cube, 1) => format!("face {layer} of the cube"),
                    _ => format!("layer {layer} of level {level}"),
                };
                let fits = image.size() == size && image.format() == format;
                require!(fits, "{} is {image:?}, but each must be {}x{} and {format:?}", subresource(), size.x, size.y);
                layout.write(&mut memory, level, layer, format, image.bytes())?;
            }
            layout.refresh_borders(&mut memory, level, 0..wanted);
        }
        if mipmaps == Mipmaps::Generate {
            layout.generate_mipmaps(&mut memory, &layout.whole())?;
        }
        Self::whole(format, Storage { layout, memory: Memory::Constant(memory) })
    }

    fn whole(format: Format, storage: Storage) -> Result<Self> {
        let view = storage.layout.whole();
        let binding = storage.layout.bind(&view)?;
        Ok(Self(Arc::new(View { storage: Arc::new(storage), view, binding, format, sampler: None })))
    }

    /// The width and height of the largest level.
    pub fn size(&self) -> UVec2 {
        self.0.storage.layout.description().size_of(self.0.view.levels.start)
    }

    /// The format of its texels, or of the images that it was made from.
    pub fn format(&self) -> Format {
        self.0.format
    }

    /// Its shape and format.
    pub fn description(&self) -> TextureDescription {
        let ImageView { dimension, ref levels, ref layers, .. } = self.0.view;
        let (layers, levels) = (layers.end - layers.start, levels.end - levels.start);
        let whole = *self.0.storage.layout.description();
        TextureDescription { dimension, format: self.format(), size: self.size(), layers, levels, ..whole }
    }

    /// A view of some of its levels and layers, which may be addressed in another way.
    pub fn view(&self, dimension: Dimension, levels: Range<u32>, layers: Range<u32>) -> Result<Self> {
        let own = &self.0.view;
        let within = |what: &str, part: Range<u32>, whole: &Range<u32>| {
            let count = whole.end - whole.start;
            require!(
                !part.is_empty() && part.end <= count,
                "the texture has the {what} 0..{count}, so it has no view of {part:?}"
            );
            Ok(whole.start + part.start..whole.start + part.end)
        };
        let (levels, layers) = (within("levels", levels, &own.levels)?, within("layers", layers, &own.layers)?);
        self.with_view(self.format(), ImageView { dimension, levels, layers, ..own.clone() })
    }

    /// A view of one level.
    pub fn level(&self, level: u32) -> Result<Self> {
        let own = self.description();
        self.view(own.dimension, level..level.saturating_add(1), 0..own.layers_of(level.min(own.levels - 1)))
    }

    /// A view of one layer, face or plane, as a texture with no layers. A volume's plane has only the first level.
    pub fn layer(&self, layer: u32) -> Result<Self> {
        let own = self.description();
        let (dimension, levels) = match own.dimension.axes() {
            1 => (Dimension::D1, own.levels),
            3 => (Dimension::D2, 1),
            _ if own.dimension.is_multisampled() => (Dimension::D2Multisampled, 1),
            _ => (Dimension::D2, own.levels),
        };
        self.view(dimension, 0..levels, layer..layer.saturating_add(1))
    }

    /// A view in which shaders see these of its channels as red, green, blue and alpha.
    pub fn swizzled(&self, swizzle: [Swizzle; 4]) -> Self {
        let swizzle = swizzle.map(|source| self.0.view.swizzle.get(source as usize).copied().unwrap_or(source));
        Self(Arc::new(View { view: ImageView { swizzle, ..self.0.view.clone() }, ..View::clone(&self.0) }))
    }

    /// A view of the same bytes in another format, such as `Rgba8` for `Rgba8Srgb`.
    pub fn reinterpreted(&self, format: Format) -> Result<Self> {
        let own = self.format();
        require!(
            self.0.view.format == own,
            "a texture that was made from {own:?} images holds them decoded, so it cannot be seen as {format:?}"
        );
        self.with_view(format, ImageView { format, ..self.0.view.clone() })
    }

    /// A view that is read with this sampler, whichever one a pipeline names.
    pub fn with_sampler(&self, sampler: Sampler) -> Self {
        Self(Arc::new(View { sampler: Some(sampler), ..View::clone(&self.0) }))
    }

    fn with_view(&self, format: Format, view: ImageView) -> Result<Self> {
        let (storage, binding) = (Arc::clone(&self.0.storage), self.0.storage.layout.bind(&view)?);
        Ok(Self(Arc::new(View { storage, view, binding, format, sampler: self.0.sampler })))
    }

    /// A copy of its first level and layer, with no swizzle. Compressed texels come back decompressed.
    pub fn to_image(&self) -> Result<Image> {
        let (size, texels) = (self.size(), self.format().decompressed().unwrap_or(self.format()));
        let mut image = Image::multisampled(size.x, size.y, texels, self.description().samples)?;
        self.read(&mut image).map(|()| image)
    }

    /// The same into an image that has the size, format and samples which [`to_image`](Self::to_image) would give.
    pub fn read(&self, image: &mut Image) -> Result<()> {
        let (View { storage, view, .. }, texels) = (&*self.0, self.format().decompressed().unwrap_or(self.format()));
        require!(
            (image.size(), image.format(), image.samples()) == (self.size(), texels, self.description().samples),
            "{self:?} cannot be read into {image:?}: they must have the same size, format and samples"
        );
        let format = self.copied_as(image.format());
        let (level, layer) = (view.levels.start, view.layers.start);
        Ok(storage.read(|memory| storage.layout.read(memory, level, layer, format, image.bytes_mut()))??)
    }

    /// Copies all the levels and layers of the whole texture to another that was [made](Self::blank) alike.
    pub fn copy_to(&self, other: &Self) -> Result<()> {
        let is_alike = self.0.storage.layout.description() == other.0.storage.layout.description();
        require!(is_alike, "{self:?} cannot be copied to {other:?}: they must have the same description");
        let mut copy = other.0.storage.try_write()?;
        self.0.storage.read(|memory| copy.copy_from_slice(memory))
    }

    /// Replaces its first level and layer with an image of the same size and format.
    pub fn write(&self, image: &Image) -> Result<()> {
        let View { storage, view: ImageView { levels, layers, .. }, .. } = &*self.0;
        let mut memory = storage.try_write()?;
        require!(
            (image.size(), image.format(), image.samples()) == (self.size(), self.format(), self.description().samples),
            "{image:?} cannot be written to {self:?}: they must have the same size, format and samples"
        );
        storage.layout.write(&mut memory, levels.start, layers.start, self.copied_as(image.format()), image.bytes())?;
        storage.layout.refresh_borders(&mut memory, levels.start, layers.start..layers.start + 1);
        Ok(())
    }

    /// The format to copy an image's bytes as. For a reinterpreted view it is the memory's, so that nothing is converted.
    fn copied_as(&self, format: Format) -> Format {
        if format == self.0.view.format { self.0.storage.layout.description().format } else { format }
    }

    /// Fills each of its levels but the first with the average of the one before.
    pub fn generate_mipmaps(&self) -> Result<()> {
        Ok(self.0.storage.layout.generate_mipmaps(&mut self.0.storage.try_write()?, &self.0.view)?)
    }

    /// The same view of a copy of the whole texture, or just a clone if it cannot change.
    pub fn duplicate(&self) -> Result<Self> {
        let Memory::Writable(memory) = &self.0.storage.memory else { return Ok(self.clone()) };
        let (layout, mut copy) = (self.0.storage.layout.clone(), allocate(&self.0.storage.layout)?);
        copy.copy_from_slice(&try_read(memory)?);
        let storage = Arc::new(Storage { layout, memory: Memory::Writable(copy.into()) });
        Ok(Self(Arc::new(View { storage, ..View::clone(&self.0) })))
    }

    pub(crate) fn shares_texels(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.storage, &other.0.storage)
    }

    /// The same view of a [`duplicate`](Self::duplicate).
    pub(crate) fn with_texels_of(&self, copy: &Self) -> Self {
        Self(Arc::new(View { storage: Arc::clone(&copy.0.storage), ..View::clone(&self.0) }))
    }

    /// Fails unless it can be bound to the storage image `name`.
    pub(crate) fn check_storage(&self, name: &str) -> Result<()> {
        let (format, is_writable) = (self.format(), matches!(self.0.storage.memory, Memory::Writable(_)));
        require!(is_writable, "`{name}` is a storage image, so its texture must be made with `Texture::blank`");
        check_storage_format(name, format)?;
        require!(self.0.view.swizzle == Swizzle::IDENTITY, "`{name}` is a storage image, which cannot be swizzled");
        Ok(())
    }

    /// The state, the descriptor and the memory that the standard library reads, for a tool that interprets a shader.
    /// Their layout may change in any release.
    #[doc(hidden)]
    pub fn words(&self, sampler: Sampler) -> Result<[Vec<u32>; 3]> {
        let ViewBinding { words, descriptor } = &self.0.binding;
        let memory = self.0.storage.read(|memory| memory[words.start + Words::PADDING..words.end].to_vec())?;
        Ok([self.state(sampler).words(), self.descriptor_for(sampler).as_ref().unwrap_or(descriptor).to_vec(), memory])
    }

    /// What to bind in place of its own descriptor, if anything, where the pipeline names this sampler.
    pub(crate) fn descriptor_for(&self, sampler: Sampler) -> Option<Words> {
        self.0.binding.descriptor_for(self.state(sampler))
    }

    pub(crate) fn ty(&self) -> TextureType {
        TextureType { dimension: self.0.view.dimension, scalar: self.format().scalar(), is_storage: false }
    }

    /// What code that reads it is specialised on, where the pipeline names this sampler.
    pub(crate) fn state(&self, sampler: Sampler) -> TextureState {
        self.0.storage.layout.state(&self.0.view, self.0.sampler.unwrap_or(sampler))
    }
}

impl std::fmt::Debug for Texture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}({}x{}, {:?})", self.ty(), self.size().x, self.size().y, self.format())
    }
}
