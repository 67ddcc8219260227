//! Calls generated code, and serves what it asks in return. Each call here checks the buffers that its kernel touches.

#![allow(unsafe_code, reason = "calls generated code")]

use super::clock::Activity;
use super::{Log, Prepared};
use crate::api::Binding;
use crate::resource::Meshlet;
use crate::simd::AlignedWords;
use crate::tile::Planes;
use crate::{Draw, Error, Invocation, Literal};
use glam::IVec2;
use qlpipe_jit::abi::{
    Bindings, FaultRecord, FragmentJob, Kernel, MAX_LANES, PLANE_WORDS, Place, PrimitiveAddress, Request, Row, Stream,
    VertexJob, WordsView, Worker,
};
use qlpipe_jit::{Granularity, StandardFloats};
use qlpipe_lang::arena::Handle;
use qlpipe_lang::mir::{FaultId, FormatId, FormatPiece, FunctionId};
use std::cell::OnceCell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A draw's [`Bindings`], with all that they point to.
pub(super) struct Bound<'a> {
    bindings: Bindings,
    streams: Vec<Stream>,
    _resources: Vec<WordsView>,
    _hoisted: Vec<u64>,
    _draw: PhantomData<&'a Draw>,
}

// SAFETY: the pointers lead into the borrowed draw and into buffers owned here, and after `new` nothing writes to any.
unsafe impl Send for Bound<'_> {}
// SAFETY: as above.
unsafe impl Sync for Bound<'_> {}

impl<'a> Bound<'a> {
    /// Runs the prologue. `streams` is what [`Draw::check`] returned, which also means that every resource is bound.
    pub fn new(draw: &'a Draw, streams: Vec<Stream>, budget: i32) -> Self {
        let kernels = &draw.pipeline.0.kernels;
        let resources: Vec<_> =
            draw.resources.values().map(|words| words.as_ref().expect("the draw was checked").view()).collect();
        let mut hoisted = vec![0; kernels.layout.hoisted_slots];
        let [near, far] = draw.viewport.map_or([0.0, 1.0], |viewport| viewport.depth.map(f32::abs));
        let bindings = Bindings {
            uniforms: draw.uniforms.view(),
            resources: resources.as_ptr(),
            hoisted: hoisted.as_mut_ptr(),
            budget,
            stencil_reference: draw.stencil_reference.into(),
            blend_constant: draw.blend_constant.to_array(),
            depth_range: [near.min(far), near.max(far)],
        };
        let _floats = StandardFloats::enter();
        // SAFETY: the uniforms and resources are the shader's own, and there is a slot for each hoisted value.
        unsafe { (kernels.prologue)(&bindings) };
        Self { bindings, streams, _resources: resources, _hoisted: hoisted, _draw: PhantomData }
    }
}

impl Prepared<'_> {
    /// The least and the greatest depth of the viewport.
    pub fn depth_range(&self) -> [f32; 2] {
        self.bound.bindings.depth_range
    }
}

/// Where the vertex kernel's results go. Each has room for the meshlet's vertices and [`MAX_LANES`] more.
pub(crate) struct Vertices<'a> {
    pub places: [&'a mut [f32]; 5],
    pub varyings: &'a mut [Row],
}

/// Items to shade: the first `count`, and then padding up to a whole vector.
pub(crate) struct Fragments<'a> {
    /// Each lies in a chunk of this batch, and was set up for this draw.
    pub primitives: &'a [PrimitiveAddress],
    pub places: &'a [Place],
    pub coverage: &'a [u32],
    pub count: usize,
    pub origin: IVec2,
}

impl Fragments<'_> {
    /// The pixel of a lane of an item.
    pub fn invocation(&self, item: usize, lane: usize) -> Invocation {
        let place = self.places[item];
        let (x, y) = (usize::from(place.x) + lane % 2, usize::from(place.y) + lane / 2);
        Invocation::Pixel { x: self.origin.x as u32 + x as u32, y: self.origin.y as u32 + y as u32 }
    }
}

/// What a thread needs in order to call kernels.
#[derive(Default)]
pub(crate) struct Caller {
    arrays: AlignedWords,
}

/// What [`serve`] needs to know.
struct Host<'a> {
    log: &'a Log,
    draw: &'a Prepared<'a>,
    /// The invocation at a position in the job.
    identify: &'a dyn Fn(usize) -> Invocation,
    /// Orders this job among those that run the same vertex or pixel. A tile's jobs take numbers as they come.
    rank: OnceCell<u64>,
}

impl Caller {
    /// Shades one instance of a meshlet of the draw's mesh. Returns whether every vertex finished.
    pub fn shade_vertices(
        &mut self,
        log: &Log,
        draw: &Prepared<'_>,
        meshlet: &Meshlet,
        instance: u32,
        out: Vertices<'_>,
    ) -> bool {
        let (indices, count) = (meshlet.padded_indices(), meshlet.vertex_count());
        assert!(instance < draw.instances() && out.places.iter().all(|array| array.len() >= indices.len()));
        assert!(out.varyings.len() >= count.next_multiple_of(draw.layout.vertex_lanes) * draw.layout.varying_rows);
        let job = VertexJob {
            indices: indices.as_ptr(),
            count: count as u32,
            instance,
            streams: draw.bound.streams.as_ptr(),
            places: out.places.map(<[f32]>::as_mut_ptr),
            varyings: out.varyings.as_mut_ptr(),
        };
        let kernel = draw.pipeline.kernels.vertex.expect("a draw with a mesh has a vertex stage");
        let host = Host {
            log,
            draw,
            identify: &|position| Invocation::Vertex { instance, vertex: indices[position] },
            rank: u64::from(meshlet.first_primitive).into(),
        };
        // SAFETY: checking the draw showed that its indices and instances are within its streams, and the outputs
        // have room, as asserted.
        log.time(Activity::VertexKernel, || unsafe { self.call(kernel, &job, &host, 1) == count })
    }

    /// Shades fragments. Quads are merged into `words`, which is a tile. For pixels it is a list shaped like one
    /// sample's planes. Returns how many items finished: if not all, the next vector faulted or the pass was abandoned.
    pub fn shade_fragments(
        &mut self,
        log: &Log,
        draw: &Prepared<'_>,
        items: &Fragments<'_>,
        planes: &Planes,
        words: &mut [u32],
    ) -> usize {
        let lanes = draw.layout.granularity.lanes();
        let padded = items.count.next_multiple_of(draw.layout.fragment_lanes / lanes);
        assert!(padded > 0 && padded <= items.primitives.len().min(items.places.len()).min(items.coverage.len()));
        assert!(match draw.layout.granularity {
            Granularity::Pixel => padded <= PLANE_WORDS && words.len() >= planes.sample_words(),
            Granularity::Quad => words.len() >= planes.words(),
        });
        debug_assert!(items.places[..padded].iter().all(|place| usize::from(place.word) + lanes <= PLANE_WORDS));
        let start = words.as_mut_ptr();
        let job = FragmentJob {
            primitives: items.primitives.as_ptr(),
            places: items.places.as_ptr(),
            coverage: items.coverage.as_ptr(),
            count: items.count as u32,
            origin: items.origin.to_array(),
            colors: start,
            depth: start.wrapping_add(planes.depth),
            stencil: start.wrapping_add(planes.stencil),
            sample_stride: planes.sample_words() as u32,
        };
        let kernel = draw.pipeline.kernels.fragment.expect("only a draw with a fragment kernel queues fragments");
        let identify = |position: usize| items.invocation(position / lanes, position % lanes);
        // SAFETY: the lists are padded and the planes are those that the draw was checked against, as asserted. Places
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
            faulted: 0,
            faults: [FaultRecord::default(); MAX_LANES + 1],
        };
        // SAFETY: the caller vouches for the job, and the worker's pointers outlive the call.
        let done = unsafe { kernel(&host.draw.bound.bindings, &mut worker, job) } as usize;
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
    let module = &draw.pipeline.shader.mir().module;
    match request {
        Request::Print => {
            let (format, invocation) = (FormatId::from_index(index as usize), identify(position as usize));
            let run = (*rank.get_or_init(|| log.next_rank()), position);
            log.print((draw.index, invocation), run, format, || {
                let pieces = module.formats[format].pieces.iter();
                let leaves =
                    pieces.flat_map(|piece| if let FormatPiece::Value(ty) = piece { ty.leaves() } else { Vec::new() });
                let types: Vec<_> =
                    leaves.flat_map(|leaf| std::iter::repeat_n(leaf.scalar, leaf.len.unwrap_or(1) as usize)).collect();
                types.iter().zip(arguments(types.len())).map(|(&ty, &bits)| Literal::from_bits(ty, bits)).collect()
            });
        }
        Request::Call => {
            let id = FunctionId::from_index(index as usize);
            let Binding::Closure(signature, closure) = &draw.pipeline.host_functions[&id] else { return false };
            match catch_unwind(AssertUnwindSafe(|| closure(arguments(signature.parameters.len())))) {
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
