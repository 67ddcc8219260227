//! The values that a scene file and the settings give to a draw's uniforms.

use glam::Mat4;
use qlpipe_api::{Draw, Format, Sampler, Samples, Shader, Type, Value};

use super::texture::{Binding, Texels, Textures};
use super::{targets, value};
use crate::error::Result;
use crate::load::Session;
use crate::node::Node;
use crate::scene::{AutoUniform, PassId, SceneDraw, ScenePass, SceneTarget};

enum Source {
    Value(Value),
    Automatic(AutoUniform),
}

/// What uniforms can refer to.
#[derive(Default)]
pub(crate) struct Resources {
    pub targets: Vec<SceneTarget>,
    pub passes: Vec<ScenePass>,
    textures: Textures,
}

/// The values for one draw, read before its pipeline is made because that depends on their textures.
#[derive(Default)]
pub(crate) struct Uniforms<'a> {
    values: Vec<(&'a str, &'a Node, Source)>,
    pub textures: Vec<(String, Format, Sampler)>,
}

impl Resources {
    /// Reads `written`, and over them whichever of the settings' values the shader has a uniform for.
    pub fn uniforms<'a>(
        &mut self,
        session: &Session<'a>,
        shader: &Shader,
        written: &'a [(String, Node)],
    ) -> Result<Uniforms<'a>> {
        let overrides = session.settings.uniforms.iter().filter(|given| shader.uniform_type(&given.name).is_ok());
        let given: Vec<(&String, &Node)> =
            written.iter().map(|(name, node)| (name, node)).chain(overrides.map(|it| (&it.name, &it.value))).collect();
        let mut uniforms = Uniforms::default();
        for (index, &(name, node)) in given.iter().enumerate() {
            let ty = shader.uniform_type(name).map_err(|error| node.key_error(error))?;
            if given[index + 1..].iter().any(|(later, _)| *later == name) {
                continue;
            }
            let source = match ty {
                &Type::Texture(ty) => {
                    let Binding { texels, format, sampler } =
                        self.textures.read(session, &mut self.targets, node, ty)?;
                    uniforms.textures.push((name.clone(), format, sampler));
                    match texels {
                        Texels::Fixed(texture) => Source::Value(texture.into()),
                        Texels::Target(target) => Source::Automatic(AutoUniform::Target(target)),
                        Texels::Samples(target) => Source::Automatic(AutoUniform::Samples(target)),
                    }
                }
                Type::Matrix(4) if node.entries().is_ok_and(|keys| keys.iter().any(|(key, _)| key == "camera_of")) => {
                    Source::Automatic(AutoUniform::CameraOf(
                        self.pass_drawing(node.keys(&["camera_of"])?.require("camera_of")?)?,
                    ))
                }
                _ => Source::Value(value::read(node, ty)?),
            };
            uniforms.values.push((name, node, source));
        }
        // Draws that list the same textures in another order still share a pipeline.
        uniforms.textures.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(uniforms)
    }

    fn pass_drawing(&self, name: &Node) -> Result<PassId> {
        let target = targets::find(&self.targets, name)?;
        let pass = self.passes.iter().position(|pass| pass.draws_to(target));
        pass.map(PassId).ok_or_else(|| name.error("no pass draws to this target"))
    }
}

impl Uniforms<'_> {
    /// Fails if one of them fetches samples that the passes up to its own, which is the last, do not leave.
    pub fn check_samples(&self, passes: &[ScenePass]) -> Result<()> {
        for (_, node, source) in &self.values {
            let &Source::Automatic(AutoUniform::Samples(target)) = source else { continue };
            match passes.iter().rposition(|pass| pass.draws_to(target)) {
                Some(last) if last + 1 < passes.len() && passes[last].samples != Samples::One => {}
                _ => {
                    return Err(node
                        .error("a multisampled texture needs a target that an earlier pass last drew with `samples`"));
                }
            }
        }
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.values.iter().any(|(own, ..)| *own == name)
    }

    /// Whether one of them is the matrix of a pass's camera.
    pub fn has_camera(&self) -> bool {
        self.values.iter().any(|(.., source)| matches!(source, Source::Automatic(AutoUniform::CameraOf(_))))
    }

    /// Sets the values, and leaves the standard uniforms that have none to the scene.
    pub fn apply(&self, draw: Draw, model: Mat4) -> Result<SceneDraw> {
        let mut draw = SceneDraw::new(draw, model, self.values.iter().map(|&(name, ..)| name.to_owned()).collect())?;
        for (name, node, source) in &self.values {
            match source {
                Source::Value(value) => draw.draw.set(name, value.clone()).map_err(|error| node.place.locate(error))?,
                Source::Automatic(uniform) => draw.add_automatic(name, *uniform),
            }
        }
        Ok(draw)
    }
}
