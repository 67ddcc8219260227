//! Texture uniforms: image files, cubes of them, and the targets of passes.

use std::collections::HashMap;
use std::path::PathBuf;

use qlpipe_api::{Filter, Filters, Format, MipmapFilter, Mipmaps, Sampler, TexelFilter, Texture, Type, Wrap};

use super::state::COMPARISONS;
use super::targets;
use crate::error::Result;
use crate::image::{self, ImageBudget};
use crate::load::Session;
use crate::node::{Choices, Keys, Node};
use crate::scene::{SceneTarget, TargetId};

const KEYS: &[&str] = &[
    "image",
    "cube",
    "target",
    "filter",
    "mag_filter",
    "min_filter",
    "mip_filter",
    "anisotropy",
    "wrap",
    "compare",
    "mipmaps",
    "srgb",
];

const FILTERS: &Choices<Filter> = &[
    ("nearest", Filter::Nearest),
    ("bilinear", Filter::Bilinear),
    ("trilinear", Filter::Trilinear),
    ("anisotropic", Filter::Anisotropic(16)),
];

const TEXEL_FILTERS: &Choices<TexelFilter> = &[("nearest", TexelFilter::Nearest), ("linear", TexelFilter::Linear)];

const MIPMAP_FILTERS: &Choices<MipmapFilter> =
    &[("none", MipmapFilter::None), ("nearest", MipmapFilter::Nearest), ("linear", MipmapFilter::Linear)];

const WRAPS: &Choices<Wrap> = &[("repeat", Wrap::Repeat), ("mirror", Wrap::Mirror), ("clamp", Wrap::Clamp)];

pub(super) enum Texels {
    Fixed(Texture),
    Target(TargetId),
}

pub(super) struct Binding {
    pub texels: Texels,
    pub format: Format,
    pub sampler: Sampler,
}

/// The most memory that the decoded images of one scene may take: a cube of the largest fits.
const MAX_IMAGE_BYTES: u64 = 8 << 30;

pub(super) struct Textures {
    /// Those made so far, by their files, whether they are sRGB, and their mipmaps.
    made: HashMap<(Vec<PathBuf>, bool, Mipmaps), Texture>,
    budget: ImageBudget,
}

impl Default for Textures {
    fn default() -> Self {
        Self { made: HashMap::new(), budget: ImageBudget::new(MAX_IMAGE_BYTES) }
    }
}

impl Textures {
    pub fn read(&mut self, session: &Session, targets: &mut [SceneTarget], node: &Node, ty: &Type) -> Result<Binding> {
        let keys = if node.is_table() { node.keys(KEYS)? } else { Keys::default() };
        keys.at_most_one(&["image", "cube", "target"])?;
        keys.at_most_one(&["target", "srgb"])?;
        if keys.get("cube").is_some() != (*ty == Type::TextureCube) {
            let wanted = if *ty == Type::TextureCube { "`cube` with six images" } else { "an `image` or a `target`" };
            return Err(node.error(format_args!("a {ty} needs {wanted}")));
        }
        if let Some(name) = keys.get("target") {
            let (sampler, mipmaps) = sampler(keys, Sampler::new(Filter::Bilinear, Wrap::Clamp))?;
            let id = targets::find(targets, name)?;
            let target = &mut targets[id.0];
            if target.format.texels().is_none() {
                return Err(name.error(format_args!("`{}` holds integers, which cannot be sampled", target.name)));
            }
            target.mipmaps = target.mipmaps.filter(|&own| own == Mipmaps::Generate).or(Some(mipmaps));
            return Ok(Binding { texels: Texels::Target(id), format: target.format, sampler });
        }
        let files = match keys.get("cube") {
            Some(faces) => faces.list_of(6)?,
            None => std::slice::from_ref(if node.is_table() { keys.require("image")? } else { node }),
        };
        let (sampler, mipmaps) = sampler(keys, Sampler::default())?;
        let texture = self.load(session, files, keys.read("srgb", Node::bool)?.unwrap_or(false), mipmaps)?;
        Ok(Binding { format: texture.format(), texels: Texels::Fixed(texture), sampler })
    }

    fn load(&mut self, session: &Session, files: &[Node], is_srgb: bool, mipmaps: Mipmaps) -> Result<Texture> {
        let key = (files.iter().map(Node::path).collect::<Result<Vec<_>>>()?, is_srgb, mipmaps);
        if let Some(texture) = self.made.get(&key) {
            return Ok(texture.clone());
        }
        let read = |(file, path): (&Node, &PathBuf)| {
            session.note(path);
            let pixels = image::read_within(path, &mut self.budget).map_err(|error| file.place.locate(error))?;
            pixels.to_texels(is_srgb).map_err(|error| file.place.locate(error))
        };
        let texture = match &files.iter().zip(&key.0).map(read).collect::<Result<Vec<_>>>()?[..] {
            [a, b, c, d, e, f] => Texture::cube([a, b, c, d, e, f], mipmaps),
            images => Texture::new(&images[0], mipmaps),
        };
        let texture = texture.map_err(|error| files[0].place.locate(error))?;
        self.made.insert(key, texture.clone());
        Ok(texture)
    }
}

fn sampler(keys: Keys, default: Sampler) -> Result<(Sampler, Mipmaps)> {
    let probes = keys.read("anisotropy", |probes| probes.whole(1, 16))?;
    let filter = match (keys.choice("filter", FILTERS)?, probes) {
        (Some(Filter::Nearest | Filter::Bilinear), Some(_)) => {
            return Err(keys.require("filter")?.error("`anisotropy` needs the `anisotropic` filter"));
        }
        (_, Some(probes)) => Filter::Anisotropic(probes as u8),
        (filter, None) => filter.unwrap_or(default.filter),
    };
    let preset = Filters::from(filter);
    let filters = Filters {
        magnify: keys.choice("mag_filter", TEXEL_FILTERS)?.unwrap_or(preset.magnify),
        minify: keys.choice("min_filter", TEXEL_FILTERS)?.unwrap_or(preset.minify),
        mipmap: keys.choice("mip_filter", MIPMAP_FILTERS)?.unwrap_or(preset.mipmap),
        ..preset
    };
    let wrap = |node: &Node| {
        if node.list().is_ok() { node.each(|axis| axis.choice(WRAPS)) } else { Ok([node.choice(WRAPS)?; 2]) }
    };
    let sampler = Sampler {
        filter: Filter::Separate(filters),
        wrap: keys.read("wrap", wrap)?.unwrap_or(default.wrap),
        compare: keys.choice("compare", COMPARISONS)?.unwrap_or(default.compare),
    };
    let has_mipmaps = keys.read("mipmaps", Node::bool)?.unwrap_or(filters.mipmap != MipmapFilter::None);
    Ok((sampler, if has_mipmaps { Mipmaps::Generate } else { Mipmaps::None }))
}
