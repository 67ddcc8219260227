//! Input assembly: groups a draw's indices into primitives, and the primitives into meshlets.

mod meshlet;

pub use meshlet::Meshlet;
pub(crate) use meshlet::VertexCache;

use rayon::prelude::*;

/// How vertices make primitives. In a strip, an index with every bit set starts a new strip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Topology {
    /// Each vertex is a square, whose side is the shader's `@point_size` or one pixel.
    Points,
    /// Each two vertices are a line, one pixel wide.
    Lines,
    /// Each vertex makes a line with the one before.
    LineStrip,
    /// Each three vertices are a triangle.
    #[default]
    Triangles,
    /// Each vertex makes a triangle with the two before, and all face the same way as the first.
    TriangleStrip,
    /// Each vertex makes a triangle with the one before and the first. It restarts as a strip does.
    TriangleFan,
}

/// Which vertex of a primitive gives its flat varyings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ProvokingVertex {
    /// The first; in a fan, the first after the centre.
    #[default]
    First,
    /// The last.
    Last,
}

/// How indices become primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InputAssembly {
    /// How vertices make primitives.
    pub topology: Topology,
    /// Whether an index with every bit set starts a new strip or fan. In a list, it drops an unfinished primitive.
    pub restarts: bool,
    /// What is added to every other index.
    pub base_vertex: i32,
    /// Which vertex gives the flat varyings.
    pub provoking_vertex: ProvokingVertex,
}

impl From<Topology> for InputAssembly {
    fn from(topology: Topology) -> Self {
        Self { topology, restarts: topology.is_strip(), base_vertex: 0, provoking_vertex: ProvokingVertex::First }
    }
}

impl Topology {
    /// Whether neighbouring primitives share vertices, so that an index can restart the strip.
    pub fn is_strip(self) -> bool {
        matches!(self, Self::LineStrip | Self::TriangleStrip | Self::TriangleFan)
    }

    /// Whether its primitives are triangles, and so have a front and a back.
    pub fn has_faces(self) -> bool {
        self.vertices_per_primitive() == 3
    }

    /// 1, 2 or 3.
    pub fn vertices_per_primitive(self) -> usize {
        match self {
            Self::Points => 1,
            Self::Lines | Self::LineStrip => 2,
            Self::Triangles | Self::TriangleStrip | Self::TriangleFan => 3,
        }
    }
}

/// The vertices of a draw, in drawing order.
#[derive(Clone, Copy, Debug)]
pub enum Indices<'a> {
    /// This many, counting from 0.
    Sequential(u32),
    /// 16-bit indices.
    U16(&'a [u16]),
    /// 32-bit indices.
    U32(&'a [u32]),
}

impl Indices<'_> {
    /// How many indices there are.
    pub fn count(self) -> usize {
        match self {
            Self::Sequential(count) => count as usize,
            Self::U16(indices) => indices.len(),
            Self::U32(indices) => indices.len(),
        }
    }

    /// The greatest index that names a vertex, and does not restart a strip.
    pub fn greatest(self, topology: Topology) -> Option<u32> {
        // With one added, a restart wraps round to zero, and so the loops need no branch.
        let shift = u16::from(topology.is_strip());
        match self {
            Self::Sequential(count) => count.checked_sub(1),
            Self::U16(indices) => {
                indices.iter().map(|index| index.wrapping_add(shift)).max()?.checked_sub(shift).map(u32::from)
            }
            Self::U32(indices) => {
                indices.iter().map(|index| index.wrapping_add(shift.into())).max()?.checked_sub(shift.into())
            }
        }
    }

    /// Where an index last occurs.
    pub fn position_of(self, index: u32) -> Option<usize> {
        (0..self.count()).rfind(|&position| self.at(position) == index)
    }

    #[inline(always)]
    fn at(self, position: usize) -> u32 {
        match self {
            Self::Sequential(_) => position as u32,
            Self::U16(indices) => indices[position].into(),
            Self::U32(indices) => indices[position],
        }
    }

    #[inline(always)]
    fn is_restart(self, position: usize) -> bool {
        self.at(position) == if let Self::U16(_) = self { u16::MAX.into() } else { u32::MAX }
    }

    fn has_restart(self) -> bool {
        match self {
            Self::Sequential(_) => false,
            Self::U16(indices) => indices.contains(&u16::MAX),
            Self::U32(indices) => indices.contains(&u32::MAX),
        }
    }
}

/// A position in the indices of strips.
#[derive(Clone, Copy, Default)]
struct StripCursor {
    /// Where the current strip starts.
    start: usize,
    next: usize,
}

/// The primitives of some indices. Any meshlet of them can be assembled without the others.
pub(crate) struct Assembler<'a> {
    assembly: InputAssembly,
    indices: Indices<'a>,
    primitives: usize,
    /// For strips and for lists with restarts, where each meshlet starts, which depends on all earlier indices.
    cursors: Vec<StripCursor>,
}

impl<'a> Assembler<'a> {
    /// Indices that are left over after the last whole primitive are ignored.
    pub fn new(assembly: InputAssembly, indices: Indices<'a>) -> Self {
        let topology = assembly.topology;
        let mut assembler = Self { assembly, indices, primitives: 0, cursors: Vec::new() };
        let is_plain_list = !(topology.is_strip() || assembly.restarts && indices.has_restart());
        if is_plain_list {
            return Self { primitives: indices.count() / topology.vertices_per_primitive(), ..assembler };
        }
        let mut cursor = StripCursor::default();
        loop {
            let start = cursor;
            let count =
                std::iter::from_fn(|| assembler.next_in_strip(&mut cursor)).take(Meshlet::MAX_PRIMITIVES).count();
            if count == 0 {
                return assembler;
            }
            assembler.cursors.push(start);
            assembler.primitives += count;
        }
    }

    /// The positions of the next primitive's indices.
    #[inline(always)]
    fn next_in_strip(&self, cursor: &mut StripCursor) -> Option<[usize; 3]> {
        while cursor.next < self.indices.count() {
            let last = cursor.next;
            cursor.next += 1;
            if self.assembly.restarts && self.indices.is_restart(last) {
                cursor.start = cursor.next;
            } else if cursor.next - cursor.start >= self.assembly.topology.vertices_per_primitive() {
                let first = cursor.next - self.assembly.topology.vertices_per_primitive();
                if !self.assembly.topology.is_strip() {
                    cursor.start = cursor.next;
                    return Some([first, last.min(first + 1), last]);
                }
                if self.assembly.topology == Topology::TriangleFan {
                    return Some([last - 1, last, cursor.start]);
                }
                // Odd triangles swap their last two vertices. The first stays, since it gives the flat varyings.
                let is_even = (first - cursor.start).is_multiple_of(2) || !self.assembly.topology.has_faces();
                return Some(if is_even { [first, first + 1, last] } else { [first, last, first + 1] });
            }
        }
        None
    }

    /// Rotates the positions of a primitive's indices, which keeps its winding, until its provoking vertex is first.
    #[inline(always)]
    fn provoking_first(&self, [a, b, c]: [usize; 3]) -> [usize; 3] {
        match self.assembly.provoking_vertex {
            ProvokingVertex::First => [a, b, c],
            ProvokingVertex::Last if !self.assembly.topology.has_faces() => [b, a, a],
            ProvokingVertex::Last if b > c => [b, c, a],
            ProvokingVertex::Last => [c, a, b],
        }
    }

    /// Whether each line comes with its second vertex first.
    pub fn reverses_lines(&self) -> bool {
        self.assembly.provoking_vertex == ProvokingVertex::Last && !self.assembly.topology.has_faces()
    }

    /// For each line from the start of the meshlet with this number on, whether it goes on with the strip before it.
    pub fn continuations(&self, number: usize) -> impl Iterator<Item = bool> {
        let mut cursor = self.cursors.get(number).copied().filter(|_| self.assembly.topology.is_strip());
        std::iter::from_fn(move || {
            let cursor = cursor.as_mut()?;
            Some(self.next_in_strip(cursor)?[0] != cursor.start)
        })
    }

    pub fn meshlet_count(&self) -> usize {
        self.primitives.div_ceil(Meshlet::MAX_PRIMITIVES)
    }

    /// How many primitives the meshlet with this number has.
    pub fn primitives_in(&self, number: usize) -> usize {
        (self.primitives - number * Meshlet::MAX_PRIMITIVES).min(Meshlet::MAX_PRIMITIVES)
    }

    /// Replaces the contents of `meshlet` with those of the meshlet with this number.
    pub fn assemble(&self, number: usize, meshlet: &mut Meshlet, cache: &mut VertexCache) {
        let (first, count) = (number * Meshlet::MAX_PRIMITIVES, self.primitives_in(number));
        let (stride, mut cursor) = (self.assembly.topology.vertices_per_primitive(), self.cursors.get(number).copied());
        let based = |index: u32| index.wrapping_add_signed(self.assembly.base_vertex);
        // Lists of triangles are the commonest, and each kind of index has a loop with nothing left to decide.
        if stride == 3 && cursor.is_none() {
            let (own, order) = (3 * first..3 * (first + count), self.provoking_first([0, 1, 2]));
            return match self.indices {
                Indices::Sequential(_) => meshlet.fill_unshared(first as u32, based(own.start as u32), count, order),
                Indices::U16(all) => meshlet.fill(first as u32, triangles(&all[own], order, based), cache),
                Indices::U32(all) => meshlet.fill(first as u32, triangles(&all[own], order, based), cache),
            };
        }
        let primitives = (first..first + count).map(|primitive| {
            let positions = match &mut cursor {
                Some(cursor) => self.next_in_strip(cursor).expect("the primitives were counted"),
                None => [0, 1, 2].map(|corner| stride * primitive + corner.min(stride - 1)),
            };
            self.provoking_first(positions).map(|position| based(self.indices.at(position)))
        });
        meshlet.fill(first as u32, primitives, cache);
    }
}

/// Each three indices, with their corners in this order.
fn triangles<T: Copy + Into<u32>>(
    indices: &[T],
    order: [usize; 3],
    based: impl Fn(u32) -> u32,
) -> impl ExactSizeIterator<Item = [u32; 3]> {
    // This changes no corner, but spares the loop its bounds checks.
    let order = order.map(|corner| corner.min(2));
    indices.as_chunks::<3>().0.iter().map(move |corners| order.map(|corner| based(corners[corner].into())))
}

impl Meshlet {
    /// All the meshlets of some indices, made on the current thread pool. A caller whose indices never change can keep
    /// them, and spare each draw the assembly.
    pub fn assemble_all(topology: Topology, indices: Indices<'_>) -> Vec<Self> {
        let assembler = Assembler::new(topology.into(), indices);
        let assemble = |(meshlet, cache): &mut (Self, VertexCache), number| {
            assembler.assemble(number, meshlet, cache);
            meshlet.clone()
        };
        (0..assembler.meshlet_count()).into_par_iter().map_init(Default::default, assemble).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn primitives(assembly: InputAssembly, indices: &[u16]) -> Vec<Vec<u32>> {
        let mut meshlet = Meshlet::default();
        Assembler::new(assembly, Indices::U16(indices)).assemble(0, &mut meshlet, &mut VertexCache::default());
        let vertices = |corners: &[u16; 3]| {
            let own = &corners[..assembly.topology.vertices_per_primitive()];
            own.iter().map(|&corner| meshlet.padded_indices()[usize::from(corner)]).collect()
        };
        meshlet.primitives.iter().map(vertices).collect()
    }

    #[test]
    fn equal_indices_are_merged_and_no_others() {
        let (mut meshlet, mut cache) = (Meshlet::default(), VertexCache::default());
        let mut assemble = |indices: &[u32]| {
            Assembler::new(Topology::Triangles.into(), Indices::U32(indices)).assemble(0, &mut meshlet, &mut cache);
            let corners = meshlet.primitives.as_flattened().iter();
            assert!(corners.map(|&corner| &meshlet.padded_indices()[usize::from(corner)]).eq(indices));
            meshlet.vertex_count()
        };
        // So many scattered indices are bound to share entries of the cache.
        let scattered: Vec<_> = (0..12_000u32).map(|at| (at % 6000).wrapping_mul(0x2c1b_3c6d) >> 3).collect();
        assert!((6001..12_000).contains(&assemble(&scattered)));
        assert_eq!(assemble(&[0, 1, 2, 2, 1, 0, 9, 0, u32::MAX]), 5);
        assert_eq!(assemble(&[9, 2, 1, 1, 1, 1]), 3);
    }

    #[test]
    fn the_provoking_vertex_comes_first_and_the_winding_stays() {
        let last = |topology: Topology| InputAssembly { provoking_vertex: ProvokingVertex::Last, ..topology.into() };
        let indices = [0, 1, 2, 3];
        assert_eq!(primitives(Topology::TriangleFan.into(), &indices), [[1, 2, 0], [2, 3, 0]]);
        assert_eq!(primitives(last(Topology::TriangleFan), &indices), [[2, 0, 1], [3, 0, 2]]);
        assert_eq!(primitives(Topology::TriangleStrip.into(), &indices), [[0, 1, 2], [1, 3, 2]]);
        assert_eq!(primitives(last(Topology::TriangleStrip), &indices), [[2, 0, 1], [3, 2, 1]]);
        assert_eq!(primitives(last(Topology::Triangles), &indices), [[2, 0, 1]]);
        assert_eq!(primitives(last(Topology::LineStrip), &indices), [[1, 0], [2, 1], [3, 2]]);
        assert_eq!(primitives(last(Topology::Points), &indices[..2]), [[0], [1]]);
    }

    #[test]
    fn a_restart_is_seen_before_the_base_vertex_is_added_and_only_if_it_is_on() {
        let (indices, strip) =
            ([3, 4, u16::MAX, 5, 6], InputAssembly { base_vertex: -2, ..Topology::LineStrip.into() });
        assert_eq!(primitives(strip, &indices), [[1, 2], [3, 4]]);
        assert_eq!(
            primitives(InputAssembly { restarts: false, ..strip }, &indices),
            [[1, 2], [2, 65533], [65533, 3], [3, 4]]
        );
    }
}
