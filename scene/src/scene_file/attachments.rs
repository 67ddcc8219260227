//! Reads which targets a pass of a scene file draws to or stores to, and what it clears them to.

use glam::{DVec4, IVec4, UVec4, Vec4};
use qlpipe_api::{Clear, Format, Load, Numeric, Rect, Scalar};

use super::targets::{find, role};
use super::{passes, value};
use crate::error::{Error, Result};
use crate::node::{Keys, Node};
use crate::scene::{Layer, Phase, ScenePass, SceneTarget, Store, TargetId};
use crate::srgb::srgb_to_linear;

/// Reads the targets of one pass, which follows those in `earlier`.
pub(super) struct AttachmentReader<'a> {
    pub root: Keys<'a>,
    pub targets: &'a [SceneTarget],
    pub earlier: &'a [ScenePass],
    pub background: Option<Vec4>,
    /// The storage images of this pass.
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
