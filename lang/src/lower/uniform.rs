//! Gives each of a shader's uniforms its place: words of the uniforms' memory, a resource or a buffer.

use qlpipe_mir::build::words;
use qlpipe_mir::{Buffer, Resource, Shader, StageKind, Stages, Type, Uniform};

use super::session::{Binding, Session};
use super::unit::Unit;
use super::{Lowered, limits};
use crate::diagnostic::{Code, Diagnostic};
use crate::ty::Ty;

impl Session<'_> {
    pub(super) fn bind_uniforms(&mut self, shader: &mut Shader) -> Lowered<()> {
        for uniform in &self.typing.interface.uniforms {
            let declared = &self.hir.global(uniform.items[0]).name;
            let (name, span) = (declared.text.clone(), declared.span);
            let describe = |ty| self.describe(ty, span).map(|ty| ty.expect("a uniform holds no function"));
            if let Ty::Buffer(element) = &uniform.ty {
                let element = describe(element)?;
                if element.buffer_size() == 0 {
                    return Err(Diagnostic::error(Code::Stage, span, "the elements of a buffer cannot be empty").into());
                }
                let binding =
                    Binding::Buffer(shader.buffers.push(Buffer { name, element, stages: Stages::NONE, span }));
                self.bindings.extend(uniform.items.iter().map(|&item| (item, binding)));
                continue;
            }
            let ty = match &uniform.ty {
                Ty::Slice(element) => Type::Slice(describe(element)?.into()),
                ty => describe(ty)?,
            };
            let binding = if matches!(ty, Type::Texture(_) | Type::Slice(_)) {
                Binding::Resource(shader.resources.push(Resource { name, ty, stages: Stages::NONE, span }))
            } else {
                let (memory, default) = (&mut shader.uniform_defaults, self.uniform_default(uniform.items[0])?);
                let offset = memory.len() as u32;
                for (literals, _) in default.iter().flat_map(|default| default.leaves()) {
                    memory.extend(words(literals));
                }
                memory.resize((offset + ty.words()) as usize, 0);
                if memory.len() > limits::UNIFORM_WORDS {
                    return Err(limits::exceeded(span, "the uniforms are too large").with_help("use a `Slice`").into());
                }
                let has_default = default.is_some();
                shader.uniforms.push(Uniform { name, ty, offset, has_default, stages: Stages::NONE, span });
                Binding::Data { index: shader.uniforms.len() - 1, offset }
            };
            self.bindings.extend(uniform.items.iter().map(|&item| (item, binding)));
        }
        Ok(())
    }

    /// Records on each uniform, resource and buffer the stages that refer to it.
    pub(super) fn mark_used_uniforms(&self, shader: &mut Shader, unit: &Unit) {
        for stage in StageKind::ALL.map(Stages::from) {
            let functions: Vec<_> = shader.functions_of(stage).collect();
            for item in functions.iter().filter_map(|function| unit.used_uniforms.get(function)).flatten() {
                match self.bindings[item] {
                    Binding::Buffer(buffer) => shader.buffers[buffer].stages |= stage,
                    Binding::Resource(resource) => shader.resources[resource].stages |= stage,
                    Binding::Data { index, .. } => shader.uniforms[index].stages |= stage,
                }
            }
        }
    }
}
