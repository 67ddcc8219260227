//! Reads MTL files, and restates their materials in metallic-roughness terms.
//!
//! Colours are taken as sRGB, like the textures beside them. A mistake in an MTL file is only a warning.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use glam::{Affine2, Vec2, Vec3};

use super::definition::{Definition, Map};
use crate::image::{Channels, Image, Samples};
use crate::model::file::contents;
use crate::model::references::Unresolved;
use crate::model::scanner::{Scanner, display_name, folded, text_of};
use crate::model::source::{ImageRequest, Source};
use crate::model::{AlphaMode, ImageId, Material, Texture, Wrap};
use crate::srgb::srgb_to_linear;

/// The materials of all the MTL files of one model. The first file that defines a name wins.
#[derive(Default)]
pub(super) struct Library {
    files: Vec<LibraryFile>,
    paths: HashSet<PathBuf>,
    definitions: BTreeMap<Vec<u8>, Definition>,
    /// The names in `definitions`, by their [`folded`] form.
    spellings: BTreeMap<Vec<u8>, Vec<u8>>,
    images: ImageCache,
}

struct LibraryFile {
    /// The path that messages show.
    shown: PathBuf,
    folder: PathBuf,
    text: Vec<u8>,
}

impl Library {
    /// Reads what one `mtllib` names: one file whose name may hold blanks, or else several files.
    /// Returns why each file that could not be read was not.
    pub(super) fn read(&mut self, names: &[u8], source: &mut Source<'_>) -> Vec<Unresolved> {
        let mut list: Vec<&[u8]> = names.split(u8::is_ascii_whitespace).filter(|name| !name.is_empty()).collect();
        if !list.iter().all(|name| name.to_ascii_lowercase().ends_with(b".mtl")) || source.find(names).is_ok() {
            list = vec![names];
        }
        list.into_iter().filter_map(|name| self.read_file(name, source).err()).collect()
    }

    fn read_file(&mut self, name: &[u8], source: &mut Source<'_>) -> Result<(), Unresolved> {
        let path = source.find(name)?;
        if !self.paths.insert(path.clone()) {
            return Ok(());
        }
        let bytes = contents(&path).map_err(|error| format!("`{}`: {}", display_name(name), error.cause))?;
        let text = text_of(&bytes).into_owned();
        let shown = source.path.with_file_name(path.strip_prefix(source.references.folder()).unwrap_or(&path));
        let mut words = Scanner::new(&text);
        let mut current: Option<&mut Definition> = None;
        while let Some(keyword) = words.any_word() {
            if keyword.eq_ignore_ascii_case(b"newmtl") {
                let name = words.rest();
                self.spellings.entry(folded(&name)).or_insert_with(|| name.clone());
                let empty = || Definition { file: self.files.len(), ..Definition::default() };
                let definition = self.definitions.entry(name).or_insert_with(empty);
                // Within one file, a later definition replaces an earlier one.
                current = (definition.file == self.files.len()).then(|| {
                    *definition = empty();
                    definition
                });
            } else if let Some(Err(error)) = current.as_mut().map(|current| current.set(keyword, &mut words)) {
                if source.is_done_warning() {
                    break;
                }
                source.warn_in(&shown, || error.with_remedy("skipped"));
            }
            words.skip_line();
        }
        self.files.push(LibraryFile { shown, folder: path.parent().unwrap_or(&path).to_owned(), text });
        Ok(())
    }

    /// Decodes the textures of these materials in parallel, so that [`material`](Self::material) finds them ready.
    pub(super) fn decode_textures<'n>(&self, names: impl Iterator<Item = &'n [u8]>, source: &mut Source<'_>) {
        let mut requests = Vec::new();
        for definition in names.filter_map(|name| find(&self.definitions, &self.spellings, name)) {
            for map in maps(definition).into_iter().flatten() {
                let path = self.files[definition.file].find(map, source);
                requests.extend(path.map(|path| ImageRequest::File(path, &map.name)));
            }
        }
        source.decode_images(requests);
    }

    /// The material of that name, with its textures decoded.
    pub(super) fn material(&mut self, name: &[u8], fallback: &Material, source: &mut Source<'_>) -> Option<Material> {
        let definition = find(&self.definitions, &self.spellings, name)?;
        let file = &self.files[definition.file];
        let [diffuse_map, emissive_texture, normal_texture, opacity_map] =
            maps(definition).map(|map| file.texture(map.as_ref()?, source));
        let base_color_texture = match opacity_map {
            Some(opacity) => self.images.with_opacity(diffuse_map, opacity, source),
            None => diffuse_map,
        };
        // Exporters write black for a colour that a texture replaces.
        let factor = |color: Option<Vec3>, texture: Option<Texture>, default: Vec3| match color {
            None | Some(Vec3::ZERO) if texture.is_some() => Vec3::ONE,
            None => default,
            Some(color) => color.max(Vec3::ZERO).map(srgb_to_linear),
        };
        // `Tr 1` is written by exporters that take it to mean opaque.
        let from_transparency = definition.transparency.filter(|&value| value < 1.0).map(|value| 1.0 - value);
        let alpha = definition.opacity.or(from_transparency).unwrap_or(1.0).clamp(0.0, 1.0);
        let has_transparency =
            base_color_texture.is_some_and(|texture| self.images.has_transparency(texture.image, source));
        // A Blinn-Phong lobe of exponent n matches a microfacet one of width sqrt(2 / (n + 2)), which is roughness squared.
        let from_shininess = definition.shininess.map(|exponent| (2.0 / (exponent.max(0.0) + 2.0)).sqrt().sqrt());
        Some(Material {
            name: display_name(name),
            base_color: factor(definition.diffuse, diffuse_map, fallback.base_color.truncate()).extend(alpha),
            base_color_texture,
            metallic: definition.metallic.unwrap_or(0.0).clamp(0.0, 1.0),
            roughness: definition.roughness.or(from_shininess).unwrap_or(fallback.roughness).clamp(0.0, 1.0),
            normal_texture: normal_texture.filter(|texture| self.images.is_normal_map(texture.image, source)),
            normal_scale: definition.normal_map.as_ref().map_or(1.0, |map| map.strength),
            emissive: factor(definition.emissive, emissive_texture, Vec3::ZERO),
            emissive_texture,
            alpha_mode: if alpha < 1.0 || has_transparency { AlphaMode::Blend } else { AlphaMode::Opaque },
            ..Material::white()
        })
    }
}

/// The definition with this name, or else with another spelling of it.
fn find<'l>(
    definitions: &'l BTreeMap<Vec<u8>, Definition>,
    spellings: &BTreeMap<Vec<u8>, Vec<u8>>,
    name: &[u8],
) -> Option<&'l Definition> {
    definitions.get(name).or_else(|| definitions.get(spellings.get(&folded(name))?))
}

fn maps(definition: &Definition) -> [&Option<Map>; 4] {
    [&definition.diffuse_map, &definition.emissive_map, &definition.normal_map, &definition.opacity_map]
}

impl LibraryFile {
    fn find(&self, map: &Map, source: &Source<'_>) -> Result<PathBuf, Unresolved> {
        source.references.find(&self.folder, &map.name).or_else(|cause| source.find(&map.name).map_err(|_| cause))
    }

    fn texture(&self, map: &Map, source: &mut Source<'_>) -> Option<Texture> {
        match self.find(map, source).and_then(|path| Ok(source.image_file(path, &map.name)?)) {
            Ok(image) => {
                let mut texture = Texture::new(image);
                texture.sampler.wrap = [if map.clamp { Wrap::Clamp } else { Wrap::Repeat }; 2];
                // The file's v points up and the mesh's points down.
                let shift = Vec2::new(map.shift.x, 1.0 - map.scale.y - map.shift.y);
                texture.transform = Affine2::from_translation(shift) * Affine2::from_scale(map.scale);
                Some(texture)
            }
            Err(why) => {
                let locate = |cause| Scanner::new(&self.text).error_at(map.offset, cause);
                source.report(&self.shown, why, "leaving the texture out", locate);
                None
            }
        }
    }
}

/// Cached results of scanning and merging images, since hundreds of materials may share one.
#[derive(Default)]
struct ImageCache {
    merged: HashMap<(Option<ImageId>, ImageId), Option<ImageId>>,
    has_transparency: HashMap<ImageId, bool>,
    is_normal_map: HashMap<ImageId, bool>,
}

impl ImageCache {
    /// Moves a separate `map_d` into the alpha of the colour texture.
    fn with_opacity(&mut self, color: Option<Texture>, opacity: Texture, source: &mut Source<'_>) -> Option<Texture> {
        let images = (color.map(|color| color.image), opacity.image);
        if images.0 == Some(images.1) {
            return color;
        }
        // It fails only for its size, which `source` reports.
        let image = self.merged.entry(images).or_insert_with(|| merge_opacity(images.0, images.1, source).ok());
        Some(Texture { image: (*image)?, ..color.unwrap_or(opacity) })
    }

    fn has_transparency(&mut self, image: ImageId, source: &Source<'_>) -> bool {
        *self.has_transparency.entry(image).or_insert_with(|| source.images[image.index()].has_transparency())
    }

    fn is_normal_map(&mut self, image: ImageId, source: &Source<'_>) -> bool {
        *self.is_normal_map.entry(image).or_insert_with(|| is_normal_map(&source.images[image.index()]))
    }
}

fn merge_opacity(color: Option<ImageId>, opacity: ImageId, source: &mut Source<'_>) -> Result<ImageId, String> {
    source.make_image("a `map_d`", |images, budget| {
        let (shape, mask) = (&images[color.unwrap_or(opacity).index()], &images[opacity.index()]);
        let (width, height) = (shape.width as usize, shape.height as usize);
        budget.take(width, height, 4)?;
        let mut pixels = if color.is_some() { shape.to_rgba8()? } else { vec![u8::MAX; 4 * width * height] };
        let (values, channel) = (mask.to_rgba8()?, if mask.has_transparency() { 3 } else { 0 });
        let (mask_width, mask_height) = (mask.width as usize, mask.height as usize);
        for (index, pixel) in pixels.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let (x, y) = (index % width * mask_width / width, index / width * mask_height / height);
            pixel[3] = values[4 * (y * mask_width + x) + channel];
        }
        Ok(Image {
            width: shape.width,
            height: shape.height,
            channels: Channels::Rgba,
            samples: Samples::U8(pixels.into()),
        })
    })
}

/// `bump` names a grey height map in old files, and a normal map, which is mostly blue, in new ones.
fn is_normal_map(image: &Image<'_>) -> bool {
    let Ok(pixels) = image.to_rgba8() else { return false };
    let pixels = pixels.as_chunks::<4>().0;
    2 * pixels.iter().filter(|[red, green, blue, _]| blue.saturating_sub(16) > *red.max(green)).count() > pixels.len()
}
