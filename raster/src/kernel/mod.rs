//! Calls generated code. Each call here checks the buffers that its kernel touches.

#![allow(unsafe_code, reason = "calls generated code")]

mod serve;
mod staging;

use crate::assembly::Meshlet;
use crate::context::{Activity, BoundPipeline, DrawContext, Log, TileLayout};
use crate::record::{Error, Invocation};
use crate::simd::AlignedWords;
use glam::IVec2;
use qlpipe_jit::abi::{
    ComputeJob, FaultRecords, FragmentJob, Kernel, MAX_LANES, PLANE_WORDS, PrimitiveAddress, Row, TileCoord, VertexJob,
    Worker,
};
use qlpipe_jit::state::Samples;
use qlpipe_jit::{Granularity, Kernels, Tier};
use qlpipe_mir::arena::Handle;
use qlpipe_mir::{FaultId, StageKind};
use serve::{Host, serve};
use staging::Staging;
use std::cell::OnceCell;
use std::time::Instant;

/// For each vector of a call of a fragment kernel, the lanes that it shed, as bits.
pub(crate) type Stragglers = [u64; 192];

/// What a kernel reads when it may shed nothing, and so writes nothing.
static NO_STRAGGLERS: Stragglers = [0; _];

/// Where the vertex kernel's results go. Each has room for the meshlet's vertices and [`MAX_LANES`] more.
pub(crate) struct Vertices<'a> {
    /// Clip-space x, y, z and w, and the point size.
    pub clip_positions: [&'a mut [f32]; 5],
    pub varyings: &'a mut [Row],
}

/// Items to shade: the first `count`, and then padding up to a whole vector.
pub(crate) struct Fragments<'a> {
    /// Each lies in a chunk of this batch, and was set up for this draw.
    pub primitives: &'a [PrimitiveAddress],
    pub coords: &'a [TileCoord],
    pub coverage: &'a [u32],
    pub count: usize,
    pub origin: IVec2,
}

impl Fragments<'_> {
    /// The pixel of a lane of an item.
    pub fn invocation(&self, item: usize, lane: usize) -> Invocation {
        let coord = self.coords[item];
        let (x, y) = (usize::from(coord.x) + lane % 2, usize::from(coord.y) + lane / 2);
        Invocation::Pixel { x: self.origin.x as u32 + x as u32, y: self.origin.y as u32 + y as u32 }
    }
}

/// What a thread needs in order to call kernels.
pub(crate) struct KernelCaller {
    arrays: AlignedWords,
    staging: Staging,
    faults: Box<FaultRecords>,
}

impl Default for KernelCaller {
    fn default() -> Self {
        Self { arrays: AlignedWords::default(), staging: Staging::default(), faults: bytemuck::zeroed_box() }
    }
}

impl KernelCaller {
    /// Shades one instance of a meshlet of the draw's mesh. Returns whether every vertex finished.
    pub fn shade_vertices(
        &mut self,
        log: &Log,
        draw: &DrawContext<'_>,
        meshlet: &Meshlet,
        instance: u32,
        mut out: Vertices<'_>,
    ) -> bool {
        let code = draw.bindings.code(StageKind::Vertex, log);
        let finished = self.call_vertex_kernel(log, (draw, code), meshlet, instance, &mut out);
        if finished == meshlet.vertex_count() {
            return true;
        }
        // The fault to report is that of the least vertex, which may be among those that were not reached.
        if let Some(fault) = log.fault_in(draw.index).filter(|_| !log.is_abandoned()) {
            let rest =
                meshlet.padded_indices()[..meshlet.vertex_count()].iter().skip(finished + code.layout.vertex_lanes);
            let earlier: Vec<_> =
                rest.copied().filter(|&vertex| Invocation::Vertex { instance, vertex } < fault).collect();
            if !earlier.is_empty() {
                self.call_vertex_kernel(log, (draw, code), &meshlet.of_vertices(earlier), instance, &mut out);
            }
        }
        false
    }

    /// Returns how many vertices finished: if not all, the next vector faulted or the pass was abandoned.
    fn call_vertex_kernel(
        &mut self,
        log: &Log,
        (draw, code): (&DrawContext<'_>, &Kernels),
        meshlet: &Meshlet,
        instance: u32,
        out: &mut Vertices<'_>,
    ) -> usize {
        let (indices, count) = (meshlet.padded_indices(), meshlet.vertex_count());
        assert!(out.clip_positions.iter().all(|array| array.len() >= indices.len()));
        assert!(out.varyings.len() >= count.next_multiple_of(code.layout.vertex_lanes) * draw.layout.varying_rows);
        let staged = (!draw.streams.can_read_in_place(meshlet.greatest_index(), instance))
            .then(|| self.staging.copy(draw, meshlet, instance));
        let divided = staged.is_none().then(|| draw.streams.of_instance(instance)).flatten();
        let job = VertexJob {
            indices: indices.as_ptr(),
            elements: if staged.is_some() { staging::ELEMENTS.as_ptr() } else { indices.as_ptr() },
            count: count as u32,
            instance,
            streams: staged.as_deref().or(divided.as_deref()).unwrap_or(&draw.streams.in_place).as_ptr(),
            clip_positions: out.clip_positions.each_mut().map(|array| array.as_mut_ptr()),
            varyings: out.varyings.as_mut_ptr(),
        };
        let kernel = code.vertex.expect("a draw with a mesh has a vertex stage");
        let host = Host {
            log,
            bound: &draw.bindings,
            index: draw.index,
            identify: &|position| Invocation::Vertex { instance, vertex: indices[position] },
            rank: u64::from(meshlet.first_primitive).into(),
        };
        // SAFETY: every element lies within the streams, whether they are the draw's or copies, and the outputs have
        // room, as asserted.
        log.time(Activity::VertexKernel, || unsafe { self.call((code, StageKind::Vertex), kernel, &job, &host).0 })
    }

    /// Shades fragments. Quads are merged into `words`, which is a tile. For pixels it is a list shaped like one
    /// sample's planes, or the tile's own words if the pixels are in their order. Returns how many items finished: if
    /// not all, the next vector faulted or the pass was abandoned.
    ///
    /// `stragglers` has a zero for each vector, and gets the lanes that it shed. Without it, none are shed.
    pub fn shade_fragments(
        &mut self,
        log: &Log,
        (draw, code): (&DrawContext<'_>, &Kernels),
        items: &Fragments<'_>,
        planes: &TileLayout,
        words: &mut [u32],
        stragglers: Option<&mut Stragglers>,
    ) -> usize {
        let lanes = draw.layout.granularity.lanes();
        let padded = items.count.next_multiple_of(code.layout.fragment_lanes / lanes);
        assert!(padded > 0 && padded <= items.primitives.len().min(items.coords.len()).min(items.coverage.len()));
        assert!(!code.layout.sheds_stragglers || padded * lanes / code.layout.fragment_lanes <= NO_STRAGGLERS.len());
        assert!(match draw.layout.granularity {
            Granularity::Pixel => padded <= PLANE_WORDS && words.len() + PLANE_WORDS >= planes.depth + padded,
            Granularity::Quad => words.len() >= planes.words(),
        });
        debug_assert!(items.coords[..padded].iter().all(|coord| usize::from(coord.word) + lanes <= PLANE_WORDS));
        log.mark_covered();
        let max_stragglers = stragglers.as_ref().map_or(0, |_| code.layout.fragment_lanes as u32 / 4);
        let stragglers = stragglers.map_or(NO_STRAGGLERS.as_ptr().cast_mut(), |lanes| lanes.as_mut_ptr());
        let start = words.as_mut_ptr();
        let job = FragmentJob {
            primitives: items.primitives.as_ptr(),
            coords: items.coords.as_ptr(),
            coverage: items.coverage.as_ptr(),
            count: items.count as u32,
            origin: items.origin.to_array(),
            colors: start,
            depth: start.wrapping_add(planes.depth),
            depth_scale: planes.depth_scale,
            stencil: start.wrapping_add(planes.stencil),
            sample_stride: planes.sample_words() as u32,
            stragglers,
            max_stragglers,
        };
        let kernel = code.fragment.expect("only a draw with a fragment kernel queues fragments");
        let identify = |position: usize| items.invocation(position / lanes, position % lanes);
        let host = Host { log, bound: &draw.bindings, index: draw.index, identify: &identify, rank: OnceCell::new() };
        // SAFETY: the lists are padded and the planes are those that the draw was checked against, as asserted.
        // Coordinates come from the tile's own table, and each primitive lies in its chunk beside its varyings.
        let (finished, passed) = log
            .time(Activity::FragmentKernel, || unsafe { self.call((code, StageKind::Fragment), kernel, &job, &host) });
        for (sample, count) in passed.into_iter().enumerate().filter(|&(_, count)| count != 0) {
            draw.add_samples_passed(sample, count);
        }
        finished
    }

    /// Runs some workgroups of the dispatch at this position in its pass. `identify` gives the invocation at each
    /// position in the job.
    pub fn run_workgroups(
        &mut self,
        log: &Log,
        (index, bound): (usize, &BoundPipeline<'_>),
        job: &ComputeJob,
        identify: &dyn Fn(usize) -> Invocation,
    ) {
        let code = bound.code(StageKind::Compute, log);
        let kernel = code.compute.expect("a dispatch has a compute stage");
        let host = Host { log, bound, index, identify, rank: 0.into() };
        // SAFETY: a compute job points to nothing, and the kernel checks each access to a buffer.
        log.time(Activity::ComputeKernel, || unsafe { self.call((code, StageKind::Compute), kernel, job, &host) });
    }

    /// Returns how many items finished, and how many fragments the kernel let pass at each sample.
    ///
    /// # Safety
    /// `job` is valid for `kernel`, which is that kind of stage in some code of the host's pipeline.
    unsafe fn call<Job>(
        &mut self,
        (code, kind): (&Kernels, StageKind),
        kernel: Kernel<Job>,
        job: &Job,
        host: &Host<'_>,
    ) -> (usize, [u64; Samples::MAX]) {
        if !self.arrays.try_grow(code.layout.scratch_bytes.div_ceil(size_of::<u32>())) {
            host.log.abandon(Error::OutOfMemory("a shader's arrays".to_owned()));
            return Default::default();
        }
        let mut worker = Worker {
            cancelled: host.log.cancelled(),
            scratch: self.arrays.as_mut_ptr().cast(),
            serve,
            host: std::ptr::from_ref(host).cast_mut().cast(),
            samples_passed: Default::default(),
            unprinted: 0,
            faulted: 0,
            faults: &raw mut *self.faults,
        };
        let started = (code.tier == Tier::Quick).then(Instant::now);
        // SAFETY: the caller vouches for the job, and the worker's pointers outlive the call.
        let done = unsafe { kernel(&host.bound.raw, &mut worker, job) } as usize;
        if let Some(started) = started {
            host.bound.pipeline.charge(kind, host.log.run, started.elapsed());
        }
        if worker.unprinted != 0 {
            host.log.add_unprinted(worker.unprinted);
        }
        if worker.faulted != 0 {
            let lanes_per_item = if kind == StageKind::Fragment { code.layout.granularity.lanes() } else { 1 };
            for record in self.faults.iter_mut().map(std::mem::take) {
                for lane in (0..MAX_LANES).filter(|lane| record.lanes >> lane & 1 != 0) {
                    let invocation = (host.identify)(done * lanes_per_item + lane);
                    let fault = FaultId::from_index(record.fault as usize);
                    host.log.record_fault(
                        (host.index, invocation),
                        fault,
                        &host.bound.pipeline.shader.module.faults[fault].kind,
                    );
                }
            }
        }
        (done, worker.samples_passed)
    }
}
