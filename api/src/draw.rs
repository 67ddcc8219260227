//! One use of a pipeline: its mesh, its uniforms, and the state that is not compiled in.

use crate::error::require;
use crate::{Error, Mesh, Pipeline, Rect, Result, Type, Value, Viewport, did_you_mean};
use glam::Vec4;
use qlpipe_jit::abi::Words;
use qlpipe_lang::{Code, Diagnostic};
use qlpipe_mir::arena::Arena;
use qlpipe_mir::{self as mir, ResourceId};
use qlpipe_raster::{self as engine, Geometry, MAX_INDICES, Primitives, Rate, VertexBuffer};
use std::sync::Arc;

/// What to draw. It can be kept, changed and drawn again, and a clone shares its mesh, textures and slices.
#[derive(Clone)]
pub struct Draw {
    pub(crate) pipeline: Pipeline,
    pub(crate) uniforms: Words,
    pub(crate) resources: Arena<ResourceId, Option<Arc<Words>>>,
    pub(crate) mesh: Option<Mesh>,
    pub(crate) instances: u32,
    pub(crate) viewport: Option<Viewport>,
    pub(crate) scissor: Option<Rect>,
    pub(crate) blend_constant: Vec4,
    pub(crate) stencil_reference: u8,
}

impl Draw {
    /// A draw of one instance over the whole image, with each uniform at its default, or zero if it has none.
    pub fn new(pipeline: &Pipeline) -> Self {
        let shader = pipeline.shader().mir();
        Self {
            pipeline: pipeline.clone(),
            uniforms: Words::from(&shader.uniform_defaults[..]),
            resources: shader.resources.map(|_| None),
            mesh: None,
            instances: 1,
            viewport: None,
            scissor: None,
            blend_constant: Vec4::ZERO,
            stencil_reference: 0,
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

    /// [`set`](Self::set), for a chain of calls.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Result<Self> {
        self.set(name, value)?;
        Ok(self)
    }

    /// Sets a uniform, a texture or a slice. The value must have exactly the declared type, or nothing changes.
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
            (Type::Slice(element), _) => Arc::new(value.flatten_slice(name, element)?),
            (ty, Value::Texture(texture)) if *ty == texture.ty() => {
                let format = texture.format();
                require!(
                    format.texels() == Some(self.pipeline.0.code.state().textures[&id].texels),
                    "the texture for `{name}` has the format {format:?}, but the pipeline was made for another: name it in `PipelineBuilder::texture`"
                );
                Arc::clone(&texture.words)
            }
            (ty, _) => return Err(value.mismatch(&|| name.to_owned(), ty)),
        });
        Ok(())
    }

    /// The value of a uniform, if there is one of that name and it is neither a texture nor a slice.
    pub fn get(&self, name: &str) -> Option<Value> {
        let uniform = self.pipeline.shader().mir().uniforms.iter().find(|uniform| uniform.name == name)?;
        Some(Value::unflatten(&uniform.ty, &self.uniforms[uniform.offset as usize..]))
    }

    /// Checks the draw against its shader, and fills in the engine's record of it.
    pub(crate) fn record(&self) -> Result<engine::Draw<'_>> {
        let (pipeline, shader) = (&*self.pipeline.0, self.pipeline.shader());
        let bound = shader.mir().resources.iter().map(|(id, resource)| {
            self.resources[id].as_deref().ok_or_else(|| {
                let message = format!("nothing is bound to the {} `{}`", resource.ty, resource.name);
                shader.error(Diagnostic::error(Code::Stage, resource.span, message))
            })
        });
        Ok(engine::Draw {
            pipeline: &pipeline.code,
            uniforms: &self.uniforms,
            resources: bound.collect::<Result<_>>()?,
            geometry: self.geometry()?,
            instances: self.instances,
            cull: pipeline.cull,
            depth_bias: pipeline.depth_bias,
            viewport: self.viewport,
            scissor: self.scissor,
            blend_constant: self.blend_constant,
            stencil_reference: self.stencil_reference,
        })
    }

    fn geometry(&self) -> Result<Geometry<'_>> {
        let shader = self.pipeline.shader();
        let Some(mesh) = &self.mesh else {
            require!(!shader.has_vertex_stage(), "the shader has a `@vertex` function, so it needs a mesh");
            return Ok(Geometry::FullViewport);
        };
        require!(shader.has_vertex_stage(), "the shader has no `@vertex` function, so it cannot draw a mesh");
        require!(mesh.len() <= MAX_INDICES, "a mesh cannot draw {} vertices: the most is {MAX_INDICES}", mesh.len());
        let buffers = shader.mir().attributes.values().map(|attribute| self.vertex_buffer(mesh, attribute));
        let buffers = buffers.collect::<Result<_>>()?;
        let primitives = Primitives::Assembled(mesh.meshlets());
        Ok(Geometry::Mesh(engine::Mesh { topology: mesh.topology(), primitives, buffers }))
    }

    fn vertex_buffer<'a>(&self, mesh: &'a Mesh, attribute: &mir::Attribute) -> Result<VertexBuffer<'a>> {
        let name = &attribute.name;
        let error = |message| self.pipeline.shader().error(Diagnostic::error(Code::Stage, attribute.span, message));
        let Some(buffer) = mesh.buffer(name) else {
            return Err(error(format!(
                "the mesh has no attribute `{name}`{}",
                did_you_mean(name, mesh.attribute_names())
            )));
        };
        let (given, wanted) = (buffer.components, usize::from(attribute.components));
        let has_enough = given == wanted || (wanted..=4).contains(&given) || (given, wanted) == (3, 4);
        if buffer.scalar != attribute.scalar || !has_enough {
            let (own, declared) = (buffer.scalar, attribute.scalar);
            return Err(error(format!(
                "the shader takes {wanted} {declared} for `{name}`, but the mesh has {given} {own}"
            )));
        }
        let overrun = match buffer.rate {
            Rate::Vertex => mesh.overrun(buffer.len),
            Rate::Instance => {
                (self.instances as usize > buffer.len).then(|| format!("there are {} instances", self.instances))
            }
        };
        match overrun {
            Some(overrun) => {
                Err(Error::Invalid(format!("{overrun}, but the attribute `{name}` has {} values", buffer.len)))
            }
            None => Ok(buffer.borrow()),
        }
    }
}
