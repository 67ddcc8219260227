//! The memory of a draw or a dispatch in the form that generated code reads, checked so that no kernel can reach beyond it.

#![allow(unsafe_code, reason = "calls the prologue, and shares the kernels' pointers between threads")]

use crate::record::{Bindings, Error, Pipeline, Rate, Resource, Result, VertexBuffer, require};
use qlpipe_jit::StandardFloats;
use qlpipe_jit::abi::{self, ResourceView, Row, Stream, WordsView};

/// A pipeline and the [`abi::Bindings`] of one draw or dispatch, with all that they point to.
pub(crate) struct BoundPipeline<'a> {
    pub pipeline: &'a Pipeline,
    pub raw: abi::Bindings,
    _resources: Vec<ResourceView>,
    _hoisted: Vec<u64>,
}

// SAFETY: the pointers lead into the borrowed bindings and into memory owned here. After `new`, only storage buffers
// are written.
unsafe impl Send for BoundPipeline<'_> {}
// SAFETY: as above.
unsafe impl Sync for BoundPipeline<'_> {}

fn view_of(&Resource { words, descriptor }: &Resource<'_>) -> Result<ResourceView> {
    let view = |padded: &[u32]| {
        let unsuited = || Error::Invalid(format!("a resource cannot have {} words with its padding", padded.len()));
        WordsView::of_padded(padded).ok_or_else(unsuited)
    };
    Ok(ResourceView { words: view(words)?, descriptor: view(descriptor.unwrap_or(words))? })
}

impl<'a> BoundPipeline<'a> {
    /// Runs the prologue.
    pub fn new(pipeline: &'a Pipeline, bindings: &'a Bindings<'a>, budget: i32) -> Result<Self> {
        let Pipeline { shader, kernels, .. } = pipeline;
        let (wanted, given) = (shader.uniform_defaults.len(), bindings.uniforms.len());
        require!(given >= wanted, "the shader takes {wanted} words of uniforms, but is given {given}");
        let (wanted, given) = (shader.resources.len(), bindings.resources.len());
        require!(given == wanted, "the shader takes {wanted} resources, but is given {given}");
        let (wanted, given) = (shader.buffer_count(), bindings.buffers.len());
        require!(given == wanted, "the shader takes {wanted} storage buffers, but is given {given}");
        let resources = bindings.resources.iter().map(view_of).collect::<Result<Vec<_>>>()?;
        let mut hoisted = vec![0; kernels.layout.hoisted_slots];
        let raw = abi::Bindings {
            uniforms: bindings.uniforms.view(),
            resources: resources.as_ptr(),
            buffers: bindings.buffers.as_ptr().cast(),
            hoisted: hoisted.as_mut_ptr(),
            budget,
            stencil: [[0; 3]; 2],
            blend_constant: [0.0; 4],
            depth_range: [0.0, 1.0],
            target_height: 0.0,
        };
        let _floats = StandardFloats::enter();
        // SAFETY: the shader's uniforms and resources are all there, and so is a slot for each hoisted value.
        unsafe { (kernels.prologue)(&raw) };
        Ok(Self { pipeline, raw, _resources: resources, _hoisted: hoisted })
    }
}

/// A draw's vertex buffers. The kernel loads whole [`Row`]s, so it can read a value in place only if the rows that hold
/// it lie within the buffer.
pub(crate) struct VertexStreams<'a> {
    pub buffers: &'a [VertexBuffer<'a>],
    pub in_place: Vec<Stream>,
    /// How many vertices, and how many instances, can be read in place from every buffer.
    readable: [u64; 2],
}

// SAFETY: the pointers lead into the borrowed buffers, which are only read.
unsafe impl Send for VertexStreams<'_> {}
// SAFETY: as above.
unsafe impl Sync for VertexStreams<'_> {}

impl<'a> VertexStreams<'a> {
    pub fn new(pipeline: &Pipeline, buffers: &'a [VertexBuffer<'a>]) -> Result<Self> {
        let (wanted, given) = (pipeline.shader.attributes.len(), buffers.len());
        require!(given == wanted, "the shader takes {wanted} attributes, but the draw has {given} vertex buffers");
        let mut readable = [u64::MAX; 2];
        for (buffer, loaded) in buffers.iter().zip(Self::loaded_bytes(pipeline)) {
            let count = match (buffer.bytes.len().checked_sub(loaded), buffer.stride) {
                (None, _) => 0,
                (Some(_), 0) => u64::MAX,
                (Some(last), stride) => last as u64 / u64::from(stride) + 1,
            };
            readable[buffer.rate as usize] = readable[buffer.rate as usize].min(count);
        }
        let stream = |buffer: &VertexBuffer<'_>| {
            let stride = |rate| if buffer.rate == rate { buffer.stride } else { 0 };
            let (vertex_stride, instance_stride) = (stride(Rate::Vertex), stride(Rate::Instance));
            Stream { start: buffer.bytes.as_ptr(), vertex_stride, instance_stride, components: buffer.components }
        };
        Ok(Self { buffers, in_place: buffers.iter().map(stream).collect(), readable })
    }

    /// How many bytes the kernel loads for one value of each attribute.
    pub fn loaded_bytes(pipeline: &Pipeline) -> impl Iterator<Item = usize> {
        pipeline
            .shader
            .attributes
            .values()
            .map(|attribute| usize::from(attribute.components).div_ceil(4) * size_of::<Row>())
    }

    /// Whether this instance, and the vertices up to this one, can be read in place.
    pub fn can_read_in_place(&self, greatest_vertex: u32, instance: u32) -> bool {
        u64::from(greatest_vertex) < self.readable[Rate::Vertex as usize]
            && u64::from(instance) < self.readable[Rate::Instance as usize]
    }
}
