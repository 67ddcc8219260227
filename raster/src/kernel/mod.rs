//! Calls generated code, and serves what it asks in return. Each call here checks the buffers that its kernel touches.

#![allow(unsafe_code, reason = "calls generated code")]

mod staging;

use crate::assembly::Meshlet;
use crate::context::{Activity, DrawContext, Log, TileLayout};
use crate::record::{Error, HostBinding, Invocation};
use crate::simd::AlignedWords;
use glam::IVec2;
use qlpipe_jit::Granularity;
use qlpipe_jit::abi::{
    FaultRecord, FragmentJob, Kernel, MAX_LANES, PLANE_WORDS, PrimitiveAddress, Request, Row, TileCoord, VertexJob,
    Worker,
};
use qlpipe_mir::arena::Handle;
use qlpipe_mir::{FaultId, FormatId, FormatPiece, FunctionId, Literal};
use staging::Staging;
use std::cell::OnceCell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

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
#[derive(Default)]
pub(crate) struct KernelCaller {
    arrays: AlignedWords,
    staging: Staging,
}

/// What [`serve`] needs to know.
struct Host<'a> {
    log: &'a Log,
    draw: &'a DrawContext<'a>,
    /// The invocation at a position in the job.
    identify: &'a dyn Fn(usize) -> Invocation,
    /// Orders this job among those that run the same vertex or pixel. A tile's jobs take numbers as they come.
    rank: OnceCell<u64>,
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
        let finished = self.call_vertex_kernel(log, draw, meshlet, instance, &mut out);
        if finished == meshlet.vertex_count() {
            return true;
        }
        // The fault to report is that of the least vertex, which may be among those that were not reached.
        if let Some(fault) = log.fault_in(draw.index).filter(|_| !log.is_abandoned()) {
            let rest =
                meshlet.padded_indices()[..meshlet.vertex_count()].iter().skip(finished + draw.layout.vertex_lanes);
            let earlier: Vec<_> =
                rest.copied().filter(|&vertex| Invocation::Vertex { instance, vertex } < fault).collect();
            if !earlier.is_empty() {
                self.call_vertex_kernel(log, draw, &meshlet.of_vertices(earlier), instance, &mut out);
            }
        }
        false
    }

    /// Returns how many vertices finished: if not all, the next vector faulted or the pass was abandoned.
    fn call_vertex_kernel(
        &mut self,
        log: &Log,
        draw: &DrawContext<'_>,
        meshlet: &Meshlet,
        instance: u32,
        out: &mut Vertices<'_>,
    ) -> usize {
        let (indices, count) = (meshlet.padded_indices(), meshlet.vertex_count());
        assert!(out.clip_positions.iter().all(|array| array.len() >= indices.len()));
        assert!(out.varyings.len() >= count.next_multiple_of(draw.layout.vertex_lanes) * draw.layout.varying_rows);
        let staged = (!draw.streams.can_read_in_place(meshlet.greatest_index(), instance))
            .then(|| self.staging.copy(draw, meshlet, instance));
        let job = VertexJob {
            indices: indices.as_ptr(),
            elements: if staged.is_some() { staging::ELEMENTS.as_ptr() } else { indices.as_ptr() },
            count: count as u32,
            instance,
            streams: staged.as_ref().unwrap_or(&draw.streams.in_place).as_ptr(),
            clip_positions: out.clip_positions.each_mut().map(|array| array.as_mut_ptr()),
            varyings: out.varyings.as_mut_ptr(),
        };
        let kernel = draw.pipeline.kernels.vertex.expect("a draw with a mesh has a vertex stage");
        let host = Host {
            log,
            draw,
            identify: &|position| Invocation::Vertex { instance, vertex: indices[position] },
            rank: u64::from(meshlet.first_primitive).into(),
        };
        // SAFETY: every element lies within the streams, whether they are the draw's or copies, and the outputs have
        // room, as asserted.
        log.time(Activity::VertexKernel, || unsafe { self.call(kernel, &job, &host, 1) })
    }

    /// Shades fragments. Quads are merged into `words`, which is a tile. For pixels it is a list shaped like one
    /// sample's planes. Returns how many items finished: if not all, the next vector faulted or the pass was abandoned.
    pub fn shade_fragments(
        &mut self,
        log: &Log,
        draw: &DrawContext<'_>,
        items: &Fragments<'_>,
        planes: &TileLayout,
        words: &mut [u32],
    ) -> usize {
        let lanes = draw.layout.granularity.lanes();
        let padded = items.count.next_multiple_of(draw.layout.fragment_lanes / lanes);
        assert!(padded > 0 && padded <= items.primitives.len().min(items.coords.len()).min(items.coverage.len()));
        assert!(match draw.layout.granularity {
            Granularity::Pixel => padded <= PLANE_WORDS && words.len() >= planes.sample_words(),
            Granularity::Quad => words.len() >= planes.words(),
        });
        debug_assert!(items.coords[..padded].iter().all(|coord| usize::from(coord.word) + lanes <= PLANE_WORDS));
        log.mark_covered();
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
        };
        let kernel = draw.pipeline.kernels.fragment.expect("only a draw with a fragment kernel queues fragments");
        let identify = |position: usize| items.invocation(position / lanes, position % lanes);
        // SAFETY: the lists are padded and the planes are those that the draw was checked against, as asserted. Coordinates
        // come from the tile's own table, and each primitive lies in its chunk beside the varyings that it refers to.
        log.time(Activity::FragmentKernel, || unsafe {
            self.call(kernel, &job, &Host { log, draw, identify: &identify, rank: OnceCell::new() }, lanes)
        })
    }

    /// # Safety
    /// `job` is valid for `kernel`, which belongs to the host's draw.
    unsafe fn call<Job>(&mut self, kernel: Kernel<Job>, job: &Job, host: &Host<'_>, lanes_per_item: usize) -> usize {
        self.arrays.grow(host.draw.layout.scratch_bytes.div_ceil(size_of::<u32>()));
        let mut worker = Worker {
            cancelled: host.log.cancelled(),
            scratch: self.arrays.as_mut_ptr().cast(),
            serve,
            host: std::ptr::from_ref(host).cast_mut().cast(),
            samples_passed: Default::default(),
            unprinted: 0,
            faulted: 0,
            faults: [FaultRecord::default(); MAX_LANES + 1],
        };
        // SAFETY: the caller vouches for the job, and the worker's pointers outlive the call.
        let done = unsafe { kernel(&host.draw.bindings.raw, &mut worker, job) } as usize;
        for (sample, &count) in worker.samples_passed.iter().enumerate().filter(|(_, count)| **count != 0) {
            host.draw.add_samples_passed(sample, count);
        }
        if worker.unprinted != 0 {
            host.log.add_unprinted(worker.unprinted);
        }
        if worker.faulted != 0 {
            for record in &worker.faults {
                for lane in (0..MAX_LANES).filter(|lane| record.lanes >> lane & 1 != 0) {
                    let invocation = (host.identify)(done * lanes_per_item + lane);
                    host.log.record_fault((host.draw.index, invocation), FaultId::from_index(record.fault as usize));
                }
            }
        }
        done
    }
}

/// # Safety
/// `host` is the worker's, and `words` has an entry for each argument, and at least one.
unsafe extern "C" fn serve(host: *mut c_void, request: Request, index: u32, position: u32, words: *mut u64) -> bool {
    // SAFETY: `call` keeps the host alive while the kernel runs.
    let Host { log, draw, identify, rank } = unsafe { &*host.cast::<Host<'_>>() };
    // SAFETY: `count` is the number of arguments, for each of which generated code has stored a word.
    let arguments = |count: usize| unsafe { std::slice::from_raw_parts(words, count) };
    let module = &draw.pipeline.shader.module;
    match request {
        Request::Print => {
            let (format, invocation) = (FormatId::from_index(index as usize), identify(position as usize));
            let run = (*rank.get_or_init(|| log.next_rank()), position);
            let reply = log.print((draw.index, invocation), run, format, || {
                let pieces = module.formats[format].pieces.iter();
                let leaves =
                    pieces.flat_map(|piece| if let FormatPiece::Value(ty) = piece { ty.leaves() } else { Vec::new() });
                let types: Vec<_> =
                    leaves.flat_map(|leaf| std::iter::repeat_n(leaf.scalar, leaf.len.unwrap_or(1) as usize)).collect();
                types.iter().zip(arguments(types.len())).map(|(&ty, &bits)| Literal::from_bits(ty, bits)).collect()
            });
            // SAFETY: there is at least one word.
            unsafe { words.write(reply as u64) };
        }
        Request::Call => {
            let id = FunctionId::from_index(index as usize);
            let Some(HostBinding::Closure(closure)) = draw.pipeline.host_bindings.get(&id) else { return false };
            match catch_unwind(AssertUnwindSafe(|| closure(arguments(module.functions[id].signature.parameters.len()))))
            {
                // SAFETY: there is at least one word.
                Ok(result) => unsafe { words.write(result) },
                Err(payload) => {
                    let text = payload
                        .downcast_ref::<String>()
                        .map(String::as_str)
                        .or(payload.downcast_ref::<&str>().copied());
                    let message = text.unwrap_or("(not with text)").to_owned();
                    log.record_panic(Error::HostPanic { function: module.functions[id].name.clone(), message });
                }
            }
        }
    }
    !log.is_abandoned()
}
