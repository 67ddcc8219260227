//! The values that a scene file and the settings give to the uniforms of a draw or a dispatch, once they have been read.

use glam::Mat4;
use qlpipe_api::{Buffer, Draw, Format, Sampler, Samples, Shader, Value};
use qlpipe_lang::mir::Stages;

use super::{AutoUniform, AutoUniforms, BufferId, Command, SceneDraw, ScenePass};
use crate::error::{Excerpt, Result};

pub(crate) enum GivenValue {
    Fixed(Value),
    Automatic(AutoUniform),
}

/// What a shader's buffer is bound to.
pub(crate) enum BufferBinding {
    Shared(Buffer),
    CopyOf(BufferId),
}

/// The values for one draw or dispatch, read before its pipeline is made because that depends on their textures.
#[derive(Default)]
pub(crate) struct GivenUniforms {
    /// Each one's name, where it is written, and its value.
    pub values: Vec<(String, Excerpt, GivenValue)>,
    pub buffers: Vec<(String, BufferBinding)>,
    /// The stages that run.
    pub stages: Stages,
    pub textures: Vec<(String, Format, Sampler)>,
}

/// Whether these stages refer to the texture or slice of this name.
pub(crate) fn is_used(shader: &Shader, stages: Stages, name: &str) -> bool {
    shader.mir().resources.values().any(|resource| resource.name == name && resource.stages.intersects(stages))
}

impl GivenUniforms {
    /// Fails if one of them fetches samples that the `earlier` passes do not leave, or that its `own` pass draws.
    pub fn check_samples(&self, earlier: &[ScenePass], own: Option<&ScenePass>) -> Result<()> {
        for (_, place, source) in &self.values {
            let &GivenValue::Automatic(AutoUniform::Samples(target)) = source else { continue };
            let is_left =
                earlier.iter().rfind(|pass| pass.writes(target)).is_some_and(|last| last.samples != Samples::One);
            if !is_left || own.is_some_and(|own| own.draws_to(target)) {
                return Err(
                    place.error("a multisampled texture needs a target that an earlier pass last drew with `samples`")
                );
            }
        }
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.values.iter().any(|(own, ..)| own == name)
    }

    /// Whether one of them is the matrix of a pass's camera.
    pub fn has_camera(&self) -> bool {
        self.values.iter().any(|(.., source)| matches!(source, GivenValue::Automatic(AutoUniform::CameraOf(_))))
    }

    /// What the scene fills in: those of them that change, and the standard uniforms that have no value.
    pub fn automatic(&self, shader: &Shader, model: Mat4) -> Result<AutoUniforms> {
        let given = self.values.iter().map(|(name, ..)| name.clone()).collect();
        let mut automatic = AutoUniforms::new(shader, self.stages, model, given)?;
        for (name, _, source) in &self.values {
            if let &GivenValue::Automatic(source) = source {
                automatic.add(name, source);
            }
        }
        for (name, binding) in &self.buffers {
            if let &BufferBinding::CopyOf(buffer) = binding {
                automatic.add(name, AutoUniform::CopyOf(buffer));
            }
        }
        Ok(automatic)
    }

    /// Sets the values and buffers that are the same in every frame.
    pub fn set_values(&self, command: &mut dyn Command) -> Result<()> {
        for (name, place, source) in &self.values {
            if let GivenValue::Fixed(value) = source {
                command.set(name, value.clone()).map_err(|error| place.locate(error))?;
            }
        }
        for (name, binding) in &self.buffers {
            if let BufferBinding::Shared(buffer) = binding {
                command.set(name, buffer.into())?;
            }
        }
        Ok(())
    }

    pub fn apply(&self, mut draw: Draw, model: Mat4) -> Result<SceneDraw> {
        let automatic = self.automatic(draw.pipeline().shader(), model)?;
        self.set_values(&mut draw)?;
        Ok(SceneDraw::new(draw, automatic))
    }
}
