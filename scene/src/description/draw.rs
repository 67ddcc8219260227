//! One draw of a scene file, from when it has been read and checked until it is compiled.

use glam::{DMat4, DVec3};
use qlpipe_api::{Draw, Shader};

use super::Uniforms;
use super::geometry::Geometry;
use super::state::Dynamic;
use crate::camera::Sphere;
use crate::error::Result;
use crate::load::{Session, State};
use crate::node::Keys;
use crate::scene::{PassId, SceneDraw, Work};

pub(super) struct DrawPlan<'a> {
    pub pass: PassId,
    pub keys: Keys<'a>,
    pub shader: Shader,
    pub state: State,
    pub dynamic: Dynamic,
    pub uniforms: Uniforms<'a>,
    pub geometry: Option<Geometry>,
    pub model: DMat4,
    pub instances: u32,
    /// As in [`SceneDraw::shift`].
    pub shift: Option<DVec3>,
}

impl DrawPlan<'_> {
    /// The bounding sphere of its geometry, transformed by its `model`.
    pub fn extent(&self) -> Option<Sphere> {
        self.geometry.as_ref()?.extent?.transformed(self.model)
    }

    pub fn work(&self) -> Work {
        Work::of_draw(self.instances, self.geometry.as_ref().map_or(0, |geometry| geometry.vertices))
    }

    /// Whether the scene fills in this standard uniform.
    pub fn is_automatic(&self, name: &str) -> bool {
        self.shader.uniform_type(name).is_ok() && !self.uniforms.has(name)
    }

    pub fn compile(self, session: &Session) -> Result<SceneDraw> {
        let pipeline = session.pipeline(&self.shader, &self.state).map_err(|failure| self.keys.locate(failure))?;
        let draw = self.dynamic.apply(Draw::new(&pipeline)).instances(self.instances);
        let mut draw = self.uniforms.apply(draw, self.model.as_mat4())?;
        if let Some(geometry) = &self.geometry {
            draw = draw.with_mesh(&geometry.mesh);
        }
        draw.work = self.work();
        (draw.origin, draw.shift) = (self.keys.node.map(|node| node.place.clone()), self.shift);
        Ok(draw)
    }
}
