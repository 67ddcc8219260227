//! One use of a pipeline: its mesh, its uniforms, and the state that is not compiled in.

use crate::bindings::Bindings;
use crate::compiler::Compiler;
use crate::resource::{Borrowed, VertexSource};
use crate::{BorrowedMesh, Mesh, Pipeline, Rect, Result, Texture, Value, Viewport};
use glam::Vec4;
use qlpipe_mir::Stages;
use qlpipe_raster::{self as engine, Geometry, StencilValues};

/// What to draw. It can be kept, changed and drawn again, and a clone shares its mesh, textures and slices.
#[derive(Clone)]
pub struct Draw {
    pub(crate) bindings: Bindings,
    pub(crate) mesh: Option<Mesh>,
    pub(crate) instances: u32,
    pub(crate) viewport: Option<Viewport>,
    pub(crate) scissor: Option<Rect>,
    pub(crate) blend_constant: Vec4,
    pub(crate) stencil_reference: u8,
    pub(crate) counts_samples: bool,
}

impl Draw {
    /// A draw of one instance over the whole image, with each uniform at its default, or zero if it has none.
    pub fn new(pipeline: &Pipeline) -> Self {
        Self {
            bindings: Bindings::new(pipeline),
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
        &self.bindings.pipeline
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

    /// Sets a uniform, a texture, a slice or a buffer. The value must have exactly the declared type, or nothing changes.
    /// A slice also takes a [`Buffer`](crate::Buffer), which it copies. What the stages never refer to need not be set.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        self.bindings.set(name, value.into())
    }

    /// The value of a uniform, if there is one of that name and it is plain data.
    pub fn get(&self, name: &str) -> Option<Value> {
        self.bindings.get(name)
    }

    /// The texture that is bound to this name, if any.
    pub fn texture(&self, name: &str) -> Option<&Texture> {
        self.bindings.texture(name)
    }

    fn record<'a>(
        &'a self,
        compiler: &Compiler,
        borrowed: &Borrowed<'a>,
        mesh: Option<&'a dyn VertexSource>,
    ) -> Result<engine::Draw<'a>> {
        let (code, bindings) = self.bindings.record(compiler, borrowed, Stages::DRAW)?;
        Ok(engine::Draw {
            pipeline: code,
            bindings,
            geometry: self.geometry(mesh)?,
            instances: 0..self.instances,
            rasterization: self.pipeline().rasterization(),
            viewport: self.viewport,
            scissor: self.scissor,
            blend_constant: self.blend_constant,
            stencil: [StencilValues { reference: self.stencil_reference, read_mask: u8::MAX, write_mask: u8::MAX }; 2],
            line_stipple: Default::default(),
            orders_stores: true,
            counts_samples: self.counts_samples,
        })
    }

    fn geometry<'a>(&self, mesh: Option<&'a dyn VertexSource>) -> Result<Geometry<'a>> {
        // The engine refuses a mesh without a vertex stage, and the reverse.
        let Some(mesh) = mesh else { return Ok(Geometry::FullViewport) };
        mesh.record(self.pipeline().shader(), &self.pipeline().code().state().attributes, self.instances)
            .map(Geometry::Mesh)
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
    pub(crate) fn record(self, compiler: &Compiler, borrowed: &Borrowed<'a>) -> Result<engine::Draw<'a>> {
        self.draw.record(compiler, borrowed, self.mesh)
    }
}
