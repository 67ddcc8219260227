//! The targets that a scene file declares, and how each pass attaches and clears them.

use std::fmt::Display;

use glam::{DVec4, IVec4, UVec2, UVec4, Vec4};
use qlpipe_api::{
    Clear, Dimension, Format, Load, MAX_LAYERS, MAX_SIZE, Mipmaps, Numeric, Rect, Scalar, Usage, did_you_mean,
};

use super::{passes, value};
use crate::error::{Error, Result};
use crate::load::Settings;
use crate::node::{Keys, Node};
use crate::scene::{Extent, Layer, Meaning, OUTPUT, Phase, ScenePass, SceneTarget, Store, TargetId};
use crate::srgb::srgb_to_linear;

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
fn role(format: Format) -> Option<&'static str> {
    let roles = [(Usage::COLOR, "color"), (Usage::DEPTH, "depth"), (Usage::STENCIL, "stencil")];
    roles.into_iter().find(|&(usage, _)| format.supports(usage)).map(|(_, key)| key)
}

pub(super) fn size(node: &Node) -> Result<UVec2> {
    Ok(node.each(|side| Ok(side.whole(1, MAX_SIZE.into())? as u32))?.into())
}

/// A target's dimension, and how many layers, faces or planes it has.
fn shape(keys: Keys, size: Option<UVec2>) -> Result<(Dimension, u32)> {
    let default = if keys.get("layers").is_some() { Dimension::D2Array } else { Dimension::D2 };
    let dimension = keys.choice("dimension", DIMENSIONS)?.unwrap_or(default);
    let faces = if dimension.is_cube() { 6 } else { 1 };
    let layers = match keys.get("layers") {
        _ if dimension.is_array() || dimension == Dimension::D3 => {
            keys.require("layers")?.whole(1, (MAX_LAYERS / faces).into())? as u32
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
    let mut targets = vec![SceneTarget::new(OUTPUT, target_format(root)?.unwrap_or(default), Meaning::Values)];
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
        let mut target = SceneTarget::new(name, target_format(keys)?.unwrap_or_default(), Meaning::Values);
        let (fixed, scaled) = (keys.read("size", size)?, keys.read("scale", scale)?);
        target.extent = fixed.map_or(Extent::Scaled(scaled.unwrap_or(1.0)), Extent::Fixed);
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

/// Reads the targets of one pass, which follows those in `earlier`.
pub(super) struct AttachmentReader<'a> {
    pub root: Keys<'a>,
    pub targets: &'a [SceneTarget],
    pub earlier: &'a [ScenePass],
    pub background: Option<Vec4>,
    /// Those of this pass.
    pub stores: Vec<Store>,
}

impl AttachmentReader<'_> {
    /// Notes a storage image of the pass. The first to have a target in a frame clears it, unless it `keeps` it.
    pub fn add_store(&mut self, target: TargetId, phase: Phase, keeps: bool) -> Result<()> {
        let load = if keeps { Load::Keep } else { self.clear_colors(Keys::default(), &[target])?[0].1 };
        match self.stores.iter_mut().find(|store| (store.target, store.phase) == (target, phase)) {
            Some(known) if keeps => known.load = load,
            Some(_) => {}
            None => self.stores.push(Store { target, phase, load }),
        }
        Ok(())
    }

    /// The pass that `keys` describe, with no draws or dispatches yet.
    pub fn pass(self, keys: Keys) -> Result<ScenePass> {
        // At the top of the file these belong to the picture, whichever pass draws it.
        let clears = !self.is_root(keys) && keys.has_any(&["clear", "clear_depth", "clear_stencil", "area", "layer"]);
        if keys.get("dispatch").is_some() && !keys.has_any(passes::DRAWING_KEYS) && !clears {
            return Ok(ScenePass { stores: self.stores, ..ScenePass::new(Vec::new()) });
        }
        let mut attached = Vec::new();
        let mut attach = |node: &Node, kind: &str| {
            let id = self.attachable(node, kind, &attached)?;
            attached.push(id);
            Ok(id)
        };
        let colors =
            keys.read("color", |names| names.one_or_more().iter().map(|name| attach(name, "color")).collect())?;
        let depth = keys.read("depth", |name| attach(name, "depth"))?;
        let stencil = keys.read("stencil", |name| attach(name, "stencil"))?;
        let colors: Vec<TargetId> =
            colors.unwrap_or_else(|| Vec::from_iter(attached.is_empty().then_some(TargetId::PICTURE)));
        if colors.is_empty() && attached.is_empty() {
            return Err(keys.require("color")?.error("the pass has no target"));
        }
        let unit = |node: &Node| {
            let depth = Some(node.number()?).filter(|depth| (0.0..=1.0).contains(depth));
            Ok(depth.ok_or_else(|| node.expected("a depth from 0 to 1"))? as f32)
        };
        let mut pass = ScenePass::new(self.clear_colors(keys, &colors)?);
        pass.depth = (depth, self.load(depth, keys.get("clear_depth"), 1.0, unit)?);
        pass.stencil = (stencil, self.load(stencil, keys.get("clear_stencil"), 0, Node::byte)?);
        let is_implied =
            |&id: &TargetId| keys.get("clear").is_none() || (self.is_root(keys) && id == TargetId::PICTURE);
        pass.cleared_once = colors.into_iter().filter(is_implied).collect();
        pass.cleared_once.extend(depth.filter(|_| keys.get("clear_depth").is_none()));
        pass.cleared_once.extend(stencil.filter(|_| keys.get("clear_stencil").is_none()));
        let layered: Vec<_> = pass.targets().filter(|id| self.targets[id.0].has_layers()).collect();
        pass.layer = self.layer(keys, &layered)?;
        pass.new_layered = layered.into_iter().filter(|&id| !self.is_drawn(id)).collect();
        if let Some(node) = keys.get("area") {
            if let Some(TargetId(new)) = pass.targets().find(|&target| !self.is_drawn(target)) {
                let name = &self.targets[new].name;
                return Err(node.error(format_args!("an earlier pass must draw or clear the rest of `{name}`")));
            }
            let [x, y, width, height] = node.each(Node::count)?;
            pass.area = Some(Rect { x, y, width, height });
        }
        Ok(ScenePass { stores: self.stores, ..pass })
    }

    /// Which layer a pass draws of its `layered` targets.
    fn layer(&self, keys: Keys, layered: &[TargetId]) -> Result<Layer> {
        let fewest = layered.iter().map(|id| &self.targets[id.0]).min_by_key(|target| target.layers);
        match (keys.get("layer"), fewest) {
            (Some(node), None) => Err(node.key_error("no target of the pass has layers")),
            (Some(node), _) if node.is_text("iteration") => Ok(Layer::Iteration),
            (Some(node), Some(SceneTarget { name, layers, .. })) => {
                let layer = node.count().ok().filter(|layer| layer < layers).map(Layer::Fixed);
                let last = layers - 1;
                layer.ok_or_else(|| {
                    node.expected(format_args!("a layer of `{name}` from 0 to {last}, or \"iteration\""))
                })
            }
            (None, _) => match layered.iter().map(|id| &self.targets[id.0]).find(|target| target.layers > 1) {
                Some(SceneTarget { name, layers, .. }) => {
                    Err(keys.locate(Error::msg(format!("`{name}` has {layers} layers, so the pass needs a `layer`"))))
                }
                None => Ok(Layer::Fixed(0)),
            },
        }
    }

    fn attachable(&self, node: &Node, kind: &str, attached: &[TargetId]) -> Result<TargetId> {
        let id = find(self.targets, node)?;
        let SceneTarget { name, format, extent, .. } = &self.targets[id.0];
        let own = format.name();
        let mut others = attached.iter().map(|other| &self.targets[other.0]);
        if role(*format) != Some(kind) {
            Err(node.error(format_args!("`{name}` has the format `{own}`, so it cannot be a pass's `{kind}`")))
        } else if attached.contains(&id) {
            Err(node.error(format_args!("the pass already draws to `{name}`")))
        } else if let Some(other) = others.find(|other| other.extent != *extent) {
            Err(node.error(format_args!("`{name}` must have the same `size` or `scale` as `{}`", other.name)))
        } else {
            Ok(id)
        }
    }

    fn is_root(&self, keys: Keys) -> bool {
        keys.node.map(std::ptr::from_ref) == self.root.node.map(std::ptr::from_ref)
    }

    fn is_drawn(&self, target: TargetId) -> bool {
        self.earlier.iter().any(|pass| pass.writes(target)) || self.stores.iter().any(|store| store.target == target)
    }

    /// A target is cleared by the first pass of a frame that draws to it, and kept by later ones that name no value.
    fn load<T>(
        &self,
        target: Option<TargetId>,
        given: Option<&Node>,
        default: T,
        read: impl Fn(&Node) -> Result<T>,
    ) -> Result<Load<T>> {
        match given {
            Some(node) => read(node).map(Load::Clear),
            None if target.is_some_and(|target| self.is_drawn(target)) => Ok(Load::Keep),
            None => Ok(Load::Clear(default)),
        }
    }

    fn clear_colors(&self, keys: Keys, colors: &[TargetId]) -> Result<Vec<(TargetId, Load<Clear>)>> {
        let is_root = self.is_root(keys);
        let clear = |(index, &id): (usize, &TargetId)| {
            let (format, starts_picture) = (self.targets[id.0].format, id == TargetId::PICTURE && !self.is_drawn(id));
            // The `clear` at the top of the file belongs to whichever pass first draws the picture.
            let own = keys.get("clear").filter(|_| !(is_root && self.is_drawn(id)));
            let given = match own.or(self.root.get("clear").filter(|_| starts_picture)) {
                Some(each) if each.one_or_more().iter().any(|item| item.list().is_ok()) => {
                    Some(&each.list_of(colors.len())?[index])
                }
                given => given,
            };
            let load = self.load(Some(id), given, zero(format), |node| color(node, format))?;
            Ok(match self.background.filter(|_| starts_picture) {
                Some(color) if format.numeric() == Numeric::Srgb => {
                    (id, color.truncate().map(srgb_to_linear).extend(color.w).into())
                }
                Some(color) => (id, color.into()),
                None => (id, load),
            })
        };
        colors.iter().enumerate().map(clear).collect()
    }
}

fn zero(format: Format) -> Clear {
    match format.scalar() {
        Scalar::U32 => Clear::Uint(UVec4::ZERO),
        Scalar::I32 => Clear::Sint(IVec4::ZERO),
        _ => Clear::Float(Vec4::ZERO),
    }
}

/// One value for every channel, or three and an alpha of 1, or four.
fn color(node: &Node, format: Format) -> Result<Clear> {
    let channel = |node: &Node| {
        if format.scalar() == Scalar::F32 {
            node.float()
        } else {
            value::literal(node, format.scalar()).and(node.float())
        }
    };
    let color = match node.one_or_more().iter().map(channel).collect::<Result<Vec<_>>>()?[..] {
        [all] => DVec4::splat(all),
        [red, green, blue] => DVec4::new(red, green, blue, 1.0),
        [red, green, blue, alpha] => DVec4::new(red, green, blue, alpha),
        _ => return Err(node.expected("a colour of 3 or 4 numbers")),
    };
    Ok(match zero(format) {
        Clear::Uint(_) => Clear::Uint(color.as_uvec4()),
        Clear::Sint(_) => Clear::Sint(color.as_ivec4()),
        Clear::Float(_) => Clear::Float(color.as_vec4()),
    })
}
