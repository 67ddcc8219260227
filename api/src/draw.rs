//! One use of a pipeline: its mesh, its uniforms, and the state that is not compiled in.

use crate::error::require;
use crate::resource::{Readable, VertexSource};
use crate::variant::check_sampler;
use crate::{BorrowedMesh, Mesh, Pipeline, Rect, Renderer, Result, Texture, Type, Value, Viewport};
use glam::Vec4;
use qlpipe_jit::abi::Words;
use qlpipe_jit::state::TextureState;
use qlpipe_lang::{Code, Diagnostic};
use qlpipe_mir::ResourceId;
use qlpipe_mir::arena::Arena;
use qlpipe_raster::{self as engine, Geometry};
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// What to draw. It can be kept, changed and drawn again, and a clone shares its mesh, textures and slices.
#[derive(Clone)]
pub struct Draw {
    pub(crate) pipeline: Pipeline,
    pub(crate) uniforms: Words,
    pub(crate) resources: Arena<ResourceId, Option<Bound>>,
    /// The code for its textures, if they are not as the pipeline has them. It is found when first needed.
    pub(crate) variant: Option<OnceLock<Arc<engine::Pipeline>>>,
    pub(crate) mesh: Option<Mesh>,
    pub(crate) instances: u32,
    pub(crate) viewport: Option<Viewport>,
    pub(crate) scissor: Option<Rect>,
    pub(crate) blend_constant: Vec4,
    pub(crate) stencil_reference: u8,
    pub(crate) counts_samples: bool,
}

/// What is bound to one of a shader's resources.
#[derive(Clone)]
pub(crate) enum Bound {
    Slice(Arc<Words>),
    Texture(Texture),
}

impl Draw {
    /// A draw of one instance over the whole image, with each uniform at its default, or zero if it has none.
    pub fn new(pipeline: &Pipeline) -> Self {
        let shader = pipeline.shader().mir();
        Self {
            pipeline: pipeline.clone(),
            uniforms: Words::from(&shader.uniform_defaults[..]),
            resources: shader.resources.map(|_| None),
            variant: None,
            mesh: None,
            instances: 1,
            viewport: None,
            scissor: None,
            blend_constant: Vec4::ZERO,
            stencil_reference: 0,
            counts_samples: false,
        }
    }

    /// The pipeline that it uses.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// Sets the geometry, which a shader needs if it has a vertex stage and cannot use if it has none.
    #[must_use]
    pub fn mesh(self, mesh: &Mesh) -> Self {
        Self { mesh: Some(mesh.clone()), ..self }
    }

    /// Sets how many times the mesh is drawn.
    #[must_use]
    pub fn instances(self, instances: u32) -> Self {
        Self { instances, ..self }
    }

    /// Sets where clip space lands.
    #[must_use]
    pub fn viewport(self, viewport: Viewport) -> Self {
        Self { viewport: Some(viewport), ..self }
    }

    /// Draws only these pixels.
    #[must_use]
    pub fn scissor(self, scissor: Rect) -> Self {
        Self { scissor: Some(scissor), ..self }
    }

    /// Sets the colour behind the constant blend factors.
    #[must_use]
    pub fn blend_constant(self, blend_constant: Vec4) -> Self {
        Self { blend_constant, ..self }
    }

    /// Sets the value that the stencil test compares and writes.
    #[must_use]
    pub fn stencil_reference(self, stencil_reference: u8) -> Self {
        Self { stencil_reference, ..self }
    }

    /// Sets whether [`Report::samples_passed`](crate::Report::samples_passed) has an entry for it: an occlusion query.
    #[must_use]
    pub fn count_samples(self, counts_samples: bool) -> Self {
        Self { counts_samples, ..self }
    }

    /// [`set`](Self::set), for a chain of calls.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Result<Self> {
        self.set(name, value)?;
        Ok(self)
    }

    /// Sets a uniform, a texture or a slice. The value must have exactly the declared type, or nothing changes.
    ///
    /// If a texture is not as [`PipelineBuilder::texture`](crate::PipelineBuilder::texture) named it, code for it is
    /// compiled when the draw is first rendered.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        let (shader, value) = (self.pipeline.shader(), value.into());
        if let Some(uniform) = shader.mir().uniforms.iter().find(|uniform| uniform.name == name) {
            let words = value.flatten(name, &uniform.ty)?;
            self.uniforms[uniform.offset as usize..][..words.len()].copy_from_slice(&words);
            return Ok(());
        }
        let found = shader.mir().resources.iter().find(|(_, resource)| resource.name == name);
        let (id, resource) = found.ok_or_else(|| shader.unknown_uniform(name))?;
        self.resources[id] = Some(match (&resource.ty, &value) {
            (Type::Slice(element), _) => Bound::Slice(Arc::new(value.flatten_slice(name, element)?)),
            (&Type::Texture(ty), Value::Texture(texture)) if ty == texture.ty() => {
                check_sampler(name, texture.state(self.named_states()[&id].sampler).sampler)?;
                Bound::Texture(texture.clone())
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
        &self.pipeline.0.code.state().textures
    }

    /// The state of each texture that is bound, and the pipeline's for the others.
    fn texture_states(&self) -> impl Iterator<Item = (ResourceId, TextureState)> {
        self.named_states().iter().map(|(&id, &named)| match &self.resources[id] {
            Some(Bound::Texture(texture)) => (id, texture.state(named.sampler)),
            _ => (id, named),
        })
    }

    pub(crate) fn textures(&self) -> impl Iterator<Item = &Texture> {
        self.resources.values().filter_map(|bound| match bound {
            Some(Bound::Texture(texture)) => Some(texture),
            _ => None,
        })
    }

    /// The code to run.
    fn code(&self, renderer: &Renderer) -> Result<&engine::Pipeline> {
        let Some(variant) = &self.variant else { return Ok(&self.pipeline.0.code) };
        if let Some(code) = variant.get() {
            return Ok(code);
        }
        let code = self.pipeline.0.variant(renderer, self.texture_states().collect())?;
        Ok(variant.get_or_init(|| code))
    }

    /// The value of a uniform, if there is one of that name and it is neither a texture nor a slice.
    pub fn get(&self, name: &str) -> Option<Value> {
        let uniform = self.pipeline.shader().mir().uniforms.iter().find(|uniform| uniform.name == name)?;
        Some(Value::unflatten(&uniform.ty, &self.uniforms[uniform.offset as usize..]))
    }

    fn record<'a>(
        &'a self,
        renderer: &Renderer,
        readable: &Readable<'a>,
        mesh: Option<&'a dyn VertexSource>,
    ) -> Result<engine::Draw<'a>> {
        let (pipeline, shader) = (&*self.pipeline.0, self.pipeline.shader());
        let bound = shader.mir().resources.iter().map(|(id, resource)| match &self.resources[id] {
            Some(Bound::Slice(words)) => Ok(engine::Resource { words: words.padded(), descriptor: None }),
            Some(Bound::Texture(texture)) => readable.resource(&resource.name, texture),
            None => {
                let message = format!("nothing is bound to the {} `{}`", resource.ty, resource.name);
                Err(shader.error(Diagnostic::error(Code::Stage, resource.span, message)))
            }
        });
        Ok(engine::Draw {
            resources: bound.collect::<Result<_>>()?,
            pipeline: self.code(renderer)?,
            uniforms: &self.uniforms,
            geometry: self.geometry(mesh)?,
            instances: self.instances,
            cull: pipeline.cull,
            depth_bias: pipeline.depth_bias,
            viewport: self.viewport,
            scissor: self.scissor,
            blend_constant: self.blend_constant,
            stencil_reference: self.stencil_reference,
            counts_samples: self.counts_samples,
        })
    }

    fn geometry<'a>(&self, mesh: Option<&'a dyn VertexSource>) -> Result<Geometry<'a>> {
        let shader = self.pipeline.shader();
        let Some(mesh) = mesh else {
            require!(!shader.has_vertex_stage(), "the shader has a `@vertex` function, so it needs a mesh");
            return Ok(Geometry::FullViewport);
        };
        require!(shader.has_vertex_stage(), "the shader has no `@vertex` function, so it cannot draw a mesh");
        mesh.record(shader, &self.pipeline.0.code.state().attributes, self.instances).map(Geometry::Mesh)
    }
}

/// A [`Draw`], and the geometry that it is to draw: from a `&Draw` its own, or from a pair a [`BorrowedMesh`].
#[derive(Clone, Copy)]
pub struct DrawCall<'a> {
    pub(crate) draw: &'a Draw,
    mesh: Option<&'a dyn VertexSource>,
}

impl<'a> From<&'a Draw> for DrawCall<'a> {
    fn from(draw: &'a Draw) -> Self {
        Self { draw, mesh: draw.mesh.as_ref().map(|mesh| mesh as _) }
    }
}

impl<'a> From<(&'a Draw, &'a BorrowedMesh<'_>)> for DrawCall<'a> {
    fn from((draw, mesh): (&'a Draw, &'a BorrowedMesh<'_>)) -> Self {
        Self { draw, mesh: Some(mesh) }
    }
}

impl<'a> DrawCall<'a> {
    /// Checks it against its shader, and fills in the engine's record.
    pub(crate) fn record(self, renderer: &Renderer, readable: &Readable<'a>) -> Result<engine::Draw<'a>> {
        self.draw.record(renderer, readable, self.mesh)
    }
}
