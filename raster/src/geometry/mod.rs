//! From a chunk's vertices to its binned primitives, on one thread: shade, project, cull, clip, set up, bin.

mod bins;
mod clip;
mod cull;
mod project;
mod setup;
mod triangles;

pub(crate) use bins::Entry;
pub(crate) use project::{Projection, VertexScratch};

use crate::frame::{Caller, Frame, Piece, Prepared, Vertices};
use crate::resource::Meshlet;
use crate::simd::{self, Task, Vector};
use crate::tile::Bounds;
use crate::{Invocation, Topology};
use bins::Bins;
use bytemuck::Zeroable;
use glam::UVec2;
use project::Projected;
use qlpipe_jit::abi::{Primitive, PrimitiveAddress, Row};
use setup::Setup;

const ROWS_IN_LINE: usize = size_of::<Primitive>() / size_of::<Row>();

/// Cache lines that each hold a primitive or rows of varyings. A primitive finds its varyings by their distance from
/// itself, so a kernel needs one pointer for both, and the lines may move as they grow.
#[derive(Default)]
struct Lines {
    /// Beyond `len` it holds what earlier chunks left, which saves clearing it.
    room: Vec<Primitive>,
    len: usize,
}

impl Lines {
    /// Adds `count` lines with any contents, and returns the position of the first.
    #[inline(always)]
    fn add(&mut self, count: usize) -> usize {
        self.len += count;
        if self.len > self.room.len() {
            self.room.resize(self.len + self.len / 4, Primitive::zeroed());
        }
        self.len - count
    }

    #[inline(always)]
    fn push(&mut self, primitive: Primitive) {
        let line = self.add(1);
        self.room[line] = primitive;
    }

    /// Adds at least `rows` rows, and returns the position of the first.
    fn add_rows(&mut self, rows: usize) -> usize {
        self.add(rows.div_ceil(ROWS_IN_LINE)) * ROWS_IN_LINE
    }

    /// Keeps only the lines that hold the first `rows` rows.
    fn keep_rows(&mut self, rows: usize) {
        self.len = rows.div_ceil(ROWS_IN_LINE);
    }

    fn rows_mut(&mut self) -> &mut [Row] {
        bytemuck::cast_slice_mut(&mut self.room)
    }
}

/// The primitives of some consecutive pieces, sorted by tile.
#[derive(Default)]
pub(crate) struct Chunk {
    lines: Lines,
    bins: Bins,
    /// Triangles that clipping or a line made, each with the index of its primitive, until they are set up together.
    loose: Vec<([Projected; 3], u32)>,
}

impl Chunk {
    pub fn fill(&mut self, frame: &Frame<'_>, pieces: &[Piece<'_>], scratch: &mut VertexScratch, caller: &mut Caller) {
        self.lines.keep_rows(0);
        self.bins.clear();
        for Piece { draw, meshlet, instances } in pieces {
            for instance in instances.clone() {
                let first =
                    Invocation::Vertex { instance, vertex: meshlet.map_or(0, |meshlet| meshlet.padded_indices()[0]) };
                if frame.log.has_ended_before(draw.index)
                    || frame.log.fault_in(draw.index).is_some_and(|fault| fault < first)
                {
                    break;
                }
                match meshlet {
                    Some(meshlet) => self.add_meshlet(frame, draw, meshlet, instance, scratch, caller),
                    None => Setup::new(self, frame, draw, scratch, 0).whole_image(),
                }
            }
        }
        self.bins.sort();
    }

    fn add_meshlet(
        &mut self,
        frame: &Frame<'_>,
        draw: &Prepared<'_>,
        meshlet: &Meshlet,
        instance: u32,
        scratch: &mut VertexScratch,
        caller: &mut Caller,
    ) {
        let (count, rows) = (meshlet.vertex_count(), draw.layout.varying_rows);
        let first_row = self.lines.add_rows(count.next_multiple_of(draw.layout.vertex_lanes) * rows);
        let out = Vertices { places: scratch.places(), varyings: &mut self.lines.rows_mut()[first_row..] };
        let has_finished = caller.shade_vertices(&frame.log, draw, meshlet, instance, out);
        self.lines.keep_rows(first_row + count * rows);
        if has_finished {
            simd::dispatch(frame.width, Assemble { chunk: self, frame, draw, meshlet, scratch, first_row });
        }
    }

    /// Around the tiles that it may touch.
    pub fn reach(&self) -> Bounds {
        self.bins.reach()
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
        &self.lines.room[entry.line as usize]
    }

    #[inline(always)]
    pub fn address(&self, entry: Entry) -> PrimitiveAddress {
        PrimitiveAddress::new(&self.lines.room, entry.line as usize)
    }
}

/// Makes the primitives of shaded vertices.
struct Assemble<'a> {
    chunk: &'a mut Chunk,
    frame: &'a Frame<'a>,
    draw: &'a Prepared<'a>,
    meshlet: &'a Meshlet,
    scratch: &'a mut VertexScratch,
    first_row: usize,
}

impl Task for Assemble<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { chunk, frame, draw, meshlet, scratch, first_row } = self;
        scratch.project::<V>(&draw.projection, meshlet.vertex_count());
        match draw.topology {
            Topology::Points => {
                let mut setup = Setup::new(chunk, frame, draw, scratch, first_row);
                (meshlet.first_primitive..)
                    .zip(&meshlet.primitives)
                    .for_each(|(index, corners)| setup.point(corners[0], index));
            }
            Topology::Lines | Topology::LineStrip => Setup::new(chunk, frame, draw, scratch, first_row).lines(meshlet),
            Topology::Triangles | Topology::TriangleStrip => {
                let count = cull::survivors::<V>(draw, &scratch.positions, &meshlet.primitives, &mut scratch.survivors);
                Setup::new(chunk, frame, draw, scratch, first_row).triangles::<V>(meshlet, &scratch.survivors[..count]);
            }
        }
    }
}
