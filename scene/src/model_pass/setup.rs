//! How one pass draws a model: its shaders, its state, and the backdrop of its glass.

use std::path::Path;
use std::sync::Arc;

use glam::{DMat4, Vec4};
use qlpipe_api::{Depth, Format, Mipmaps, Shader};

use super::maps;
use crate::error::Result;
use crate::load::State;
use crate::model::Model;
use crate::scene::{GivenUniforms, ScenePass, SceneTarget, Semantic, TargetId};

/// Gives the user's values for a shader, in the [`PassSetup`] at this position. They override the materials'.
pub(crate) type ReadUniforms<'a> = &'a mut dyn FnMut(usize, &Shader) -> Result<Arc<GivenUniforms>>;

/// The shaders that a pass draws a model with. A path is that of a user's material shader, in place of the built-in ones.
#[derive(Clone, Copy)]
pub(crate) enum Shading<'a> {
    Materials(Option<&'a Path>),
    /// All but the glass, for a [`Backdrop`].
    Backdrop(Option<&'a Path>),
    /// A user's shader that takes only the uniforms of glTF's core.
    Custom(&'a Shader),
    Maps,
    Wireframe,
    /// For the ground's shadow.
    Heights,
}

/// The picture that glass shows through itself. An earlier pass draws it, from the same camera.
#[derive(Clone, Copy)]
pub(crate) struct Backdrop {
    pub target: TargetId,
    /// What the pass with the glass is cleared to. If other draws may lie behind the glass instead, it is blended.
    pub background: Option<Vec4>,
}

impl Backdrop {
    pub const FORMAT: Format = Format::Rgba16Float;

    /// Adds its target to `targets`, if the model has glass.
    pub fn if_needed(model: &Model, background: Option<Vec4>, targets: &mut Vec<SceneTarget>) -> Option<Self> {
        model.meshes.iter().any(|mesh| model[mesh.material].layers.transmission.is_some()).then(|| {
            let mut target = SceneTarget::new("backdrop", Self::FORMAT, Semantic::Light);
            target.mipmaps = Some(Mipmaps::Generate);
            targets.push(target);
            Self { target: TargetId(targets.len() - 1), background }
        })
    }

    /// The pass that draws it for the pass `user`, so far with no draws.
    pub fn pass(self, user: &ScenePass) -> ScenePass {
        let colors = vec![(self.target, Vec4::ZERO.into())];
        ScenePass { depth: (None, user.depth.1), viewpoint: user.viewpoint, ..ScenePass::new(colors) }
    }
}

/// Which parts of a [`PassSetup::state`] hold for every material.
#[derive(Clone, Copy, Default)]
pub(crate) struct FixedState {
    pub blend: bool,
    pub depth: bool,
    pub cull: bool,
}

/// How one pass draws a model.
#[derive(Clone)]
pub(crate) struct PassSetup<'a> {
    pub shading: Shading<'a>,
    /// The pass's targets, samples and depth test. Each material changes its blending, depth writes and culling as it needs.
    pub state: State,
    pub fixed: FixedState,
    /// From the file's coordinates to those of the shaders. It may scale, and mirror if those of all the setups do.
    pub to_space: DMat4,
    /// Whether material shaders map light to the range of a display.
    pub tone_maps: bool,
    /// Whether material shaders must write sRGB themselves, because the target does not encode it.
    pub encodes_srgb: bool,
    /// Without one, glass is blended.
    pub backdrop: Option<Backdrop>,
    /// The `object_id` of the model's first object.
    pub first_id: u32,
}

impl<'a> PassSetup<'a> {
    pub fn new(shading: Shading<'a>, state: State) -> Self {
        let (fixed, to_space) = Default::default();
        Self { shading, state, fixed, to_space, tone_maps: false, encodes_srgb: false, backdrop: None, first_id: 1 }
    }

    /// From model space to that of the shaders.
    pub(super) fn matrix(&self, model: &Model) -> DMat4 {
        self.to_space * DMat4::from_translation(model.offset)
    }

    /// The setup of the pass that draws its backdrop, if it has one.
    pub fn for_backdrop(&self) -> Option<Self> {
        let (Shading::Materials(shader), Some(_)) = (self.shading, self.backdrop) else { return None };
        let state = State { targets: vec![Backdrop::FORMAT.into()], stencil: None, ..self.state.clone() };
        let fixed = FixedState { blend: false, ..self.fixed };
        Some(Self {
            fixed,
            to_space: self.to_space,
            first_id: self.first_id,
            ..Self::new(Shading::Backdrop(shader), state)
        })
    }

    /// The setup of a pass that draws the maps of the same surfaces.
    pub fn for_maps(&self) -> Self {
        let state = State { cull: self.state.cull, ..maps::state(Depth::LESS) };
        let fixed = FixedState { cull: self.fixed.cull, ..FixedState::default() };
        Self { fixed, to_space: self.to_space, first_id: self.first_id, ..Self::new(Shading::Maps, state) }
    }
}
