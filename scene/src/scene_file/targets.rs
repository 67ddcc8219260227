//! The targets that a scene file declares.

use std::fmt::Display;

use glam::UVec2;
use qlpipe_api::{Dimension, Format, MAX_LAYERS, MAX_SIZE, Mipmaps, Usage, did_you_mean};

use crate::error::Result;
use crate::load::Settings;
use crate::node::{Keys, Node};
use crate::scene::{OUTPUT, SceneTarget, Semantic, TargetId, TargetSize};

/// Keeps the search for a target by name, which is linear, quick.
const MAX_TARGETS: usize = 1024;

const DIMENSIONS: &[(&str, Dimension)] = &[
    ("1d", Dimension::D1),
    ("1d-array", Dimension::D1Array),
    ("2d", Dimension::D2),
    ("2d-array", Dimension::D2Array),
    ("3d", Dimension::D3),
    ("cube", Dimension::Cube),
    ("cube-array", Dimension::CubeArray),
];

/// A format by its name. `what` is the kind of thing that can have it only if it `is_allowed`.
pub(super) fn format(node: &Node, what: impl Display, is_allowed: impl Fn(Format) -> bool) -> Result<Format> {
    let named =
        Format::ALL.iter().filter(|&&format| format != Format::Rgba16Fixed).map(|&format| (format.name(), format));
    let format = node.choice(&named.collect::<Vec<_>>())?;
    let refusal = || node.error(format_args!("a {what} cannot have the format `{}`", format.name()));
    Some(format).filter(|&format| is_allowed(format)).ok_or_else(refusal)
}

fn target_format(keys: Keys) -> Result<Option<Format>> {
    keys.read("format", |name| format(name, "target", |format| role(format).is_some()))
}

/// The key with which a pass draws to a target of this format.
pub(super) fn role(format: Format) -> Option<&'static str> {
    let roles = [(Usage::COLOR, "color"), (Usage::DEPTH, "depth"), (Usage::STENCIL, "stencil")];
    roles.into_iter().find(|&(usage, _)| format.supports(usage)).map(|(_, key)| key)
}

pub(super) fn size(node: &Node) -> Result<UVec2> {
    Ok(node.each(|side| Ok(side.integer(1, MAX_SIZE.into())? as u32))?.into())
}

/// A target's dimension, and how many layers, faces or planes it has.
fn shape(keys: Keys, size: Option<UVec2>) -> Result<(Dimension, u32)> {
    let default = if keys.get("layers").is_some() { Dimension::D2Array } else { Dimension::D2 };
    let dimension = keys.choice("dimension", DIMENSIONS)?.unwrap_or(default);
    let faces = if dimension.is_cube() { 6 } else { 1 };
    let layers = match keys.get("layers") {
        _ if dimension.is_array() || dimension == Dimension::D3 => {
            keys.require("layers")?.integer(1, (MAX_LAYERS / faces).into())? as u32
        }
        Some(node) => return Err(node.key_error("only an array or a volume takes `layers`")),
        None => 1,
    };
    if dimension.is_cube() && size.is_none_or(|size| size.x != size.y) {
        return Err(keys.require("size")?.error("the faces of a cube must be square"));
    }
    if dimension.axes() == 1 && size.is_none_or(|size| size.y != 1) {
        return Err(keys.require("size")?.error("a target of one dimension must be 1 pixel high"));
    }
    Ok((dimension, layers * faces))
}

/// The picture, and then each `[target.NAME]`.
pub(super) fn declare(root: Keys, settings: &Settings) -> Result<Vec<SceneTarget>> {
    let default = if settings.is_deep { Format::Rgba32Float } else { Format::Rgba8 };
    let mut targets = vec![SceneTarget::new(OUTPUT, target_format(root)?.unwrap_or(default), Semantic::Values)];
    for (name, node) in root.entries("target")? {
        if targets.len() > MAX_TARGETS {
            return Err(node.key_error(format_args!("the scene is over the limit of {MAX_TARGETS} targets")));
        }
        if name == OUTPUT {
            return Err(node.key_error("`output` is the picture: give its `size` and `format` at the top of the file"));
        }
        let keys = node.keys(&["format", "size", "scale", "dimension", "layers"])?;
        keys.at_most_one(&["size", "scale"])?;
        let scale = |node: &Node| {
            Some(node.number()?).filter(|&scale| scale > 0.0).ok_or_else(|| node.expected("a scale above 0"))
        };
        let mut target = SceneTarget::new(name, target_format(keys)?.unwrap_or_default(), Semantic::Values);
        let (fixed, scaled) = (keys.read("size", size)?, keys.read("scale", scale)?);
        target.extent = fixed.map_or(TargetSize::Scaled(scaled.unwrap_or(1.0)), TargetSize::Fixed);
        (target.dimension, target.layers) = shape(keys, fixed)?;
        target.mipmaps = target.has_layers().then_some(Mipmaps::None);
        targets.push(target);
    }
    Ok(targets)
}

pub(super) fn find(targets: &[SceneTarget], node: &Node) -> Result<TargetId> {
    let name = node.text()?;
    targets.iter().position(|target| target.name == name).map(TargetId).ok_or_else(|| {
        let hint = did_you_mean(name, targets.iter().map(|target| target.name.as_str()));
        node.error(format_args!("there is no target `{name}`{hint}"))
    })
}
