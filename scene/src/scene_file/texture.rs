//! Texture uniforms: image files, arrays of numbers, lists of either, and the targets of passes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use qlpipe_api::{
    Dimension, Filter, Format, Image, MAX_LAYERS, Mipmaps, Sampler, Scalar, Texture, TextureType, Usage, Wrap,
};

use super::{array_texture, sampler, targets};
use crate::error::Result;
use crate::image::{self, ImageBudget, Samples};
use crate::load::Session;
use crate::node::{Keys, Node};
use crate::npy::{self, Array, Element, Kind, is_array_file};
use crate::scene::{SceneTarget, TargetId};

const SOURCES: &[&str] = &["image", "cube", "layers", "target"];

pub(super) enum Texels {
    Fixed(Texture),
    Target(TargetId),
    Samples(TargetId),
    Storage(TargetId),
}

pub(super) struct Binding {
    pub texels: Texels,
    pub format: Format,
    pub sampler: Sampler,
}

/// The most memory that the decoded images of one scene may take: a cube of the largest fits.
const MAX_IMAGE_BYTES: u64 = 8 << 30;

/// How files become a texture.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TextureOptions {
    ty: TextureType,
    /// What the texels are converted to, or for compressed blocks what they already are.
    format: Option<Format>,
    is_srgb: bool,
    mipmaps: Mipmaps,
}

pub(super) struct Textures {
    made: HashMap<(Vec<PathBuf>, TextureOptions), Texture>,
    budget: ImageBudget,
}

impl Default for Textures {
    fn default() -> Self {
        Self { made: HashMap::new(), budget: ImageBudget::new(MAX_IMAGE_BYTES) }
    }
}

impl Textures {
    pub fn read(
        &mut self,
        session: &Session,
        targets: &mut [SceneTarget],
        node: &Node,
        ty: TextureType,
    ) -> Result<Binding> {
        if ty.is_storage {
            let (id, _) = storage_target(targets, node, ty)?;
            let target = &mut targets[id.0];
            target.mipmaps.get_or_insert(Mipmaps::None);
            return Ok(Binding { texels: Texels::Storage(id), format: target.format, sampler: Sampler::default() });
        }
        let known = [SOURCES, &["srgb", "format"], sampler::KEYS].concat();
        let keys = if node.is_table() { node.keys(&known)? } else { Keys::default() };
        keys.at_most_one(SOURCES)?;
        keys.at_most_one(&["target", "srgb", "format"])?;
        // Integers cannot be filtered, or averaged into mipmaps.
        let filter = |for_floats| if ty.scalar == Scalar::F32 { for_floats } else { Filter::Nearest };
        let files = match (keys.get("target"), keys.get("cube"), keys.get("layers"), ty.dimension) {
            (Some(name), .., dimension) if dimension != Dimension::D2MultisampledArray => {
                let (sampler, mipmaps) = sampler::read(keys, filter(Filter::Bilinear), Wrap::Clamp)?;
                return bind_target(targets, name, ty, sampler, mipmaps);
            }
            (_, Some(faces), _, Dimension::Cube) => faces.list_of(6)?,
            (.., Some(layers), dimension) if dimension.is_array() || dimension == Dimension::D3 => layers.list()?,
            (None, None, None, dimension) => {
                let file = if node.is_table() { keys.require("image")? } else { node };
                let is_flat = matches!(dimension, Dimension::D1 | Dimension::D2);
                if is_flat || is_array_file(&file.path()?) { std::slice::from_ref(file) } else { &[] }
            }
            _ => &[],
        };
        if files.is_empty() || ty.dimension.is_multisampled() {
            return Err(node.error(format_args!("a {ty} needs {}", sources_for(ty.dimension))));
        }
        if files.len() > MAX_LAYERS as usize {
            return Err(node.error(format_args!("the texture is over the limit of {MAX_LAYERS} layers")));
        }
        let (sampler, mipmaps) = sampler::read(keys, filter(Filter::Trilinear), Wrap::Repeat)?;
        let format = keys.read("format", |name| targets::format(name, ty, |format| format.scalar() == ty.scalar))?;
        let options = TextureOptions { ty, format, is_srgb: keys.read("srgb", Node::bool)?.unwrap_or(false), mipmaps };
        let is_list = keys.get("cube").or(keys.get("layers")).is_some();
        let texture = self.load(session, files, is_list, options)?;
        Ok(Binding { format: texture.format(), texels: Texels::Fixed(texture), sampler })
    }

    /// Each file of a list is one layer. A lone file holds them all.
    fn load(&mut self, session: &Session, files: &[Node], is_list: bool, options: TextureOptions) -> Result<Texture> {
        let key = (files.iter().map(Node::path).collect::<Result<Vec<_>>>()?, options);
        if let Some(texture) = self.made.get(&key) {
            return Ok(texture.clone());
        }
        let dimension = options.ty.dimension;
        let of_layer = if dimension.axes() == 1 { Dimension::D1 } else { Dimension::D2 };
        let of_file = TextureType { dimension: if is_list { of_layer } else { dimension }, ..options.ty };
        let mut layers = Vec::new();
        for (file, path) in files.iter().zip(&key.0) {
            session.note(path);
            for image in
                self.read_file(file, (path, session.settings.held(path)), TextureOptions { ty: of_file, ..options })?
            {
                let converted = match options.format.filter(|&format| format != image.format()) {
                    Some(format) => image.converted(format).map_err(|error| file.place.locate(error))?,
                    None => image,
                };
                layers.push(converted);
            }
        }
        let texture = Texture::from_layers(dimension, &layers.iter().collect::<Vec<_>>(), options.mipmaps);
        let texture = texture.map_err(|error| files[0].place.locate(error))?;
        self.made.insert(key, texture.clone());
        Ok(texture)
    }

    fn read_file(
        &mut self,
        file: &Node,
        (path, held): (&Path, Option<&[u8]>),
        TextureOptions { ty, format, is_srgb, .. }: TextureOptions,
    ) -> Result<Vec<Image>> {
        let is_srgb =
            is_srgb || format.is_some_and(|format| format == Format::Rgba8Srgb || format == Format::Bgra8Srgb);
        let compressed = format.filter(|format| format.decompressed().is_some());
        if !is_array_file(path) {
            let pixels = image::read_within(path, held, &mut self.budget).map_err(|error| file.place.locate(error))?;
            return match ty.scalar {
                Scalar::F32 => Ok(vec![pixels.to_texels(is_srgb).map_err(|error| file.place.locate(error))?]),
                _ => array_texture::layers(&as_array(&pixels), TextureType { dimension: Dimension::D2, ..ty }, None)
                    .map_err(|cause| file.error(cause)),
            };
        }
        let array = npy::read(path, held).map_err(|error| file.place.locate(error))?;
        let layers = array_texture::layers(&array, ty, compressed).map_err(|cause| file.error(cause))?;
        let mut admit = |layer: Image| {
            let (size, bytes) = (layer.size(), layer.format().for_sampling().bytes());
            self.budget.take(size.x as usize, size.y as usize, bytes).map_err(|cause| file.error(cause))?;
            if !is_srgb {
                return Ok(layer);
            }
            if layer.format().for_sampling() != Format::Rgba8 {
                return Err(file.error("an sRGB texture takes an array of bytes with 3 or 4 channels"));
            }
            let bytes = layer.converted(Format::Rgba8)?;
            Ok(Image::from_pixels(layer.size().x, layer.size().y, Format::Rgba8Srgb, bytes.bytes())?)
        };
        layers.into_iter().map(&mut admit).collect()
    }
}

/// The samples of an image file as they are stored, for a texture of integers.
fn as_array(pixels: &image::Image<'_>) -> Array {
    let (kind, size, bytes): (_, _, &[u8]) = match &pixels.samples {
        Samples::U8(values) => (Kind::Unsigned, 1, values),
        Samples::U16(values) => (Kind::Unsigned, 2, bytemuck::cast_slice(values)),
        Samples::U32(values) => (Kind::Unsigned, 4, bytemuck::cast_slice(values)),
        Samples::F32(values) => (Kind::Float, 4, bytemuck::cast_slice(values)),
    };
    let shape = vec![pixels.height as usize, pixels.width as usize, pixels.channels.count()];
    Array { element: Element { kind, bytes: size }, shape, bytes: bytes.to_vec() }
}

fn sources_for(dimension: Dimension) -> &'static str {
    match dimension {
        Dimension::D1 | Dimension::D2 => "an `image` or a `target`",
        Dimension::Cube => "`cube` with six images, a .npy file or a `target`",
        Dimension::D2Multisampled => "a `target`",
        Dimension::D2MultisampledArray => "a texture that only the library can make",
        _ => "`layers` with a list of images, a .npy file or a `target`",
    }
}

/// The target that `name` names, which must have the dimension and hold the numbers that the shader expects.
fn typed_target(targets: &[SceneTarget], name: &Node, ty: TextureType) -> Result<TargetId> {
    let id = targets::find(targets, name)?;
    let (target, scalar) = (&targets[id.0], targets[id.0].format.scalar());
    let dimension = match target.dimension {
        Dimension::D2 if ty.dimension.is_multisampled() => Dimension::D2Multisampled,
        own if own.is_cube() && ty.is_storage => Dimension::D2Array,
        own => own,
    };
    if dimension != ty.dimension {
        let (own, wanted) = (&target.name, TextureType { dimension, scalar, ..ty });
        return Err(name.error(format_args!("the `dimension` of `{own}` gives it the type {wanted}, not {ty}")));
    }
    if scalar != ty.scalar {
        let (holds, wanted) = (if scalar == Scalar::F32 { "floats" } else { "integers" }, TextureType { scalar, ..ty });
        return Err(name.error(format_args!("`{}` holds {holds}, so its type is {wanted}, not {ty}", target.name)));
    }
    Ok(id)
}

/// The target of a storage image, and whether it is to keep what the frame before left in it.
pub(super) fn storage_target(targets: &[SceneTarget], node: &Node, ty: TextureType) -> Result<(TargetId, bool)> {
    if ty.dimension == Dimension::Buffer {
        return Err(node.error(format_args!("only the library can bind the type {ty}")));
    }
    if !node.is_table() {
        return Err(node.expected("`{ target = \"NAME\" }` for a storage image"));
    }
    let keys = node.keys(&["target", "keep"])?;
    let name = keys.require("target")?;
    let id = typed_target(targets, name, ty)?;
    let format = targets[id.0].format;
    if !format.supports(Usage::STORAGE) {
        return Err(name.error(format_args!("a storage image cannot have the format `{}`", format.name())));
    }
    Ok((id, keys.read("keep", Node::bool)?.unwrap_or(false)))
}

fn bind_target(
    targets: &mut [SceneTarget],
    name: &Node,
    ty: TextureType,
    sampler: Sampler,
    mipmaps: Mipmaps,
) -> Result<Binding> {
    let id = typed_target(targets, name, ty)?;
    let (target, scalar) = (&mut targets[id.0], ty.scalar);
    if ty.dimension.is_multisampled() {
        target.keeps_samples = true;
        return Ok(Binding { texels: Texels::Samples(id), format: target.format, sampler });
    }
    if scalar != Scalar::F32 && mipmaps == Mipmaps::Generate {
        return Err(name.error(format_args!("`{}` holds integers, which cannot have mipmaps", target.name)));
    }
    target.mipmaps = target.mipmaps.filter(|&own| own == Mipmaps::Generate).or(Some(mipmaps));
    Ok(Binding { texels: Texels::Target(id), format: target.format, sampler })
}
