//! One draw of a scene file, from when it has been read and checked until it is compiled.

use glam::{DMat4, DVec3};
use qlpipe_api::{ColorTarget, Cull, Draw, Samples, Shader};
use qlpipe_lang::mir::{FragmentOutput, FragmentStage};

use super::geometry::Geometry;
use super::state::Dynamic;
use crate::camera::Sphere;
use crate::error::Result;
use crate::load::{Session, State};
use crate::node::Keys;
use crate::scene::{AutoUniforms, BufferId, EntryId, GivenUniforms, OPAQUE, PassId, SceneDraw, Work, derived_from};

pub(super) struct DrawPlan<'a> {
    pub pass: PassId,
    pub entry: EntryId,
    /// Whether its pass draws to `output`.
    pub draws_picture: bool,
    pub keys: Keys<'a>,
    pub shader: Shader,
    pub state: State,
    pub dynamic: Dynamic,
    pub uniforms: GivenUniforms,
    pub geometry: Option<Geometry>,
    pub model: DMat4,
    pub instances: u32,
    /// As in [`SceneDraw::shift`].
    pub shift: Option<DVec3>,
    /// As in [`SceneDraw::occlusion`].
    pub occlusion: Option<(BufferId, u32)>,
}

impl DrawPlan<'_> {
    /// The bounding sphere of its geometry, transformed by its `model`.
    pub fn extent(&self) -> Option<Sphere> {
        self.geometry.as_ref()?.extent?.transformed(self.model)
    }

    pub fn work(&self) -> Work {
        Work::of_draw(self.instances, self.geometry.as_ref().map_or(0, |geometry| geometry.vertices))
    }

    /// Whether the scene fills in this standard uniform, or one that is made from it.
    pub fn is_automatic(&self, name: &str) -> bool {
        derived_from(&self.shader, name).any(|own| !self.uniforms.has(own))
    }

    pub fn automatic(&self) -> Result<AutoUniforms> {
        self.uniforms.automatic(&self.shader, self.model.as_mat4())
    }

    /// Whether it leaves nothing of what any pixel of its colour targets held.
    pub fn replaces_colors(&self) -> bool {
        let (state, shader) = (&self.state, self.shader.mir());
        let writes_only_colors =
            |stage: &FragmentStage| stage.outputs.iter().all(|it| matches!(it, FragmentOutput::Color(..)));
        let covers_all =
            self.geometry.is_none() && self.instances > 0 && !self.dynamic.is_partial() && state.cull == Cull::None;
        let keeps_samples = state.samples == Samples::One && state.disabled_samples == 0 && !state.alpha_to_coverage;
        covers_all
            && keeps_samples
            && (state.depth.is_none() && state.stencil.is_none())
            && state.targets.iter().all(ColorTarget::is_opaque)
            && (shader.fragment.as_ref().is_some_and(writes_only_colors) && !shader.may_discard())
    }

    pub fn compile(self, session: &Session) -> Result<SceneDraw> {
        let pipeline = session.pipeline(&self.shader, &self.state).map_err(|failure| self.keys.locate(failure))?;
        let draw =
            self.dynamic.apply(Draw::new(&pipeline)).instances(self.instances).count_samples(self.occlusion.is_some());
        let mut draw = self.uniforms.apply(draw, self.model.as_mat4())?;
        if let Some(geometry) = &self.geometry {
            draw = draw.with_mesh(&geometry.mesh);
            if geometry.covers_image {
                draw.ignore_camera();
            }
        }
        if self.shader.language().is_some() {
            draw.set_default(OPAQUE, self.draws_picture);
        }
        (draw.entry, draw.work, draw.occlusion) = (self.entry, self.work(), self.occlusion);
        (draw.origin, draw.shift) = (self.keys.node.map(|node| node.place.clone()), self.shift);
        Ok(draw)
    }
}
