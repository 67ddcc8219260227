//! Meshlets: runs of primitives that list their own vertices.
//!
//! One thread takes a meshlet from vertex shading to the bins while it is in cache, in memory that is bounded however
//! the indices jump about. The price is that a vertex that two meshlets share is shaded in both.

use qlpipe_jit::abi::MAX_LANES;

/// Consecutive primitives of a mesh.
#[derive(Clone, Debug, Default)]
pub struct Meshlet {
    /// The index of each vertex, in order of first use, and then [`MAX_LANES`] copies of the first as padding.
    indices: Vec<u32>,
    /// The least and the greatest of them.
    range: [u32; 2],
    /// Positions in `indices`. A line repeats its second vertex, and a point its only one.
    pub(crate) primitives: Vec<[u16; 3]>,
    /// How many primitives of the mesh come before.
    pub(crate) first_primitive: u32,
}

/// A hash table from a vertex's index to its position in a meshlet, counted from 1. Zero marks a free entry.
#[derive(Default)]
pub(crate) struct VertexCache(Vec<u16>);

impl Meshlet {
    pub(crate) const MAX_PRIMITIVES: usize = 4096;
    pub(crate) const MAX_VERTICES: usize = 3 * Self::MAX_PRIMITIVES;

    pub(crate) fn vertex_count(&self) -> usize {
        self.indices.len() - MAX_LANES
    }

    pub(crate) fn padded_indices(&self) -> &[u32] {
        &self.indices
    }

    pub(crate) fn least_index(&self) -> u32 {
        self.range[0]
    }

    pub(crate) fn greatest_index(&self) -> u32 {
        self.range[1]
    }

    /// A meshlet of just the primitive that has this index in the mesh.
    pub(crate) fn only(&self, primitive: u32) -> Self {
        let corners = self.primitives[(primitive - self.first_primitive) as usize];
        let mut only = Self::default();
        let indices = corners.map(|corner| self.indices[usize::from(corner)]);
        only.fill(primitive, std::iter::once(indices), &mut VertexCache::default());
        only
    }

    /// A meshlet with no primitives, that shades these vertices in rising order. There is at least one.
    pub(crate) fn of_vertices(&self, mut indices: Vec<u32>) -> Self {
        indices.sort_unstable();
        let mut meshlet = Self { indices, first_primitive: self.first_primitive, ..Self::default() };
        meshlet.finish_indices();
        meshlet
    }

    /// Takes from 1 to [`MAX_PRIMITIVES`](Self::MAX_PRIMITIVES) primitives, and merges their equal indices.
    #[inline(always)]
    pub(super) fn fill(
        &mut self,
        first_primitive: u32,
        primitives: impl ExactSizeIterator<Item = [u32; 3]>,
        VertexCache(table): &mut VertexCache,
    ) {
        // Fibonacci hashing spreads runs of any stride evenly, and the table stays under half full.
        const GOLDEN_RATIO: u32 = 0x9e37_79b9;
        let size = (6 * primitives.len()).next_power_of_two();
        table.clear();
        table.resize(size, 0);
        self.first_primitive = first_primitive;
        self.indices.clear();
        self.primitives.clear();
        let mut position_of = |index: u32| {
            let mut slot = (index.wrapping_mul(GOLDEN_RATIO) >> (32 - size.ilog2())) as usize;
            while table[slot] != 0 && self.indices[usize::from(table[slot] - 1)] != index {
                slot = (slot + 1) & (size - 1);
            }
            if table[slot] == 0 {
                self.indices.push(index);
                table[slot] = self.indices.len() as u16;
            }
            table[slot] - 1
        };
        self.primitives.extend(primitives.map(|indices| indices.map(&mut position_of)));
        self.finish_indices();
    }

    fn finish_indices(&mut self) {
        let widen = |[least, greatest]: [u32; 2], &index: &u32| [least.min(index), greatest.max(index)];
        self.range = self.indices.iter().fold([u32::MAX, 0], widen);
        self.indices.extend([self.indices[0]; MAX_LANES]);
    }
}
