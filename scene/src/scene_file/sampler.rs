//! The keys of a texture uniform that say how it is sampled.

use qlpipe_api::{Filter, Filters, MipmapFilter, Mipmaps, Sampler, TexelFilter, Wrap};

use super::state::COMPARISONS;
use crate::error::Result;
use crate::node::{Choices, Keys, Node};

pub(super) const KEYS: &[&str] = &[
    "filter",
    "mag_filter",
    "min_filter",
    "mip_filter",
    "anisotropy",
    "wrap",
    "border",
    "lod_bias",
    "lod_range",
    "compare",
    "mipmaps",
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

const WRAPS: &Choices<Wrap> = &[
    ("repeat", Wrap::Repeat),
    ("mirror", Wrap::Mirror),
    ("clamp", Wrap::Clamp),
    ("border", Wrap::Border),
    ("mirror-once", Wrap::MirrorOnce),
];

fn filters(keys: Keys, default: Filter) -> Result<Filters> {
    let probes = keys.read("anisotropy", |probes| probes.integer(1, 16))?;
    let preset = Filters::from(match (keys.choice("filter", FILTERS)?, probes) {
        (Some(Filter::Nearest | Filter::Bilinear), Some(_)) => {
            return Err(keys.require("filter")?.error("`anisotropy` needs the `anisotropic` filter"));
        }
        (_, Some(probes)) => Filter::Anisotropic(probes as u8),
        (filter, None) => filter.unwrap_or(default),
    });
    Ok(Filters {
        magnify: keys.choice("mag_filter", TEXEL_FILTERS)?.unwrap_or(preset.magnify),
        minify: keys.choice("min_filter", TEXEL_FILTERS)?.unwrap_or(preset.minify),
        mipmap: keys.choice("mip_filter", MIPMAP_FILTERS)?.unwrap_or(preset.mipmap),
        ..preset
    })
}

/// One mode for all axes, or one for each. Without a third, depth wraps as height does.
fn wraps(node: &Node) -> Result<[Wrap; 3]> {
    match node.list() {
        Ok([_, _, _]) => node.each(|axis| axis.choice(WRAPS)),
        Ok(_) => node.each(|axis| axis.choice(WRAPS)).map(|[across, down]| [across, down, down]),
        Err(_) => Ok([node.choice(WRAPS)?; 3]),
    }
}

fn lod_range(node: &Node) -> Result<[f32; 2]> {
    let range @ [least, greatest] = node.numbers()?.map(|level: f64| level as f32);
    if least <= greatest { Ok(range) } else { Err(node.expected("the least level and then the greatest")) }
}

/// The sampler, and whether the texture needs mipmaps.
pub(super) fn read(keys: Keys, filter: Filter, wrap: Wrap) -> Result<(Sampler, Mipmaps)> {
    let (filters, border) = (filters(keys, filter)?, keys.read("border", Node::numbers)?);
    let default = Sampler::new(Filter::Separate(filters), if border.is_some() { Wrap::Border } else { wrap });
    let [across, down, wrap_depth] = keys.read("wrap", wraps)?.unwrap_or([default.wrap_depth; 3]);
    let sampler = Sampler {
        wrap: [across, down],
        wrap_depth,
        compare: keys.choice("compare", COMPARISONS)?.unwrap_or(default.compare),
        border: border.unwrap_or(default.border),
        lod_bias: keys.read("lod_bias", Node::number)?.map_or(default.lod_bias, |bias| bias as f32),
        lod_range: keys.read("lod_range", lod_range)?.unwrap_or(default.lod_range),
        ..default
    };
    let has_mipmaps = keys.read("mipmaps", Node::bool)?.unwrap_or(filters.mipmap != MipmapFilter::None);
    Ok((sampler, if has_mipmaps { Mipmaps::Generate } else { Mipmaps::None }))
}
