//! Reads the values that a scene file and the settings give to the uniforms of a draw or a dispatch.

use qlpipe_api::{Format, Shader, TextureType, Type};
use qlpipe_lang::mir::Stages;

use super::buffers::{self, Buffers};
use super::texture::{self, Binding, Texels, Textures};
use super::{targets, value};
use crate::error::Result;
use crate::load::Session;
use crate::node::{Kind, Node};
use crate::scene::{AutoUniform, GivenUniforms, GivenValue, Layer, PassId, ScenePass, SceneTarget, TargetId, is_used};

/// What uniforms can refer to.
#[derive(Default)]
pub(crate) struct Resources {
    pub targets: Vec<SceneTarget>,
    pub passes: Vec<ScenePass>,
    pub buffers: Buffers,
    textures: Textures,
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
    /// The formats of a pass's colour targets.
    pub(super) fn color_formats(&self, PassId(pass): PassId) -> Vec<Format> {
        self.passes[pass].colors.iter().map(|&(TargetId(at), _)| self.targets[at].format).collect()
    }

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
    pub fn uniforms(
        &mut self,
        session: &Session,
        (shader, stages): (&Shader, Stages),
        written: &[(String, Node)],
    ) -> Result<GivenUniforms> {
        let mut uniforms = GivenUniforms { stages, ..GivenUniforms::default() };
        for (name, node, ty) in given(session, shader, written)? {
            let source = match ty {
                &Type::Texture(ty) => {
                    let Binding { texels, format, sampler } =
                        self.textures.read(session, &mut self.targets, node, ty)?;
                    uniforms.textures.push((name.clone(), format, sampler));
                    match texels {
                        Texels::Fixed(texture) => GivenValue::Fixed(texture.into()),
                        Texels::Target(target) => GivenValue::Automatic(AutoUniform::Target(target)),
                        Texels::Storage(_) if !is_used(shader, stages, name) => continue,
                        Texels::Storage(target) => GivenValue::Automatic(AutoUniform::Storage(target)),
                        Texels::Samples(target) => GivenValue::Automatic(AutoUniform::Samples(target)),
                    }
                }
                Type::Matrix(4) if node.get("camera_of").is_some() => {
                    GivenValue::Automatic(AutoUniform::CameraOf(self.camera_of(node)?))
                }
                Type::Slice(element) if matches!(node.kind, Kind::Text(_)) => {
                    GivenValue::Fixed(buffers::read_file(session, node, element)?.0.into())
                }
                _ => GivenValue::Fixed(value::read_or_load(session, node, ty)?),
            };
            uniforms.values.push((name.clone(), node.place.clone(), source));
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
