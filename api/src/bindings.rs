//! What a draw or a dispatch has set by name: uniforms, textures, slices and buffers.

use crate::compiler::Compiler;
use crate::copies::Copies;
use crate::resource::{Access, Borrowed, check_sampler};
use crate::{Buffer, Dimension, Pipeline, Result, Texture, TextureType, Type, Value};
use qlpipe_jit::abi::Words;
use qlpipe_jit::state::TextureState;
use qlpipe_lang::{Code, Diagnostic};
use qlpipe_mir::arena::Arena;
use qlpipe_mir::{BufferId, ResourceId, Stages};
use qlpipe_raster as engine;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

#[derive(Clone)]
pub(crate) struct Bindings {
    pub pipeline: Pipeline,
    uniforms: Words,
    resources: Arena<ResourceId, Option<Bound>>,
    buffers: Arena<BufferId, Option<Buffer>>,
    /// Present if the textures need other code than the pipeline's own. It is compiled on first use.
    variant: Option<OnceLock<Arc<engine::Pipeline>>>,
}

/// What is bound to one of a shader's resources.
#[derive(Clone)]
enum Bound {
    Slice(Arc<Words>),
    /// With the descriptor that holds its sampler's numbers, if it needs one.
    Texture(Texture, Access, Option<Words>),
    Texels(Buffer),
}

impl Bindings {
    /// Each uniform at its default, and nothing bound.
    pub fn new(pipeline: &Pipeline) -> Self {
        let shader = pipeline.shader().mir();
        Self {
            pipeline: pipeline.clone(),
            uniforms: Words::from(&shader.uniform_defaults[..]),
            resources: shader.resources.map(|_| None),
            buffers: shader.buffers.map(|_| None),
            variant: None,
        }
    }

    /// The same values for another pipeline of the same shader interface and state.
    pub fn for_pipeline(&self, pipeline: Pipeline) -> Self {
        Self { pipeline, variant: self.variant.as_ref().map(|_| OnceLock::new()), ..self.clone() }
    }

    /// Replaces what the shader may store to with copies, so that running it changes nothing of the caller's.
    pub fn detach(&mut self, copies: &mut Copies) -> Result<()> {
        let may_write = self.pipeline.code().has_side_effects();
        for bound in self.resources.values_mut().flatten() {
            match bound {
                Bound::Texels(buffer) => *buffer = copies.buffer(buffer, may_write)?,
                Bound::Texture(texture, Access::Stored, _) => *texture = copies.texture(texture)?,
                Bound::Texture(..) | Bound::Slice(_) => {}
            }
        }
        for buffer in self.buffers.values_mut().flatten() {
            *buffer = copies.buffer(buffer, may_write)?;
        }
        Ok(())
    }

    /// Sets a uniform, a texture or a slice. The value must have exactly the declared type, or nothing changes.
    ///
    /// If a texture is not as [`PipelineBuilder::texture`](crate::PipelineBuilder::texture) named it, code for it is
    /// compiled when the draw is first rendered.
    pub fn set(&mut self, name: &str, value: Value) -> Result<()> {
        let shader = self.pipeline.shader();
        if let Some(uniform) = shader.mir().uniforms.iter().find(|uniform| uniform.name == name) {
            let words = value.flatten(name, &uniform.ty)?;
            self.uniforms[uniform.offset as usize..][..words.len()].copy_from_slice(&words);
            return Ok(());
        }
        if let Some((id, declared)) = shader.mir().buffers.iter().find(|(_, buffer)| buffer.name == name) {
            self.buffers[id] = Some(value.into_buffer(name, &declared.element)?);
            return Ok(());
        }
        let found = shader.mir().resources.iter().find(|(_, resource)| resource.name == name);
        let (id, resource) = found.ok_or_else(|| shader.unknown_uniform(name))?;
        self.resources[id] = Some(match (&resource.ty, &value) {
            (Type::Slice(element), _) => Bound::Slice(Arc::new(value.flatten_slice(name, element)?)),
            (&Type::Texture(ty), Value::Buffer(buffer)) if ty.dimension == Dimension::Buffer => {
                Bound::Texels(buffer.clone())
            }
            (&Type::Texture(ty), Value::Texture(texture))
                if texture.ty() == TextureType { is_storage: false, ..ty } =>
            {
                let named = self.named_states()[&id].sampler;
                check_sampler(name, texture.state(named).sampler)?;
                if ty.is_storage {
                    texture.check_storage(name)?;
                }
                let access = if ty.is_storage { Access::Stored } else { Access::Sampled };
                Bound::Texture(texture.clone(), access, texture.descriptor_for(named))
            }
            (ty, _) => return Err(value.mismatch(&|| name.to_owned(), ty)),
        });
        // Formats that differ only in their use, such as depth and one float, are read by the same code.
        let differs =
            |((_, own), named): ((_, TextureState), &TextureState)| own != *named && own.words() != named.words();
        let is_variant = self.texture_states().zip(self.named_states().values()).any(differs);
        self.variant = is_variant.then(OnceLock::new);
        Ok(())
    }

    fn named_states(&self) -> &BTreeMap<ResourceId, TextureState> {
        &self.pipeline.code().state().textures
    }

    /// The state of each texture that is bound, and the pipeline's for the others.
    fn texture_states(&self) -> impl Iterator<Item = (ResourceId, TextureState)> {
        self.named_states().iter().map(|(&id, &named)| match &self.resources[id] {
            Some(Bound::Texture(texture, ..)) => (id, texture.state(named.sampler)),
            _ => (id, named),
        })
    }

    pub fn textures(&self) -> impl Iterator<Item = (&Texture, Access)> {
        self.resources.values().filter_map(|bound| match bound {
            Some(Bound::Texture(texture, access, _)) => Some((texture, *access)),
            _ => None,
        })
    }

    /// The code to run.
    fn code(&self, compiler: &Compiler) -> Result<&engine::Pipeline> {
        let Some(variant) = &self.variant else { return Ok(self.pipeline.code()) };
        if let Some(code) = variant.get() {
            return Ok(code);
        }
        let code = self.pipeline.variant(compiler, self.texture_states().collect())?;
        Ok(variant.get_or_init(|| code))
    }

    /// The value of a uniform, if there is one of that name and it is neither a texture nor a slice.
    pub fn get(&self, name: &str) -> Option<Value> {
        let uniform = self.pipeline.shader().mir().uniforms.iter().find(|uniform| uniform.name == name)?;
        Some(Value::unflatten(&uniform.ty, &self.uniforms[uniform.offset as usize..]))
    }

    pub fn texture(&self, name: &str) -> Option<&Texture> {
        let (id, _) = self.pipeline.shader().mir().resources.iter().find(|(_, resource)| resource.name == name)?;
        if let Some(Bound::Texture(texture, ..)) = &self.resources[id] { Some(texture) } else { None }
    }

    /// The code to run, and the engine's record of the bindings, once all that `stages` use are set.
    pub fn record<'a>(
        &'a self,
        compiler: &Compiler,
        borrowed: &Borrowed<'a>,
        stages: Stages,
    ) -> Result<(&'a engine::Pipeline, engine::Bindings<'a>)> {
        let shader = self.pipeline.shader();
        let check_unused = |used_by: Stages, what: std::fmt::Arguments<'_>, name: &str, span| {
            let unbound = || Diagnostic::error(Code::Stage, span, format!("nothing is bound to the {what} `{name}`"));
            if used_by.intersects(stages) { Err(shader.error(unbound())) } else { Ok(()) }
        };
        let resources = shader.mir().resources.iter().map(|(id, resource)| match &self.resources[id] {
            Some(Bound::Slice(words)) => Ok(engine::Resource { words: words.padded(), descriptor: None }),
            Some(Bound::Texels(_)) => Ok(engine::Resource::UNUSED),
            Some(Bound::Texture(texture, access, descriptor)) => {
                let own = borrowed.resource(&resource.name, texture, *access)?;
                Ok(engine::Resource { descriptor: descriptor.as_ref().map(Words::padded).or(own.descriptor), ..own })
            }
            None => check_unused(resource.stages, format_args!("{}", resource.ty), &resource.name, resource.span)
                .map(|()| engine::Resource::UNUSED),
        });
        let empty = engine::StorageBuffer::shared(&[], 0..0);
        let buffers = shader.mir().buffers.iter().map(|(id, declared)| match &self.buffers[id] {
            Some(buffer) => Ok(buffer.storage()),
            None => {
                let ty = format_args!("Buffer[{}]", declared.element);
                check_unused(declared.stages, ty, &declared.name, declared.span).map(|()| empty)
            }
        });
        let buffers = buffers.chain(shader.mir().storage_images().map(|(id, _)| match &self.resources[id] {
            Some(Bound::Texture(texture, ..)) => Ok(borrowed.buffer(texture)),
            Some(Bound::Texels(buffer)) => Ok(buffer.storage()),
            _ => Ok(empty),
        }));
        let (resources, buffers) = (resources.collect::<Result<_>>()?, buffers.collect::<Result<_>>()?);
        Ok((self.code(compiler)?, engine::Bindings { uniforms: &self.uniforms, resources, buffers }))
    }
}
