//! A checked draw, with what is the same for all its primitives.

use super::bindings::{BindingTables, BoundPipeline, VertexStreams};
use super::{Bounds, Projection, Settings};
use crate::assembly::{Assembler, InputAssembly, Meshlet, Topology, VertexCache};
use crate::record::{Draw, Geometry, LineMode, Mesh, Pipeline, PolygonMode, Primitives, Result, Viewport, require};
use glam::UVec2;
use qlpipe_jit::Layout;
use qlpipe_jit::state::Samples;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) struct DrawContext<'a> {
    /// Its position in the pass.
    pub index: usize,
    pub record: &'a Draw<'a>,
    pub pipeline: &'a Pipeline,
    /// That of the pipeline's first code. Lane counts must be taken from the code that is called.
    pub layout: &'a Layout,
    pub topology: Topology,
    pub projection: Projection,
    /// The pixels within the render area, the viewport and the scissor.
    pub bounds: Bounds,
    /// Where within a pixel the coverage of each sample is decided, in sub-pixel steps.
    pub sample_positions: &'static [[i32; 2]],
    pub bindings: BoundPipeline<'a>,
    pub streams: VertexStreams<'a>,
    /// For each sample of a pixel, how many fragments have passed there, if the draw counts them.
    samples_passed: Option<Box<[AtomicU64; Samples::MAX]>>,
    source: Source<'a>,
    instances: Range<u32>,
}

enum Source<'a> {
    FullViewport,
    Assembled(&'a [Meshlet]),
    Indexed(Assembler<'a>),
}

/// The unit in which one instance of a draw is handed to threads.
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    FullViewport,
    Assembled(&'a Meshlet),
    /// The meshlet with this number.
    Unassembled(&'a Assembler<'a>, usize),
}

impl<'a> Part<'a> {
    pub fn primitives(self) -> usize {
        match self {
            Self::FullViewport => 1,
            Self::Assembled(meshlet) => meshlet.primitives.len(),
            Self::Unassembled(assembler, number) => assembler.primitives_in(number),
        }
    }

    /// For each of its lines, whether that goes on with a strip. Only a part that has its indices can tell.
    pub fn continuations(self) -> impl Iterator<Item = bool> {
        let of_strips = match self {
            Self::Unassembled(assembler, number) => Some(assembler.continuations(number)),
            _ => None,
        };
        of_strips.into_iter().flatten().chain(std::iter::repeat(false))
    }

    /// Its meshlet, which is assembled in `scratch` if need be. The full viewport has none.
    pub fn meshlet(self, scratch: &'a mut (Meshlet, VertexCache)) -> Option<&'a Meshlet> {
        match self {
            Self::FullViewport => None,
            Self::Assembled(meshlet) => Some(meshlet),
            Self::Unassembled(assembler, number) => {
                assembler.assemble(number, &mut scratch.0, &mut scratch.1);
                Some(&scratch.0)
            }
        }
    }
}

/// A Bresenham or smooth line covers whole pixels, so all samples are tested at the centre.
fn sample_positions(record: &Draw<'_>, topology: Topology) -> &'static [[i32; 2]] {
    const CENTRES: &[[i32; 2]] = &[Samples::One.positions()[0]; Samples::MAX];
    let (state, samples) = (&record.rasterization, record.pipeline.state.samples);
    let is_by_pixel = state.line_mode == LineMode::Bresenham || record.pipeline.state.line_style.is_smooth;
    if is_by_pixel && state.makes_lines(topology) { &CENTRES[..samples.count()] } else { samples.positions() }
}

impl<'a> DrawContext<'a> {
    /// Checks a draw into an area of targets of this size, and runs its prologue into `tables`.
    pub fn new(
        index: usize,
        record: &'a Draw<'a>,
        size: UVec2,
        area: Bounds,
        settings: Settings,
        tables: BindingTables,
    ) -> Result<Self> {
        let pipeline = record.pipeline;
        let can_draw = pipeline.shader.vertex.is_some() || pipeline.shader.fragment.is_some();
        require!(can_draw, "the shader has neither a vertex nor a fragment stage, so it cannot draw");
        let (topology, source, buffers) = match (&record.geometry, pipeline.shader.vertex.is_some()) {
            (Geometry::FullViewport, has_vertex_stage) => {
                require!(!has_vertex_stage, "the shader has a vertex stage, so it needs a mesh");
                (Topology::default(), Source::FullViewport, &[][..])
            }
            (Geometry::Mesh(mesh), has_vertex_stage) => {
                require!(has_vertex_stage, "the shader has no vertex stage, so it cannot draw a mesh");
                (mesh.assembly.topology, Source::new(mesh.assembly, mesh.primitives)?, &mesh.buffers[..])
            }
        };
        record.rasterization.check()?;
        // The kernel of such a pipeline reads a description that only a line has.
        let has_indexed_lines = record.rasterization.makes_lines(topology) && matches!(source, Source::Indexed(_));
        require!(
            has_indexed_lines || pipeline.state.line_style.is_plain(),
            "a pipeline for stippled or smooth lines draws only lines, and only from indices"
        );
        record.viewport.map(Viewport::check).transpose()?;
        let viewport = record.viewport.unwrap_or(Viewport::new(0.0, 0.0, size.x as f32, size.y as f32));
        let (start, end) = (viewport.origin, viewport.origin + viewport.size);
        let [min, max] = [start.min(end), start.max(end)].map(|edge| edge.map(|at| (at - 0.5).ceil()).as_ivec2());
        let bounds = area.intersect(Bounds { min, max }).intersect(record.scissor.map_or(area, Bounds::of_rect));
        let mut bindings = BoundPipeline::new(pipeline, &record.bindings, settings, tables)?;
        let [near, far] = if record.rasterization.depth_clamp { viewport.depth.map(f32::abs) } else { [0.0, 1.0] };
        bindings.raw.depth_range = [near.min(far), near.max(far)];
        if !record.rasterization.depth_clip {
            bindings.raw.input_depth_range = [f32::NEG_INFINITY, f32::INFINITY];
        }
        bindings.raw.target_height = size.y as f32;
        bindings.raw.blend_constant = record.blend_constant.to_array();
        bindings.raw.stencil =
            record.stencil.map(|face| [face.reference, face.read_mask, face.write_mask].map(u32::from));
        let is_idle = source.part_count() == 0 || (bounds.is_empty() && !pipeline.kernels.layout.side_effects.vertex);
        Ok(Self {
            index,
            record,
            pipeline,
            layout: &pipeline.kernels.layout,
            topology,
            projection: Projection::new(viewport, record.rasterization.depth_clip),
            bounds,
            sample_positions: sample_positions(record, topology),
            bindings,
            streams: VertexStreams::new(pipeline, buffers, record.instances.start)?,
            instances: if is_idle { 0..0 } else { record.instances.clone() },
            samples_passed: record.counts_samples.then(Box::default),
            source,
        })
    }

    /// Whether the rasterizer must count the samples that pass, because the kernel does not.
    pub fn rasterizer_counts_samples(&self) -> bool {
        self.record.counts_samples && !self.layout.kernel_counts_samples
    }

    pub fn add_samples_passed(&self, sample: usize, count: u64) {
        if let Some(counters) = &self.samples_passed {
            counters[sample].fetch_add(count, Ordering::Relaxed);
        }
    }

    /// The counts so far, for each sample of a pixel. They then start again from zero.
    pub fn take_samples_passed(&self) -> Option<[u64; Samples::MAX]> {
        Some(self.samples_passed.as_ref()?.each_ref().map(|counter| counter.swap(0, Ordering::Relaxed)))
    }

    /// Whether it stores to memory in order with the draws around it.
    pub fn is_barrier(&self) -> bool {
        self.record.orders_stores && (self.layout.side_effects.vertex || self.layout.side_effects.fragment)
    }

    /// Whether its primitives are rectangles, and not triangles.
    pub fn has_rectangles(&self) -> bool {
        let draws_vertices = self.topology.has_faces() && self.record.rasterization.polygon_mode == PolygonMode::Point;
        self.topology == Topology::Points || draws_vertices || matches!(self.source, Source::FullViewport)
    }

    /// Whether each of its lines comes with its second vertex first.
    #[inline]
    pub fn reverses_lines(&self) -> bool {
        matches!(&self.source, Source::Indexed(assembler) if assembler.reverses_lines())
    }

    /// The instances that must run.
    pub fn instances(&self) -> Range<u32> {
        self.instances.clone()
    }

    /// What one instance is made of.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = Part<'_>> {
        (0..self.source.part_count()).map(|number| self.part(number))
    }

    pub fn part(&self, number: usize) -> Part<'_> {
        match &self.source {
            Source::FullViewport => Part::FullViewport,
            Source::Assembled(meshlets) => Part::Assembled(&meshlets[number]),
            Source::Indexed(assembler) => Part::Unassembled(assembler, number),
        }
    }
}

impl<'a> Source<'a> {
    fn new(assembly: InputAssembly, primitives: Primitives<'a>) -> Result<Self> {
        match primitives {
            Primitives::Assembled(meshlets) => Ok(Self::Assembled(meshlets)),
            Primitives::Indexed(indices) => {
                Mesh::check_indices(indices)?;
                Ok(Self::Indexed(Assembler::new(assembly, indices)))
            }
        }
    }

    fn part_count(&self) -> usize {
        match self {
            Self::FullViewport => 1,
            Self::Assembled(meshlets) => meshlets.len(),
            Self::Indexed(assembler) => assembler.meshlet_count(),
        }
    }
}
