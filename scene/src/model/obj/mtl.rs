//! Reads MTL files, and restates their materials in metallic-roughness terms.
//!
//! Colours are taken as sRGB, like the textures beside them. Nothing in an MTL file is fatal.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use glam::{Affine2, Vec2, Vec3};

use crate::error::{Fault, Parsed};
use crate::image::{Channels, Image, Samples};
use crate::model::material::srgb_to_linear;
use crate::model::scanner::{Scanner, text_of};
use crate::model::source::{Source, contents};
use crate::model::{AlphaMode, ImageId, Material, Texture, Wrap};

/// The materials of all the MTL files of one model.
#[derive(Default)]
pub(super) struct Library {
    files: Vec<LibraryFile>,
    paths: HashSet<PathBuf>,
    definitions: BTreeMap<String, Definition>,
    /// The names in `definitions`, by their lower-case form.
    spellings: BTreeMap<String, String>,
}

struct LibraryFile {
    /// The path that messages show.
    shown: PathBuf,
    folder: PathBuf,
    text: String,
}

#[derive(Default)]
struct Definition {
    file: usize,
    diffuse: Option<Vec3>,
    emissive: Option<Vec3>,
    opacity: Option<f32>,
    transparency: Option<f32>,
    shininess: Option<f32>,
    roughness: Option<f32>,
    metallic: Option<f32>,
    diffuse_map: Option<Map>,
    emissive_map: Option<Map>,
    normal_map: Option<Map>,
    opacity_map: Option<Map>,
}

struct Map {
    name: String,
    /// In the text of the file.
    offset: usize,
    scale: Vec2,
    shift: Vec2,
    strength: f32,
    clamp: bool,
}

impl Library {
    /// Reads what one `mtllib` names: one file whose name may hold blanks, or else several files.
    pub(super) fn read(&mut self, names: &str, source: &mut Source<'_>) -> Result<(), String> {
        let is_list = || names.split_whitespace().all(|name| name.to_lowercase().ends_with(".mtl"));
        if source.find(names).is_err() && is_list() {
            let results: Vec<_> = names.split_whitespace().map(|name| self.read_file(name, source)).collect();
            return results.into_iter().collect();
        }
        self.read_file(names, source)
    }

    fn read_file(&mut self, name: &str, source: &mut Source<'_>) -> Result<(), String> {
        let path = source.find(name)?;
        if !self.paths.insert(path.clone()) {
            return Ok(());
        }
        let bytes = contents(&path).map_err(|fault| format!("`{name}`: {}", fault.cause))?;
        let text = text_of(&bytes).into_owned();
        let shown = source.path.with_file_name(path.strip_prefix(source.references.folder()).unwrap_or(&path));
        let mut words = Scanner::new(text.as_bytes());
        let mut current: Option<&mut Definition> = None;
        while let Some(keyword) = words.any_word() {
            if keyword.eq_ignore_ascii_case(b"newmtl") {
                let name = words.rest();
                self.spellings.insert(name.to_lowercase(), name.clone());
                let definition = self.definitions.entry(name).or_default();
                *definition = Definition { file: self.files.len(), ..Definition::default() };
                current = Some(definition);
            } else if let Some(Err(fault)) = current.as_mut().map(|current| current.set(keyword, &mut words)) {
                if source.is_done_warning() {
                    break;
                }
                source.warn_in(&shown, || fault.then("skipped"));
            }
            words.skip_line();
        }
        self.files.push(LibraryFile { shown, folder: path.parent().unwrap_or(&path).to_owned(), text });
        Ok(())
    }

    /// The material of that name, with its textures decoded.
    pub(super) fn material(&self, name: &str, fallback: &Material, source: &mut Source<'_>) -> Option<Material> {
        let respelt = || self.definitions.get(self.spellings.get(&name.to_lowercase())?);
        let definition = self.definitions.get(name).or_else(respelt)?;
        let file = &self.files[definition.file];
        let [diffuse_map, emissive_texture, normal_texture, opacity_map] =
            [&definition.diffuse_map, &definition.emissive_map, &definition.normal_map, &definition.opacity_map]
                .map(|map| file.texture(map.as_ref()?, source));
        let base_color_texture = match opacity_map {
            Some(opacity) => file.with_opacity(diffuse_map, opacity, source),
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
        let has_holes =
            base_color_texture.is_some_and(|texture| source.images[texture.image.index()].has_transparency());
        // A Blinn-Phong lobe of exponent n matches a microfacet one of width sqrt(2 / (n + 2)), which is roughness squared.
        let from_shininess = definition.shininess.map(|exponent| (2.0 / (exponent.max(0.0) + 2.0)).sqrt().sqrt());
        Some(Material {
            name: name.to_owned(),
            base_color: factor(definition.diffuse, diffuse_map, fallback.base_color.truncate()).extend(alpha),
            base_color_texture,
            metallic: definition.metallic.unwrap_or(0.0).clamp(0.0, 1.0),
            roughness: definition.roughness.or(from_shininess).unwrap_or(fallback.roughness).clamp(0.0, 1.0),
            normal_texture: normal_texture.filter(|texture| is_normal_map(&source.images[texture.image.index()])),
            normal_scale: definition.normal_map.as_ref().map_or(1.0, |map| map.strength),
            emissive: factor(definition.emissive, emissive_texture, Vec3::ZERO),
            emissive_texture,
            alpha_mode: if alpha < 1.0 || has_holes { AlphaMode::Blend } else { AlphaMode::Opaque },
            ..Material::white()
        })
    }
}

impl LibraryFile {
    fn texture(&self, map: &Map, source: &mut Source<'_>) -> Option<Texture> {
        let path = source.references.find(&self.folder, &map.name);
        let path = path.or_else(|cause| source.find(&map.name).map_err(|_| cause));
        match path.and_then(|path| source.image_file(path, &map.name)) {
            Ok(image) => {
                let mut texture = Texture::new(image);
                texture.sampler.wrap = [if map.clamp { Wrap::Clamp } else { Wrap::Repeat }; 2];
                // The file's v points up and the mesh's points down.
                let shift = Vec2::new(map.shift.x, 1.0 - map.scale.y - map.shift.y);
                texture.transform = Affine2::from_translation(shift) * Affine2::from_scale(map.scale);
                Some(texture)
            }
            Err(cause) => {
                let cause = format_args!("{cause}; leaving the texture out");
                source.warn_in(&self.shown, || Scanner::new(self.text.as_bytes()).fault_at(map.offset, cause));
                None
            }
        }
    }

    /// Moves a separate `map_d` into the alpha of the colour texture.
    fn with_opacity(&self, color: Option<Texture>, opacity: Texture, source: &mut Source<'_>) -> Option<Texture> {
        if color.is_some_and(|color| color.image == opacity.image) {
            return color;
        }
        match merge_opacity(color.map(|color| color.image), opacity.image, source) {
            Ok(image) => Some(Texture { image, ..color.unwrap_or(opacity) }),
            Err(cause) => {
                source.warn_in(&self.shown, || Fault::new(format_args!("{cause}; leaving out a `map_d`")));
                color
            }
        }
    }
}

fn merge_opacity(color: Option<ImageId>, opacity: ImageId, source: &mut Source<'_>) -> Result<ImageId, String> {
    let shape = &source.images[color.unwrap_or(opacity).index()];
    let (width, height) = (shape.width as usize, shape.height as usize);
    source.check_image_room(4 * width * height)?;
    let mut pixels = if color.is_some() { shape.to_rgba8()? } else { vec![u8::MAX; 4 * width * height] };
    let mask = &source.images[opacity.index()];
    let (values, channel) = (mask.to_rgba8()?, if mask.has_transparency() { 3 } else { 0 });
    let (mask_width, mask_height) = (mask.width as usize, mask.height as usize);
    for (index, pixel) in pixels.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let (x, y) = (index % width * mask_width / width, index / width * mask_height / height);
        pixel[3] = values[4 * (y * mask_width + x) + channel];
    }
    let samples = Samples::U8(pixels.into());
    Ok(source.keep_image(Image { width: width as u32, height: height as u32, channels: Channels::Rgba, samples }))
}

/// `bump` names a grey height map in old files, and a normal map, which is mostly blue, in new ones.
fn is_normal_map(image: &Image<'_>) -> bool {
    let Ok(pixels) = image.to_rgba8() else { return false };
    let pixels = pixels.as_chunks::<4>().0;
    2 * pixels.iter().filter(|[red, green, blue, _]| blue.saturating_sub(16) > *red.max(green)).count() > pixels.len()
}

impl Definition {
    fn set(&mut self, keyword: &[u8], words: &mut Scanner<'_>) -> Parsed<()> {
        match &keyword.to_ascii_lowercase()[..] {
            b"kd" => self.diffuse = Some(color(words)?),
            b"ke" => self.emissive = Some(color(words)?),
            b"d" => self.opacity = Some(finite(words)?),
            b"tr" => self.transparency = Some(finite(words)?),
            b"ns" => self.shininess = Some(finite(words)?),
            b"pr" => self.roughness = Some(finite(words)?),
            b"pm" => self.metallic = Some(finite(words)?),
            b"map_kd" => self.diffuse_map = Map::parse(words)?,
            b"map_ke" => self.emissive_map = Map::parse(words)?,
            b"map_d" => self.opacity_map = Map::parse(words)?,
            b"norm" | b"map_kn" => self.normal_map = Map::parse(words)?,
            b"bump" | b"map_bump" if self.normal_map.is_none() => self.normal_map = Map::parse(words)?,
            _ => {}
        }
        Ok(())
    }
}

fn finite(words: &mut Scanner<'_>) -> Parsed<f32> {
    let value = words.number()? as f32;
    if value.is_finite() { Ok(value) } else { Err(words.fault("expected a finite number")) }
}

/// One number is a grey.
fn color(words: &mut Scanner<'_>) -> Parsed<Vec3> {
    let red = finite(words)?;
    Ok(if words.has_word() { Vec3::new(red, finite(words)?, finite(words)?) } else { Vec3::splat(red) })
}

impl Map {
    /// Options come first, and the rest of the line is the file's name.
    fn parse(words: &mut Scanner<'_>) -> Parsed<Option<Self>> {
        let mut map =
            Self { name: String::new(), offset: 0, scale: Vec2::ONE, shift: Vec2::ZERO, strength: 1.0, clamp: false };
        loop {
            let before = words.clone();
            match &words.word().unwrap_or_default().to_ascii_lowercase()[..] {
                b"-s" => map.scale = numbers(words, map.scale)?,
                b"-o" => map.shift = numbers(words, map.shift)?,
                b"-t" | b"-mm" => drop(numbers(words, Vec2::ZERO)?),
                b"-bm" => map.strength = finite(words)?,
                b"-clamp" => map.clamp = words.word().is_some_and(|word| word.eq_ignore_ascii_case(b"on")),
                b"-blendu" | b"-blendv" | b"-boost" | b"-cc" | b"-imfchan" | b"-texres" | b"-type" | b"-colorspace" => {
                    words.word();
                }
                _ => {
                    *words = before;
                    map.name = words.rest();
                    map.offset = words.mark();
                    return Ok(Path::new(&map.name).file_name().is_some().then_some(map));
                }
            }
        }
    }
}

/// The first two of one to three numbers.
fn numbers(words: &mut Scanner<'_>, default: Vec2) -> Parsed<Vec2> {
    let mut values = default.extend(0.0).with_x(finite(words)?);
    for index in 1..3 {
        let Some(value) = words.clone().word().and_then(|word| fast_float2::parse::<f32, _>(word).ok()) else { break };
        words.word();
        values[index] = value;
    }
    Ok(values.truncate())
}
