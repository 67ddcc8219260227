//! The pixels or quads of a job that fill one register: where they are, what they cover, and their primitives' words.

use super::line::LineCoverage;
use super::{Granularity, PipelinePlan, WORD};
use crate::abi::{FragmentJob, Line, Primitive, PrimitiveAddress, Row, SUBPIXEL_BITS, ScreenVertex, TileCoord};
use crate::llvm::{Ir, Ptr, Val, field, load_row_pairs, load_rows};
use crate::state::Samples;
use qlpipe_mir::Scalar;
use std::mem::offset_of;

/// What is known of how many primitives the items of a vector have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Primitives {
    Unknown,
    One,
    Several,
}

impl Primitives {
    /// Runs what `arm` emits for the number that a vector turns out to have.
    pub fn branch(self, vector: &[Items<'_>], mut arm: impl FnMut(Self)) {
        if self != Self::Unknown {
            return arm(self);
        }
        let differs = Items::has_several_primitives(vector);
        differs.code.if_else(differs, |differs| arm(if differs { Self::Several } else { Self::One }));
    }
}

/// The coverage of a quad with one sample, all of whose pixels are covered.
const WHOLE_QUAD: u32 = 0xf;

/// What is known of where the quads of a register lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Scattered,
    /// They follow each other in a plane.
    Block,
    /// The same, and every pixel is covered.
    CoveredBlock,
}

/// Which of its vector's quads an item is.
#[derive(Clone, Copy)]
struct QuadInVector<'c> {
    /// The position of the vector's first quad in the job.
    first: Val<'c>,
    count: usize,
    own: usize,
}

/// The items of a job that fill one register. What is not used costs nothing, and LLVM shares what is asked twice.
#[derive(Clone, Copy)]
pub(super) struct Items<'c> {
    job: Ptr<'c>,
    /// The position of the first one in the job.
    first: Val<'c>,
    /// Present if each register holds one quad. One load then gives the coordinates of all the vector's quads.
    in_vector: Option<QuadInVector<'c>>,
    granularity: Granularity,
    pub samples: Samples,
    /// The bits of a coverage word that the pipeline's sample mask leaves.
    enabled: u32,
    /// The sample that is being shaded, if the shader runs for each.
    pub sample: Option<Val<'c>>,
    /// The primitive of them all, where that is known to be one.
    single: Option<Ptr<'c>>,
    shape: Shape,
    /// Present if they are parts of stippled or smooth lines.
    pub line: Option<LineCoverage<'c>>,
}

/// The x or y of each lane's [`TileCoord`].
fn along(coords: Val<'_>, axis: usize) -> Val<'_> {
    let byte = [offset_of!(TileCoord, x), offset_of!(TileCoord, y)][axis] as u32;
    ((coords >> (8 * byte)) & 0xffu32).bitcast(Scalar::I32)
}

impl<'c> Items<'c> {
    pub fn new(
        job: Ptr<'c>,
        first_of_vector: Val<'c>,
        plan: &PipelinePlan<'_>,
        register: usize,
        sample: Option<Val<'c>>,
    ) -> Self {
        let (granularity, samples) = (plan.layout.granularity, plan.state.samples);
        let count = job.code.machine.register_lanes() / granularity.lanes();
        let first = first_of_vector + (register * count) as u32;
        let disabled = (0..samples.count()).filter(|sample| plan.state.disabled_samples >> sample & 1 != 0);
        let enabled = disabled.fold(u32::MAX, |bits, sample| bits & !(0xf << (4 * sample)));
        let quad = QuadInVector { first: first_of_vector, count: plan.layout.fragment_lanes / 4, own: register };
        let items = Self {
            job,
            first,
            in_vector: Some(quad).filter(|quad| count == 1 && quad.count > 1),
            granularity,
            samples,
            enabled,
            sample,
            single: None,
            shape: Shape::Scattered,
            line: None,
        };
        Self { line: LineCoverage::of(items, plan.state), ..items }
    }

    pub fn code(self) -> Ir<'c> {
        self.job.code
    }

    /// The items of a later register of the vector, whose position is a `U32`.
    pub fn at_register(self, register: Val<'c>) -> Self {
        Self { first: self.first + register * self.count() as u32, in_vector: None, ..self }
    }

    pub fn lanes(self) -> usize {
        self.job.code.machine.register_lanes()
    }

    /// The position of the first lane among those of the job.
    pub fn first_lane(self) -> Val<'c> {
        self.first * self.granularity.lanes() as u32
    }

    /// How many there are.
    pub fn count(self) -> usize {
        self.lanes() / self.granularity.lanes()
    }

    /// A constant that depends on the lane's position in its quad.
    pub fn by_pixel(self, values: [u32; 4]) -> Val<'c> {
        self.job.code.vector((0..self.lanes()).map(|lane| values[lane % 4]))
    }

    /// Each lane's entry in one of the job's lists of words.
    fn entries(self, list: Ptr<'c>) -> Val<'c> {
        let first = list.index(self.first, WORD);
        if self.granularity == Granularity::Pixel {
            return first.load(Scalar::U32, self.lanes());
        }
        let lanes = self.lanes();
        if self.count() > 2 {
            return first.load(Scalar::U32, self.count()).shuffle((0..lanes).map(|lane| lane / 4));
        }
        // For two quads, broadcasts from memory and a blend are cheaper than a shuffle across the register.
        let quads = (0..self.count()).map(|quad| (quad, first.at(quad * WORD).load(Scalar::U32, 1).splat(lanes)));
        let blend = |(_, all): (usize, Val<'c>), (quad, own)| {
            (quad, all.shuffle_with(own, (0..lanes).map(|lane| lane + lanes * usize::from(lane / 4 == quad))))
        };
        quads.reduce(blend).expect("a register has a quad").1
    }

    /// The coverage word of each lane's quad, with only the samples that are enabled and being shaded.
    pub fn coverage(self) -> Val<'c> {
        let coverage = match self.shape {
            Shape::CoveredBlock => self.by_pixel([WHOLE_QUAD; 4]),
            _ => self.entries(field!(self.job, FragmentJob.coverage)),
        };
        let coverage = self.line.map_or(coverage, |line| coverage & line.samples);
        let coverage = if self.enabled == u32::MAX { coverage } else { coverage & self.enabled };
        self.sample.map_or(coverage, |sample| coverage & (sample.number(0xf) << (sample * 4u32)))
    }

    /// A bit for each of those samples that each lane's pixel covers.
    pub fn sample_mask(self) -> Val<'c> {
        let own = self.coverage() >> self.by_pixel([0, 1, 2, 3]);
        let bits = (0..self.samples.count() as u32).map(|sample| (own >> (3 * sample)) & (1u32 << sample));
        bits.reduce(|a, b| a | b).expect("a pixel has a sample")
    }

    /// Where a sample is within its pixel, in sub-pixel steps.
    pub fn sample_position(self, sample: Val<'c>) -> [Val<'c>; 2] {
        let positions = self.samples.positions();
        [0, 1].map(|axis| sample.code.vector(positions.iter().map(|position| position[axis])).extract(sample))
    }

    /// Where each item is in the plane at `plane`.
    pub fn addresses(self, plane: Ptr<'c>) -> Vec<Ptr<'c>> {
        let coords = field!(self.job, FragmentJob.coords).index(self.first, size_of::<TileCoord>());
        let word = |item| coords.at(item * size_of::<TileCoord>() + offset_of!(TileCoord, word)).load(Scalar::U16, 1);
        (0..if self.shape == Shape::Scattered { self.count() } else { 1 })
            .map(|item| plane.index(word(item), WORD))
            .collect()
    }

    pub fn with_shape(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    /// Whether a vector's quads, in a tile with one sample, have all four of their pixels.
    pub fn are_covered(vector: &[Self]) -> Val<'c> {
        let first = vector[0];
        let words = field!(first.job, FragmentJob.coverage).index(first.first, WORD);
        !words.load(Scalar::U32, vector.len() * first.count()).not_equals(WHOLE_QUAD).any()
    }

    /// Whether a vector's quads are all of one primitive, and those of each register follow each other in a plane.
    pub fn are_blocks_of_one_primitive(vector: &[Self], primitives: Primitives) -> Val<'c> {
        let (first, quads) = (vector[0], vector[0].count());
        let coords = field!(first.job, FragmentJob.coords).index(first.first, size_of::<TileCoord>());
        let words = coords.load(Scalar::U32, vector.len() * quads);
        let steps = (words - words.shuffle((0..words.lanes()).map(|quad| quad / quads * quads))) & u32::from(u16::MAX);
        let expected = coords.code.vector((0..words.lanes()).map(|quad| (4 * (quad % quads)) as u32));
        let has_gaps = steps.not_equals(expected).any();
        !if primitives == Primitives::One { has_gaps } else { has_gaps | Self::has_several_primitives(vector) }
    }

    /// The x or y of each lane's item in its tile.
    fn tile_coord(self, axis: usize) -> Val<'c> {
        along(self.entries(field!(self.job, FragmentJob.coords)), axis)
    }

    /// The x or y of each lane's pixel in its item.
    fn within_item(self, axis: usize) -> Val<'c> {
        let quad = [[0, 1, 0, 1], [0, 0, 1, 1]][axis];
        self.by_pixel(if self.granularity == Granularity::Quad { quad } else { [0; 4] }).bitcast(Scalar::I32)
    }

    /// The x or y of each lane's pixel in the image.
    pub fn pixel(self, axis: usize) -> Val<'c> {
        self.tile_coord(axis) + (field!(self.job, FragmentJob.origin)[axis] + self.within_item(axis))
    }

    /// The address of the first one's primitive, as a `U64`.
    pub fn first_primitive(self) -> Val<'c> {
        self.primitive_list().load(Scalar::U64, 1)
    }

    /// The same items, known to have the primitive of the first of `others`.
    pub fn with_primitive_of(self, others: Self) -> Self {
        Self { single: Some(others.primitive_list().load_pointer()), ..self }
    }

    fn primitive_list(self) -> Ptr<'c> {
        field!(self.job, FragmentJob.primitives).index(self.first, size_of::<PrimitiveAddress>())
    }

    /// Whether the items of a vector differ in their primitives.
    fn has_several_primitives(vector: &[Self]) -> Val<'c> {
        let (list, count) = (vector[0].primitive_list(), vector.len() * vector[0].count());
        let together = (1 << count.trailing_zeros()).min(vector[0].lanes() / 2);
        let first = vector[0].first_primitive().splat(together).bitcast(Scalar::U32);
        let differs = |item| list.at(item * size_of::<u64>()).load(Scalar::U32, first.lanes()) ^ first;
        (0..count)
            .step_by(together)
            .map(differs)
            .reduce(|a, b| a | b)
            .expect("a vector has an item")
            .not_equals(0u32)
            .any()
    }

    /// Whether each lane may have a primitive of its own.
    pub fn is_by_lane(self) -> bool {
        self.granularity == Granularity::Pixel && self.single.is_none()
    }

    /// The four words at an address that follows from each item's primitive. By lane that is a register for each
    /// word. Otherwise it is one register with each quad's words side by side, so arithmetic on it is done only once.
    fn rows(self, address: impl Fn(Ptr<'c>) -> Ptr<'c>) -> Vec<Val<'c>> {
        if let Some(single) = self.single {
            return vec![address(single).load(Scalar::F32, 4).shuffle((0..self.lanes()).map(|lane| lane % 4))];
        }
        let addresses: Vec<_> = self.primitives().map(address).collect();
        match self.is_by_lane() {
            true => load_rows(&addresses).to_vec(),
            false => vec![Val::concatenate(
                &addresses.iter().map(|address| address.load(Scalar::F32, 4)).collect::<Vec<_>>(),
            )],
        }
    }

    /// The same for that many rows in turn.
    pub fn consecutive_rows(self, count: usize, address: impl Fn(Ptr<'c>) -> Ptr<'c>) -> Vec<Vec<Val<'c>>> {
        let at_row = |row: usize| {
            let address = &address;
            move |primitive| address(primitive).at(row * size_of::<Row>())
        };
        let pair =
            |pair: usize| load_row_pairs(&self.primitives().map(at_row(2 * pair)).collect::<Vec<_>>()).map(Vec::from);
        let pairs = if self.is_by_lane() && self.lanes() > 4 { count / 2 } else { 0 };
        (0..pairs).flat_map(pair).chain((2 * pairs..count).map(|row| self.rows(at_row(row)))).collect()
    }

    fn primitives(self) -> impl Iterator<Item = Ptr<'c>> {
        (0..self.count()).map(move |item| self.primitive_list().at(item * size_of::<PrimitiveAddress>()).load_pointer())
    }

    /// What [`rows`](Self::rows) gives, as a register for each word.
    pub fn spread(self, rows: &[Val<'c>]) -> [Val<'c>; 4] {
        [0, 1, 2, 3].map(|word| if self.is_by_lane() { rows[word] } else { rows[0].shuffle_quads([word; 4]) })
    }

    /// The word at a byte offset in each lane's primitive.
    pub fn word(self, offset: usize, ty: Scalar) -> Val<'c> {
        let within = offset % size_of::<Row>();
        self.spread(&self.rows(|primitive| primitive.at(offset - within)))[within / WORD].bitcast(ty)
    }

    fn corner_offset(corner: usize) -> usize {
        offset_of!(Primitive, corners) + corner * size_of::<ScreenVertex>()
    }

    /// The x and the y of the first corner, in sub-pixel steps.
    fn first_corner(self) -> [Val<'c>; 2] {
        [offset_of!(ScreenVertex, x), offset_of!(ScreenVertex, y)]
            .map(|field| self.word(Self::corner_offset(0) + field, Scalar::I32))
    }

    /// From a corner to a point within each lane's pixel, in sub-pixel steps. Both are exact.
    pub fn offset_from(self, corner: [Val<'c>; 2], within: [Val<'c>; 2]) -> [Val<'c>; 2] {
        let origin = field!(self.job, FragmentJob.origin);
        [0, 1].map(|axis| {
            let first_pixel = (origin[axis] + self.within_item(axis)) << SUBPIXEL_BITS as i32;
            let to_tile = first_pixel + within[axis] - corner[axis];
            let Some(quad) = self.in_vector.filter(|_| self.single.is_some()) else {
                return ((self.tile_coord(axis) << SUBPIXEL_BITS as i32) + to_tile).convert(Scalar::F32);
            };
            // All registers share both conversions.
            let coords = field!(self.job, FragmentJob.coords).index(quad.first, WORD).load(Scalar::U32, quad.count);
            let steps = (along(coords, axis) << SUBPIXEL_BITS as i32).convert(Scalar::F32);
            steps.shuffle([quad.own; 4]) + to_tile.convert(Scalar::F32)
        })
    }

    /// The primitive's depth at a point within each lane's pixel, just as the rasterizer finds it. It is not clamped.
    pub fn depth(self, within: [Val<'c>; 2]) -> Val<'c> {
        let [x, y] = self.offset_from(self.first_corner(), within);
        let slope = [0, WORD].map(|axis| self.word(offset_of!(Primitive, slope) + axis, Scalar::F32));
        self.word(offset_of!(Primitive, depth), Scalar::F32) + (slope[0] * x + slope[1] * y)
    }

    pub fn front_facing(self) -> Val<'c> {
        (self.word(offset_of!(Primitive, info), Scalar::U32) & Primitive::BACK_FACING).equals(0u32)
    }

    /// Where the varyings of a corner are.
    pub fn varyings(primitive: Ptr<'c>, corner: usize) -> Ptr<'c> {
        let offset = primitive.at(Self::corner_offset(corner) + offset_of!(ScreenVertex, varyings));
        primitive.index(offset.load(Scalar::I32, 1), 1)
    }

    /// The word at a byte offset in the [`Line`] of each lane's primitive.
    pub fn line_word(self, offset: usize) -> Val<'c> {
        let row = self.job.code.literal((offset / size_of::<Row>()) as i32 - Line::ROWS as i32);
        let rows = self.rows(|primitive| Self::varyings(primitive, 0).index(row, size_of::<Row>()));
        self.spread(&rows)[offset % size_of::<Row>() / WORD]
    }
}
