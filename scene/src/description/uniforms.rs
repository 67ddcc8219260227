//! The values that a scene file and the settings give to the uniforms of a draw or a dispatch.

use glam::Mat4;
use qlpipe_api::{Draw, Format, Sampler, Samples, Shader, TextureType, Type, Value};
use qlpipe_lang::mir::Stages;

use super::buffers::{self, BufferBinding, Buffers};
use super::texture::{self, Binding, Texels, Textures};
use super::{targets, value};
use crate::error::Result;
use crate::load::Session;
use crate::node::{Kind, Node};
use crate::scene::{AutoUniform, AutoUniforms, Command, Layer, PassId, SceneDraw, ScenePass, SceneTarget, TargetId};

enum Source {
    Value(Value),
    Automatic(AutoUniform),
}

/// Whether these stages refer to the texture or slice of this name.
pub(crate) fn is_used(shader: &Shader, stages: Stages, name: &str) -> bool {
    shader.mir().resources.values().any(|resource| resource.name == name && resource.stages.intersects(stages))
}

/// What uniforms can refer to.
#[derive(Default)]
pub(crate) struct Resources {
    pub targets: Vec<SceneTarget>,
    pub passes: Vec<ScenePass>,
    pub buffers: Buffers,
    textures: Textures,
}

/// The values for one draw or dispatch, read before its pipeline is made because that depends on their textures.
#[derive(Default)]
pub(crate) struct Uniforms<'a> {
    values: Vec<(&'a str, &'a Node, Source)>,
    buffers: Vec<(String, BufferBinding)>,
    /// Those that run.
    stages: Stages,
    pub textures: Vec<(String, Format, Sampler)>,
}

/// The name, value and type of each uniform that is `written` or in the settings, which take precedence. Buffers are left out.
fn given<'a, 's>(
    session: &Session<'a>,
    shader: &'s Shader,
    written: &'a [(String, Node)],
) -> Result<Vec<(&'a String, &'a Node, &'s Type)>> {
    let overrides = session.settings.uniforms.iter().filter(|given| shader.uniform_type(&given.name).is_ok());
    let own = written.iter().filter(|(name, _)| shader.buffers().all(|(buffer, _)| buffer != name));
    let mut given: Vec<(&String, &Node, &Type)> = Vec::new();
    for (name, node) in own.map(|(name, node)| (name, node)).chain(overrides.map(|it| (&it.name, &it.value))) {
        given.retain(|(earlier, ..)| *earlier != name);
        given.push((name, node, shader.uniform_type(name).map_err(|error| node.key_error(error))?));
    }
    Ok(given)
}

impl Resources {
    /// The target of each storage image that these stages use, where it is named, and whether it keeps the frame before.
    pub(super) fn stored_targets<'a>(
        &self,
        session: &Session<'a>,
        (shader, stages): (&Shader, Stages),
        written: &'a [(String, Node)],
    ) -> Result<Vec<(TargetId, &'a Node, bool)>> {
        let mut stored = Vec::new();
        for (name, node, ty) in given(session, shader, written)? {
            if let &Type::Texture(ty @ TextureType { is_storage: true, .. }) = ty {
                let (target, keeps) = texture::storage_target(&self.targets, node, ty)?;
                stored.extend(is_used(shader, stages, name).then_some((target, node, keeps)));
            }
        }
        Ok(stored)
    }

    /// Reads `written`, and over them whichever of the settings' values the shader has a uniform for.
    pub fn uniforms<'a>(
        &mut self,
        session: &Session<'a>,
        (shader, stages): (&Shader, Stages),
        written: &'a [(String, Node)],
    ) -> Result<Uniforms<'a>> {
        let mut uniforms = Uniforms { stages, ..Uniforms::default() };
        for (name, node, ty) in given(session, shader, written)? {
            let source = match ty {
                &Type::Texture(ty) => {
                    let Binding { texels, format, sampler } =
                        self.textures.read(session, &mut self.targets, node, ty)?;
                    uniforms.textures.push((name.clone(), format, sampler));
                    match texels {
                        Texels::Fixed(texture) => Source::Value(texture.into()),
                        Texels::Target(target) => Source::Automatic(AutoUniform::Target(target)),
                        Texels::Storage(_) if !is_used(shader, stages, name) => continue,
                        Texels::Storage(target) => Source::Automatic(AutoUniform::Storage(target)),
                        Texels::Samples(target) => Source::Automatic(AutoUniform::Samples(target)),
                    }
                }
                Type::Matrix(4) if node.get("camera_of").is_some() => {
                    Source::Automatic(AutoUniform::CameraOf(self.camera_of(node)?))
                }
                Type::Slice(element) if matches!(node.kind, Kind::Text(_)) => {
                    Source::Value(buffers::read_file(session, node, element)?.0.into())
                }
                _ => Source::Value(value::read(node, ty)?),
            };
            uniforms.values.push((name, node, source));
        }
        uniforms.buffers = self.buffers.bind(session, (shader, stages), written)?;
        // Draws that list the same textures in another order still share a pipeline.
        uniforms.textures.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(uniforms)
    }

    /// The first pass that draws the target that `node` names, or one layer of it.
    fn camera_of(&self, node: &Node) -> Result<PassId> {
        let keys = node.keys(&["camera_of", "layer"])?;
        let (name, layer) = (keys.require("camera_of")?, keys.read("layer", Node::count)?.map(Layer::Fixed));
        let target = targets::find(&self.targets, name)?;
        let draws = |pass: &ScenePass| pass.draws_to(target) && layer.is_none_or(|layer| pass.layer == layer);
        self.passes.iter().position(draws).map(PassId).ok_or_else(|| match keys.get("layer") {
            Some(layer) => layer.error("no pass names this layer of the target"),
            None => name.error("no pass draws to this target"),
        })
    }
}

impl Uniforms<'_> {
    /// Fails if one of them fetches samples that the `earlier` passes do not leave, or that its `own` pass draws.
    pub fn check_samples(&self, earlier: &[ScenePass], own: Option<&ScenePass>) -> Result<()> {
        for (_, node, source) in &self.values {
            let &Source::Automatic(AutoUniform::Samples(target)) = source else { continue };
            let is_left =
                earlier.iter().rfind(|pass| pass.writes(target)).is_some_and(|last| last.samples != Samples::One);
            if !is_left || own.is_some_and(|own| own.draws_to(target)) {
                return Err(
                    node.error("a multisampled texture needs a target that an earlier pass last drew with `samples`")
                );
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

    /// What the scene fills in: those of them that change, and the standard uniforms that have no value.
    pub fn automatic(&self, shader: &Shader, model: Mat4) -> Result<AutoUniforms> {
        let given = self.values.iter().map(|&(name, ..)| name.to_owned()).collect();
        let mut automatic = AutoUniforms::new(shader, self.stages, model, given)?;
        for (name, _, source) in &self.values {
            if let &Source::Automatic(source) = source {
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

    /// Sets those that do not change.
    pub fn set_values(&self, command: &mut dyn Command) -> Result<()> {
        for (name, node, source) in &self.values {
            if let Source::Value(value) = source {
                command.set(name, value.clone()).map_err(|error| node.place.locate(error))?;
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
