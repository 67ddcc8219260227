//! The memory of a draw or a dispatch in the form that generated code reads, checked so that no kernel can reach beyond it.

#![allow(unsafe_code, reason = "calls the prologue, and shares the kernels' pointers between threads")]

use super::{Log, Settings};
use crate::record::{Bindings, Demand, Error, Outlook, Pipeline, Rate, Resource, Result, VertexBuffer, require};
use qlpipe_jit::abi::{self, ResourceView, Row, Stream, WordsView};
use qlpipe_jit::{Kernels, StandardFloats};
use qlpipe_mir::StageKind;
use smallvec::SmallVec;

/// The tables that a kernel reads. They may have any contents, since they are kept only to spare each draw its allocations.
#[derive(Default)]
pub(crate) struct BindingTables {
    resources: Vec<ResourceView>,
    hoisted: Vec<u64>,
}

// SAFETY: its pointers are followed only through the [`BoundPipeline`] that wrote them.
unsafe impl Send for BindingTables {}

/// A pipeline and the [`abi::Bindings`] of one draw or dispatch, with all that they point to.
pub(crate) struct BoundPipeline<'a> {
    pub pipeline: &'a Pipeline,
    pub raw: abi::Bindings,
    demand: Demand,
    /// For each [`StageKind`], whether its quick code had not yet run when this was bound.
    is_fresh: [bool; 3],
    pub tables: BindingTables,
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
    /// Runs the prologue, which leaves its results in `tables`.
    pub fn new(
        pipeline: &'a Pipeline,
        bindings: &'a Bindings<'a>,
        settings: Settings,
        mut tables: BindingTables,
    ) -> Result<Self> {
        let Pipeline { shader, kernels, .. } = pipeline;
        let (wanted, given) = (shader.uniform_defaults.len(), bindings.uniforms.len());
        require!(given >= wanted, "the shader takes {wanted} words of uniforms, but is given {given}");
        let (wanted, given) = (shader.resources.len(), bindings.resources.len());
        require!(given == wanted, "the shader takes {wanted} resources, but is given {given}");
        let (wanted, given) = (shader.buffer_count(), bindings.buffers.len());
        require!(given == wanted, "the shader takes {wanted} storage buffers, but is given {given}");
        let BindingTables { resources, hoisted } = &mut tables;
        resources.clear();
        bindings.resources.iter().try_for_each(|resource| view_of(resource).map(|view| resources.push(view)))?;
        hoisted.clear();
        hoisted.resize(kernels.layout.hoisted_slots, 0);
        let raw = abi::Bindings {
            uniforms: bindings.uniforms.view(),
            resources: resources.as_ptr(),
            buffers: bindings.buffers.as_ptr().cast(),
            hoisted: hoisted.as_mut_ptr(),
            budget: settings.loop_budget,
            stencil: [[0; 3]; 2],
            blend_constant: [0.0; 4],
            depth_range: [0.0, 1.0],
            input_depth_range: [0.0, 1.0],
            target_height: 0.0,
        };
        let _floats = StandardFloats::enter();
        // SAFETY: the shader's uniforms and resources are all there, and so is a slot for each hoisted value.
        unsafe { kernels.prologue.expect("a pipeline starts with a whole build")(&raw) };
        let is_fresh = StageKind::ALL.map(|kind| pipeline.is_unused(kind));
        Ok(Self { pipeline, raw, demand: settings.demand, is_fresh, tables })
    }

    /// The code to call next for a kernel.
    pub fn code(&self, kind: StageKind, log: &Log) -> &'a Kernels {
        let demand = match self.demand {
            // The time that earlier passes and dispatches took says nothing of how long this one will take.
            Demand::WhenHot(outlook) if self.is_fresh[kind as usize] => {
                Demand::WhenHot(Outlook { progress: log.progress(kind), ..outlook })
            }
            demand => demand,
        };
        self.pipeline.code(kind, demand, log.run)
    }
}

/// A draw's vertex buffers. The kernel loads whole [`Row`]s, so it can read a value in place only if the rows that hold
/// it lie within the buffer.
pub(crate) struct VertexStreams<'a> {
    pub buffers: &'a [VertexBuffer<'a>],
    pub in_place: SmallVec<[Stream; 4]>,
    pub first_instance: u32,
    /// The least vertex, and the least instance, that cannot be read in place from every buffer.
    vertex_end: u64,
    instance_end: u64,
    /// Whether any buffer has a value for each run of instances.
    has_divisors: bool,
}

// SAFETY: the pointers lead into the borrowed buffers, which are only read.
unsafe impl Send for VertexStreams<'_> {}
// SAFETY: as above.
unsafe impl Sync for VertexStreams<'_> {}

impl<'a> VertexStreams<'a> {
    pub fn new(pipeline: &Pipeline, buffers: &'a [VertexBuffer<'a>], first_instance: u32) -> Result<Self> {
        let (wanted, given) = (pipeline.shader.attributes.len(), buffers.len());
        require!(given == wanted, "the shader takes {wanted} attributes, but the draw has {given} vertex buffers");
        let (mut vertex_end, mut instance_end, first) = (u64::MAX, u64::MAX, u64::from(first_instance));
        for (buffer, loaded) in buffers.iter().zip(Self::loaded_bytes(pipeline)) {
            let count = match (buffer.bytes.len().checked_sub(loaded), buffer.stride) {
                (None, _) => 0,
                (Some(_), 0) => u64::MAX,
                (Some(last), stride) => last as u64 / u64::from(stride) + 1,
            };
            match buffer.rate {
                Rate::Vertex => vertex_end = vertex_end.min(count),
                Rate::Instances(divisor) if count > first => {
                    let run = if divisor == 0 { u64::MAX } else { divisor.into() };
                    instance_end = instance_end.min((count - first).saturating_mul(run).saturating_add(first));
                }
                Rate::Instance | Rate::Instances(_) => instance_end = instance_end.min(count),
            }
        }
        let stream = |buffer: &VertexBuffer<'_>| {
            let stride = |rate| if buffer.rate == rate { buffer.stride } else { 0 };
            let (vertex_stride, instance_stride) = (stride(Rate::Vertex), stride(Rate::Instance));
            Stream { start: buffer.bytes.as_ptr(), vertex_stride, instance_stride, components: buffer.components }
        };
        let in_place = buffers.iter().map(stream).collect();
        let has_divisors = buffers.iter().any(|buffer| matches!(buffer.rate, Rate::Instances(_)));
        Ok(Self { buffers, in_place, first_instance, vertex_end, instance_end, has_divisors })
    }

    /// The streams of an instance that can be read in place, if they are not just `in_place`. The kernel does not
    /// divide, so a stream with a divisor starts at the instance's value.
    pub fn of_instance(&self, instance: u32) -> Option<Vec<Stream>> {
        let moved = |(&stream, buffer): (&Stream, &VertexBuffer<'_>)| {
            let is_divided = matches!(buffer.rate, Rate::Instances(_));
            let element = buffer.rate.element(instance, self.first_instance).filter(|_| is_divided).unwrap_or(0);
            Stream { start: stream.start.wrapping_add(element as usize * buffer.stride as usize), ..stream }
        };
        self.has_divisors.then(|| self.in_place.iter().zip(self.buffers).map(moved).collect())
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
        u64::from(greatest_vertex) < self.vertex_end && u64::from(instance) < self.instance_end
    }
}
