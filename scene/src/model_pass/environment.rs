//! Prefilters an equirectangular image into a cube map with a level for each roughness, using the shaders in
//! `model/prefilter/`.

use std::path::Path;

use qlpipe_api::{
    Dimension, Draw, Filter, Format, Load, Mipmaps, Pass, Renderer, Sampler, Texture, TextureDescription, Wrap,
};

use crate::error::{Error, Result};
use crate::image::{self, ImageBudget, MAX_DECODED_BYTES, Samples};
use crate::load::{Loader, State};
use crate::model::Memory;
use crate::npy;

pub(super) const FORMAT: Format = Format::Rgba32Float;

/// Of a face of level 0, in texels.
const SIDE: u32 = 256;

/// For each level. A wider lobe takes more samples, and has fewer texels to take them for.
const SAMPLE_COUNTS: [i32; 6] = [1, 16, 64, 256, 1024, 2048];

/// An infinity in an image is a sun that overflowed a 16-bit float, of which this is the largest.
const OVERFLOW: f32 = 65504.0;

/// Keeps the sums of samples, and their squares, finite.
const MAX_RADIANCE: f32 = 1e12;

/// The cube map for the image at `path`. A loader keeps the last one, so that a batch makes it once.
pub(super) fn load(loader: &Loader, path: &Path, memory: &Memory) -> Result<Texture> {
    let held = memory.bytes(path);
    loader.environment((path, held), || {
        let (panorama, draws) =
            rayon::join(|| read(path, held.map(|bytes| bytes.as_slice())), || prefilter_draws(loader));
        prefilter(loader.renderer(), &panorama?, draws?)
    })
}

/// The last level of a cube map from [`load`], which holds the light on a matt surface.
pub(super) fn diffuse_level(environment: &Texture) -> Result<Texture> {
    Ok(environment.level(SAMPLE_COUNTS.len() as u32 - 1)?)
}

fn read(path: &Path, held: Option<&[u8]>) -> Result<Texture> {
    let mut pixels = match npy::is_array_file(path) {
        true => image::Image::from_npy(path, held)?.into_rgba(),
        false => image::read_within(path, held, &mut ImageBudget::new(MAX_DECODED_BYTES))?,
    };
    if let Samples::F32(values) = &mut pixels.samples {
        let radiance = |value: f32| match value {
            f32::INFINITY => OVERFLOW,
            0.0.. => value.min(MAX_RADIANCE),
            _ => 0.0,
        };
        values.to_mut().iter_mut().for_each(|value| *value = radiance(*value));
    }
    let texture = pixels.to_texels(true).and_then(|texels| match texels.format() {
        FORMAT => Texture::new(&texels, Mipmaps::Generate),
        _ => Texture::new(&texels.converted(FORMAT)?, Mipmaps::Generate),
    });
    texture.map_err(|cause| Error::new(path, cause))
}

fn prefilter_draws(loader: &Loader) -> Result<[Draw; 2]> {
    let sampler = Sampler { wrap: [Wrap::Repeat, Wrap::Clamp], ..Sampler::new(Filter::Trilinear, Wrap::Clamp) };
    let state = |texture: &str| State {
        targets: vec![FORMAT.into()],
        textures: vec![(texture.to_owned(), FORMAT, sampler)],
        ..State::default()
    };
    loader.built_in_draws([
        ("model/prefilter/unwrap.ql", state("panorama")),
        ("model/prefilter/convolve.ql", state("source")),
    ])
}

fn prefilter(renderer: &Renderer, panorama: &Texture, [unwrap, convolve]: [Draw; 2]) -> Result<Texture> {
    let cube =
        TextureDescription { dimension: Dimension::Cube, layers: 6, ..TextureDescription::new(SIDE, SIDE, FORMAT) };
    let draw_faces = |draw: Draw, target: &Texture, level: u32| {
        let mut draw = draw.with("side", (SIDE >> level) as f32)?;
        (0..6).try_for_each(|face| {
            draw.set("face", face as i32)?;
            renderer.render(Pass::new().color(target.level(level)?.layer(face)?, Load::Keep), [&draw]).map(drop)
        })
    };
    let source = Texture::blank(cube.with_all_levels())?;
    draw_faces(unwrap.with("panorama", panorama)?, &source, 0)?;
    source.generate_mipmaps()?;

    let filtered = Texture::blank(TextureDescription { levels: SAMPLE_COUNTS.len() as u32, ..cube })?;
    let convolve = convolve.with("source", source)?;
    for (level, count) in (0..).zip(SAMPLE_COUNTS) {
        let depth = level as f32 / (SAMPLE_COUNTS.len() - 1) as f32;
        draw_faces(convolve.clone().with("depth", depth)?.with("sample_count", count)?, &filtered, level)?;
    }
    Ok(filtered)
}
