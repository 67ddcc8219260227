//! A draw of a scene.

use glam::{DMat4, DVec3, Mat4};
use qlpipe_api::{Draw, Mesh, Topology, Value};

use super::context::RunContext;
use super::glsl_uniforms::projection_for;
use super::uniforms::UniformSources;
use super::{AutoUniform, AutoUniforms, BufferId, SceneBuffer, SceneTarget, Translucent, Work};
use crate::error::{Excerpt, Result};

/// The position of a draw among the draws and dispatches of a scene file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct EntryId(pub usize);

/// The draws of one model in one pass.
#[derive(Default)]
pub(crate) struct DrawGroup {
    pub draws: Vec<SceneDraw>,
    /// The blended ones, by rising position in `draws`.
    pub translucent: Vec<Translucent>,
}

#[derive(Clone)]
pub(crate) struct SceneDraw {
    /// The scene file's draw that it came from. All the draws of one model share it.
    pub entry: EntryId,
    pub draw: Draw,
    pub uniforms: AutoUniforms,
    /// The topology of its mesh, if it has one.
    pub topology: Option<Topology>,
    /// Zero for a model's draws, which have limits of their own.
    pub work: Work,
    /// Where a scene file describes it.
    pub origin: Option<Excerpt>,
    /// From the scene's space to this draw's, if the scene was moved to the origin and the draw could not be.
    pub shift: Option<DVec3>,
    /// The buffer, and the element of it, that gets the number of its samples that pass the tests.
    pub occlusion: Option<(BufferId, u32)>,
}

impl SceneDraw {
    pub fn new(draw: Draw, uniforms: AutoUniforms) -> Self {
        let (entry, work) = Default::default();
        Self { entry, draw, uniforms, topology: None, work, origin: None, shift: None, occlusion: None }
    }

    pub fn with_mesh(self, mesh: &Mesh) -> Self {
        Self { draw: self.draw.mesh(mesh), topology: Some(mesh.topology()), ..self }
    }

    /// Sets a uniform if the shader has one of that name and type, and the user has given it no value.
    pub fn set_default(&mut self, name: &str, value: impl Into<Value>) {
        self.uniforms.set_default(&mut self.draw, name, value.into());
    }

    /// Has the scene fill in a uniform if the shader has one of that name, and the user has given it no value.
    pub fn set_automatic(&mut self, name: &str, source: AutoUniform) {
        self.uniforms.set_automatic(self.draw.pipeline().shader(), name, source);
    }

    /// Makes the camera's matrices the identity, for geometry that is in clip space.
    pub fn ignore_camera(&mut self) {
        let fixed = |(name, source): (&str, _)| match source {
            AutoUniform::View | AutoUniform::Projection => Some((name.to_owned(), Mat4::IDENTITY.into())),
            AutoUniform::DerivedMatrix(derived) => {
                Some((name.to_owned(), derived.value(DMat4::IDENTITY, DMat4::IDENTITY)))
            }
            _ => None,
        };
        let values: Vec<(String, Value)> = self.uniforms.iter().filter_map(fixed).collect();
        values.into_iter().for_each(|(name, value)| self.set_default(&name, value));
    }

    /// Whether its vertices may be elsewhere in a later frame.
    pub(super) fn may_move(&self) -> bool {
        let has_buffers = self.draw.pipeline().shader().buffers().next().is_some();
        has_buffers || self.uniforms.follow_time() || self.uniforms.sampled().next().is_some()
    }

    /// The same, counting only what its vertex stage reads.
    pub(super) fn has_moving_vertices(&self) -> bool {
        let shader = self.draw.pipeline().shader().mir();
        let reads = |name: &str| {
            shader.uniforms.iter().any(|uniform| uniform.name == name && uniform.stages.vertex)
                || shader.resources.values().any(|resource| resource.name == name && resource.stages.vertex)
        };
        shader.buffers.values().any(|buffer| buffer.stages.vertex)
            || self.uniforms.iter().any(|(name, source)| source.changes_with_time() && reads(name))
    }

    /// The draw with these matrices in place of those of every camera.
    pub(super) fn with_camera(mut self, view: Mat4, projection: Mat4) -> Result<Draw> {
        let projection = projection_for(self.draw.pipeline().shader(), projection.as_dmat4()).as_mat4();
        for (name, source) in self.uniforms.iter() {
            match source {
                AutoUniform::View => self.draw.set(name, view)?,
                AutoUniform::Projection => self.draw.set(name, projection)?,
                AutoUniform::CameraOf(_) => self.draw.set(name, projection * view)?,
                AutoUniform::DerivedMatrix(derived) => {
                    self.draw.set(name, derived.value(view.as_dmat4(), projection.as_dmat4()))?
                }
                _ => {}
            }
        }
        Ok(self.draw)
    }

    pub(super) fn update_uniforms(
        &mut self,
        context: &RunContext<'_>,
        targets: &mut [SceneTarget],
        buffers: &[SceneBuffer],
    ) -> Result<()> {
        let sources = UniformSources { resolution: context.view().size, shift: self.shift, targets, buffers };
        self.uniforms.update(&mut self.draw, context, sources)
    }
}
