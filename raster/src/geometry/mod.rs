//! From a chunk's vertices to its binned primitives, on one thread: shade, project, cull, clip, set up, bin.

mod arena;
mod bins;
mod clip;
mod cull;
mod footprint;
mod lines;
mod order;
mod project;
mod setup;
mod stipple;
mod triangles;

pub(crate) use arena::ROWS_IN_LINE;
pub(crate) use bins::Entry;
pub(crate) use order::ChunkGroup;

use crate::assembly::{Meshlet, Topology, VertexCache};
use crate::context::{Bounds, DrawContext, Part, PassContext};
use crate::kernel::{KernelCaller, Vertices};
use crate::pool::ThreadIndex;
use crate::record::{Invocation, PolygonMode};
use crate::simd::{self, Task, Vector};
use arena::PrimitiveArena;
use bins::Bins;
use glam::UVec2;
use order::{Occluder, OpaqueKind};
use project::{OUTSIDE, Projected, VertexScratch};
use qlpipe_jit::abi::{MAX_LANES, Primitive, PrimitiveAddress};
use setup::Setup;
use std::ops::Range;
use stipple::StippleCounter;

/// Consecutive primitives of one draw: some instances of one of its parts.
pub(crate) struct DrawRange<'a> {
    pub draw: &'a DrawContext<'a>,
    pub part: Part<'a>,
    pub instances: Range<u32>,
}

/// What a thread processes geometry in.
#[derive(Default)]
pub(crate) struct GeometryScratch {
    pub vertices: VertexScratch,
    pub assembly: (Meshlet, VertexCache),
}

/// The primitives of some consecutive draw ranges, sorted by tile.
#[derive(Default)]
pub(crate) struct Chunk {
    arena: PrimitiveArena,
    bins: Bins,
    /// Triangles that clipping or a line made, each with the index of its primitive, until they are set up together.
    pending: Vec<([Projected; 3], u32)>,
    stipple: StippleCounter,
    /// Present if its primitives can be scanned in any order, and are large enough to gain from that.
    occluder: Option<Occluder>,
    /// The thread that filled it.
    pub writer: ThreadIndex,
}

impl Chunk {
    pub fn fill<'a>(
        &mut self,
        pass: &PassContext<'_>,
        ranges: impl IntoIterator<Item = DrawRange<'a>>,
        scratch: &mut GeometryScratch,
        caller: &mut KernelCaller,
    ) {
        self.writer = ThreadIndex::current();
        self.arena.keep_rows(0);
        self.bins.clear();
        self.stipple.clear();
        let GeometryScratch { vertices: scratch, assembly } = scratch;
        let mut shared_kind = None;
        for range in ranges {
            let range @ DrawRange { draw, part, instances } = &range;
            let kind = OpaqueKind::of(draw);
            shared_kind = Some(kind.filter(|_| shared_kind.is_none_or(|earlier| earlier == kind)));
            let meshlet = part.meshlet(assembly);
            for instance in instances.clone() {
                let first = Invocation::Vertex { instance, vertex: meshlet.map_or(0, Meshlet::least_index) };
                if pass.log.has_ended_before(draw.index)
                    || pass.log.fault_in(draw.index).is_some_and(|fault| fault < first)
                {
                    break;
                }
                match meshlet {
                    Some(meshlet) => self.add_meshlet(pass, range, meshlet, instance, scratch, caller),
                    None => Setup::new(self, pass, draw, scratch, 0).full_viewport(),
                }
            }
        }
        self.bins.sort();
        self.occluder = shared_kind.flatten().and_then(|kind| Occluder::of(self, kind));
    }

    fn add_meshlet(
        &mut self,
        pass: &PassContext<'_>,
        &DrawRange { draw, part, .. }: &DrawRange<'_>,
        meshlet: &Meshlet,
        instance: u32,
        scratch: &mut VertexScratch,
        caller: &mut KernelCaller,
    ) {
        let (count, rows) = (meshlet.vertex_count(), draw.layout.varying_rows);
        let first_row = self.arena.add_rows((count + MAX_LANES) * rows);
        let out =
            Vertices { clip_positions: scratch.clip_positions(), varyings: &mut self.arena.rows_mut()[first_row..] };
        let has_finished = caller.shade_vertices(&pass.log, draw, meshlet, instance, out);
        self.arena.keep_rows(first_row + count * rows);
        if has_finished {
            simd::dispatch_narrow(
                pass.width,
                SetUpMeshlet { chunk: self, pass, draw, part, meshlet, scratch, first_row },
            );
        }
    }

    /// Its bounding box, in tiles.
    pub fn tile_bounds(&self) -> Bounds {
        self.bins.tile_bounds()
    }

    /// What its primitives and their varyings take.
    pub fn bytes(&self) -> usize {
        self.arena.len * size_of::<Primitive>()
    }

    /// How many of its primitives may touch a tile, apart from those that span very many.
    pub fn count_in(&self, tile: UVec2) -> usize {
        self.bins.small(tile).len()
    }

    pub fn may_touch(&self, tile: UVec2) -> bool {
        self.bins.may_touch(tile)
    }

    /// The primitives that may touch a tile, in drawing order. `merged` is room to list them in.
    #[inline]
    pub fn entries<'a>(&'a self, tile: UVec2, merged: &'a mut Vec<Entry>) -> &'a [Entry] {
        self.bins.entries(tile, merged)
    }

    #[inline(always)]
    pub fn primitive(&self, entry: Entry) -> &Primitive {
        &self.arena.lines[entry.line as usize]
    }

    #[inline(always)]
    pub fn address(&self, entry: Entry) -> PrimitiveAddress {
        PrimitiveAddress::new(&self.arena.lines, entry.line as usize)
    }
}

/// Makes the primitives of shaded vertices.
struct SetUpMeshlet<'a> {
    chunk: &'a mut Chunk,
    pass: &'a PassContext<'a>,
    draw: &'a DrawContext<'a>,
    part: Part<'a>,
    meshlet: &'a Meshlet,
    scratch: &'a mut VertexScratch,
    first_row: usize,
}

impl Task for SetUpMeshlet<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { chunk, pass, draw, part, meshlet, scratch, first_row } = self;
        scratch.project::<V>(&draw.projection, meshlet.vertex_count());
        for word in draw.layout.clip_distance_words.clone() {
            for (vertex, position) in scratch.positions[..meshlet.vertex_count()].iter_mut().enumerate() {
                let is_inside = chunk.arena.float(first_row + vertex * draw.layout.varying_rows, word) >= 0.0;
                position[0] = if is_inside { position[0] } else { OUTSIDE };
            }
        }
        match draw.topology {
            Topology::Points => {
                let mut setup = Setup::new(chunk, pass, draw, scratch, first_row);
                (meshlet.first_primitive..)
                    .zip(&meshlet.primitives)
                    .for_each(|(index, corners)| setup.point(corners[0], index));
            }
            Topology::Lines | Topology::LineStrip => {
                Setup::new(chunk, pass, draw, scratch, first_row).lines(meshlet, part)
            }
            _ if draw.record.rasterization.polygon_mode != PolygonMode::Fill => {
                Setup::new(chunk, pass, draw, scratch, first_row).unfilled_triangles(meshlet)
            }
            Topology::Triangles | Topology::TriangleStrip | Topology::TriangleFan => {
                let count = cull::survivors::<V>(draw, &scratch.positions, &meshlet.primitives, &mut scratch.survivors);
                Setup::new(chunk, pass, draw, scratch, first_row).triangles::<V>(meshlet, &scratch.survivors[..count]);
            }
        }
    }
}
