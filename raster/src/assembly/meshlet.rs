//! Meshlets: runs of primitives that list their own vertices.
//!
//! One thread takes a meshlet from vertex shading to the bins while it is in cache, in memory that is bounded however
//! the indices jump about. The price is that a vertex that two meshlets share is shaded in both.

use qlpipe_jit::abi::MAX_LANES;

/// Consecutive primitives of a mesh.
#[derive(Clone, Debug, Default)]
pub struct Meshlet {
    /// The index of each vertex, mostly in order of first use, and then [`MAX_LANES`] copies of the first as padding.
    indices: Vec<u32>,
    /// The least and the greatest of them.
    range: [u32; 2],
    /// Positions in `indices`. A line repeats its second vertex, and a point its only one.
    pub(crate) primitives: Vec<[u16; 3]>,
    /// How many primitives of the mesh come before.
    pub(crate) first_primitive: u32,
}

/// A direct-mapped cache from a vertex's index to its position in a meshlet. An entry counts only if the meshlet has that
/// index there, so it is never cleared. A vertex whose entry another has taken is listed, and shaded, again.
pub(crate) struct VertexCache(Box<[u16; Self::ENTRIES]>);

impl Default for VertexCache {
    fn default() -> Self {
        Self(bytemuck::zeroed_box())
    }
}

impl VertexCache {
    const ENTRIES: usize = 1 << 14;

    /// Nearby indices never share an entry. Each run of them starts elsewhere, so neither do those of most strides.
    #[inline(always)]
    fn entry(&mut self, index: u32) -> &mut u16 {
        const GOLDEN_RATIO: usize = VertexCache::ENTRIES * 618 / 1000;
        let index = index as usize;
        &mut self.0[(index + index / Self::ENTRIES * GOLDEN_RATIO) % Self::ENTRIES]
    }
}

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
        cache: &mut VertexCache,
    ) {
        self.first_primitive = first_primitive;
        self.indices.resize(3 * primitives.len(), 0);
        self.primitives.resize(primitives.len(), [0; 3]);
        let (indices, mut len) = (&mut self.indices[..], 0);
        for (positions, primitive) in self.primitives.iter_mut().zip(primitives) {
            // Whether a vertex is new is unpredictable, so there is no branch on it.
            for (position, index) in positions.iter_mut().zip(primitive) {
                indices[len] = index;
                let entry = cache.entry(index);
                let cached = usize::from(*entry).min(len);
                let found = std::hint::select_unpredictable(indices[cached] == index, cached, len);
                (*entry, *position) = (found as u16, found as u16);
                len += usize::from(found == len);
            }
        }
        self.indices.truncate(len);
        self.finish_indices();
    }

    /// Takes `count` triangles of the vertices from `first_index` on, each with its corners in this order.
    pub(super) fn fill_unshared(&mut self, first_primitive: u32, first_index: u32, count: usize, order: [usize; 3]) {
        self.first_primitive = first_primitive;
        self.indices.clear();
        self.indices.extend((0..3 * count as u32).map(|position| first_index.wrapping_add(position)));
        self.primitives.clear();
        self.primitives.extend((0..count).map(|triangle| order.map(|corner| (3 * triangle + corner) as u16)));
        self.finish_indices();
    }

    fn finish_indices(&mut self) {
        // Apart, each of the two loops vectorises.
        let indices = || self.indices.iter().copied();
        self.range = [indices().fold(u32::MAX, u32::min), indices().fold(0, u32::max)];
        self.indices.extend([self.indices[0]; MAX_LANES]);
    }
}
