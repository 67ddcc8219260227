//! Splits a mesh into runs of primitives that each list their own vertices.
//!
//! One thread can then take a run from vertices to bins while it is all in cache, waiting for no other, and in memory
//! that is bounded however the indices jump about. The price is that a vertex on a border is shaded on both sides.

use super::Topology;
use qlpipe_jit::abi::MAX_LANES;
use rayon::prelude::*;

/// The index that ends a strip.
pub(super) const RESTART: u32 = u32::MAX;

/// Primitives that follow each other in a mesh.
pub(crate) struct Meshlet {
    /// The index of each vertex that they use, in rising order, and then padding.
    indices: Vec<u32>,
    /// Positions in that list. A line repeats its second vertex, and a point its only one.
    pub primitives: Vec<[u16; 3]>,
    /// How many primitives come before.
    pub first_primitive: u32,
}

impl Meshlet {
    pub const MAX_PRIMITIVES: usize = 4096;
    pub const MAX_VERTICES: usize = 3 * Self::MAX_PRIMITIVES;

    pub fn vertex_count(&self) -> usize {
        self.indices.len() - MAX_LANES
    }

    pub fn padded_indices(&self) -> &[u32] {
        &self.indices
    }

    /// A meshlet of just the primitive that has this index in the mesh.
    pub fn only(&self, primitive: u32) -> Self {
        let corners = self.primitives[(primitive - self.first_primitive) as usize];
        Self::new(std::iter::once(corners.map(|corner| self.indices[usize::from(corner)])), primitive as usize)
    }

    fn new(corners: impl Iterator<Item = [u32; 3]>, first_primitive: usize) -> Self {
        let mut uses: Vec<u64> =
            corners.flatten().zip(0..).map(|(index, position)| u64::from(index) << 32 | position).collect();
        uses.sort_unstable();
        let (mut indices, mut primitives) = (Vec::new(), vec![[0; 3]; uses.len() / 3]);
        for (index, position) in uses.into_iter().map(|key| ((key >> 32) as u32, key as u32 as usize)) {
            if indices.last() != Some(&index) {
                indices.push(index);
            }
            primitives.as_flattened_mut()[position] = (indices.len() - 1) as u16;
        }
        indices.extend([indices[0]; MAX_LANES]);
        indices.shrink_to_fit();
        Self { indices, primitives, first_primitive: first_primitive as u32 }
    }
}

/// Splits the primitives of `len` indices. Those left over at the end are ignored.
pub(super) fn split(topology: Topology, len: usize, index: impl Fn(usize) -> u32 + Sync) -> Vec<Meshlet> {
    let list = |corners: usize| {
        in_runs(len / corners, |at| [0, 1, 2].map(|corner| index(corners * at + corner.min(corners - 1))))
    };
    let strip = |corners: usize| {
        let (mut primitives, mut start) = (Vec::new(), 0);
        for last in 0..len {
            if index(last) == RESTART {
                start = last + 1;
            } else if let Some(first) = (last + 1).checked_sub(corners).filter(|&first| first >= start) {
                // Every other triangle is turned over, about its first vertex, which gives the flat varyings.
                let others = if (first - start) % 2 == 0 { [first + 1, last] } else { [last, first + 1] };
                primitives.push([first, others[0], others[1]].map(&index));
            }
        }
        in_runs(primitives.len(), |at| primitives[at])
    };
    match topology {
        Topology::Points => list(1),
        Topology::Lines => list(2),
        Topology::Triangles => list(3),
        Topology::LineStrip => strip(2),
        Topology::TriangleStrip => strip(3),
    }
}

fn in_runs(count: usize, primitive: impl Fn(usize) -> [u32; 3] + Sync) -> Vec<Meshlet> {
    let starts = (0..count).into_par_iter().step_by(Meshlet::MAX_PRIMITIVES);
    starts
        .map(|start| Meshlet::new((start..count.min(start + Meshlet::MAX_PRIMITIVES)).map(&primitive), start))
        .collect()
}
