//! Works out a fragment's inputs from its primitive. Each lane or quad may have a different one, but a vector within
//! one primitive takes a shorter way to the same bits.

use super::line::LineCoverage;
use super::{Granularity, PipelinePlan, Schedule, WORD};
use crate::abi::{
    Bindings, FragmentJob, Line, Primitive, PrimitiveAddress, Row, SUBPIXEL_BITS, ScreenVertex, TileCoord,
};
use crate::llvm::{Lanes, LanesVar, Ptr, Val, field, load_rows};
use crate::state::Samples;
use qlpipe_mir::{FragmentInput, Interpolation, Sampling, Scalar};
use rustc_hash::FxHashMap;
use std::mem::offset_of;

/// The pixel centre, in sub-pixel steps.
const CENTRE: i32 = 1 << (SUBPIXEL_BITS - 1);

/// The value of each of the inputs, for the items of a vector.
pub(super) fn inputs<'c>(
    plan: &PipelinePlan<'_>,
    items: &[Items<'c>],
    inputs: &[(usize, FragmentInput)],
) -> Vec<Lanes<'c>> {
    let (code, first, registers) = (items[0].job.code, items[0], items.len());
    let together = |single: Option<SinglePrimitive<'c>>| -> Vec<Lanes<'c>> {
        let values = code.interleaved(registers, |register| Items { single, ..items[register] }.inputs(plan, inputs));
        (0..inputs.len()).map(|input| values.iter().map(|register| register[input]).collect()).collect()
    };
    let needs_primitive =
        inputs.iter().any(|(_, input)| !matches!(input, FragmentInput::Position(0 | 1) | FragmentInput::TargetHeight));
    if !needs_primitive || registers * first.count() == 1 || (code.is_hasty && !first.is_by_lane()) {
        return together(None);
    }

    let variable = |ty| match first.is_by_lane() {
        true => LanesVar::in_memory(code, ty, registers),
        false => LanesVar::zeroed(code, ty, Some(registers)),
    };
    let vars: Vec<_> = inputs.iter().map(|&(_, input)| variable(scalar_of(plan, input))).collect();
    let set = |values: Vec<Lanes<'c>>| vars.iter().zip(&values).for_each(|(var, value)| var.set(value));
    let single = |is_affine| Some(SinglePrimitive { primitive: first.primitive_list().load_pointer(), is_affine });
    let differing = items.iter().map(|items| items.other_primitives(first.primitive_list())).reduce(|a, b| a | b);
    code.if_else(differing.expect("a vector has a register").any(), |differs| match differs {
        // Sprites and interfaces are blended, and mostly face the viewer.
        false if plan.layout.schedule == Schedule::EarlyTests => {
            let faces_viewer = Items { single: single(false), ..first }.has_equal_ws().any();
            code.if_else(faces_viewer, |is_affine| set(together(single(is_affine))));
        }
        false => set(together(single(false))),
        // One register's loads are enough to keep the processor busy, and more at once would only spill.
        true if first.is_by_lane() => code.counted_loop("register", code.literal(registers as u32), 1, |register| {
            let own = Items { first: first.first + register * first.count() as u32, ..first };
            vars.iter().zip(own.inputs(plan, inputs)).for_each(|(var, value)| var.at(register).set(value));
        }),
        true => set(together(None)),
    });
    vars.iter().map(LanesVar::get).collect()
}

fn scalar_of(plan: &PipelinePlan<'_>, input: FragmentInput) -> Scalar {
    match input {
        FragmentInput::Position(_) | FragmentInput::PointCoord(_) | FragmentInput::TargetHeight => Scalar::F32,
        FragmentInput::FrontFacing => Scalar::Bool,
        FragmentInput::PrimitiveIndex | FragmentInput::SampleIndex | FragmentInput::SampleMask => Scalar::U32,
        FragmentInput::Varying(id) => plan.shader.varyings[id].scalar,
    }
}

/// The items of a job that fill one register. What is not used costs nothing, and LLVM shares what is asked twice.
#[derive(Clone, Copy)]
pub(super) struct Items<'c> {
    bindings: Ptr<'c>,
    job: Ptr<'c>,
    /// The position of the first one in the job.
    first: Val<'c>,
    granularity: Granularity,
    samples: Samples,
    /// The bits of a coverage word that the pipeline's sample mask leaves.
    enabled: u32,
    /// The sample that is being shaded, if the shader runs for each.
    pub sample: Option<Val<'c>>,
    single: Option<SinglePrimitive<'c>>,
    /// Present if they are parts of stippled or smooth lines.
    pub line: Option<LineCoverage<'c>>,
}

/// The primitive of all the items, where that is known to be one.
#[derive(Clone, Copy)]
struct SinglePrimitive<'c> {
    primitive: Ptr<'c>,
    /// Whether its corners are known to have the same w.
    is_affine: bool,
}

/// Twice the area of a triangle, and of the two parts of it that weigh its second and third corners at some point.
#[derive(Clone, Copy)]
struct Areas<'c> {
    whole: Val<'c>,
    second: Val<'c>,
    third: Val<'c>,
}

impl<'c> Areas<'c> {
    /// The least of the three parts, which is negative if the point is outside the triangle.
    fn least(self) -> Val<'c> {
        (self.whole - self.second - self.third).min(self.second).min(self.third)
    }

    /// These where `condition` holds, and `otherwise` elsewhere.
    fn select(self, condition: Val<'c>, otherwise: Self) -> Self {
        let (second, third) =
            (condition.select(self.second, otherwise.second), condition.select(self.third, otherwise.third));
        Self { second, third, ..self }
    }

    /// The weights of the second and third corners in the image. Rounding can cancel a sliver's area.
    fn linear_weights(self) -> [Val<'c>; 2] {
        let scale = self.whole.not_equals(0.0f32).select(self.whole.number(1) / self.whole, 0.0f32);
        [self.second * scale, self.third * scale]
    }
}

impl<'c> Items<'c> {
    pub fn new(
        bindings: Ptr<'c>,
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
        let items = Self { bindings, job, first, granularity, samples, enabled, sample, single: None, line: None };
        Self { line: LineCoverage::of(items, plan.state), ..items }
    }

    fn lanes(self) -> usize {
        self.job.code.machine.register_lanes()
    }

    fn count(self) -> usize {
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
        let coverage = self.entries(field!(self.job, FragmentJob.coverage));
        let coverage = self.line.map_or(coverage, |line| coverage & line.samples);
        let coverage = if self.enabled == u32::MAX { coverage } else { coverage & self.enabled };
        self.sample.map_or(coverage, |sample| coverage & (sample.number(0xf) << (sample * 4u32)))
    }

    /// A bit for each of those samples that each lane's pixel covers.
    fn sample_mask(self) -> Val<'c> {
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
        (0..self.count()).map(|item| plane.index(word(item), WORD)).collect()
    }

    /// The x or y of each lane's item in its tile.
    fn tile_coord(self, axis: usize) -> Val<'c> {
        let byte = [offset_of!(TileCoord, x), offset_of!(TileCoord, y)][axis] as u32;
        ((self.entries(field!(self.job, FragmentJob.coords)) >> (8 * byte)) & 0xffu32).bitcast(Scalar::I32)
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

    fn primitive_list(self) -> Ptr<'c> {
        field!(self.job, FragmentJob.primitives).index(self.first, size_of::<PrimitiveAddress>())
    }

    /// A `Bool` that holds in some lane if an item's primitive is not the one listed at `first`.
    fn other_primitives(self, first: Ptr<'c>) -> Val<'c> {
        let (list, in_register) = (self.primitive_list(), self.count().min(self.lanes() / 2));
        let first = first.load(Scalar::U64, 1).splat(in_register).bitcast(Scalar::U32);
        let differs = |item| list.at(item * size_of::<u64>()).load(Scalar::U32, first.lanes()).not_equals(first);
        (0..self.count()).step_by(in_register).map(differs).reduce(|a, b| a | b).expect("a register has an item")
    }

    /// Whether each lane may have a primitive of its own.
    fn is_by_lane(self) -> bool {
        self.granularity == Granularity::Pixel && self.single.is_none()
    }

    /// The four words at an address that follows from each item's primitive. By lane that is a register for each
    /// word. Otherwise it is one register with each quad's words side by side, so arithmetic on it is done only once.
    fn rows(self, address: impl Fn(Ptr<'c>) -> Ptr<'c>) -> Vec<Val<'c>> {
        if let Some(single) = self.single {
            return vec![
                address(single.primitive).load(Scalar::F32, 4).shuffle((0..self.lanes()).map(|lane| lane % 4)),
            ];
        }
        let primitive = |item| self.primitive_list().at(item * size_of::<PrimitiveAddress>()).load_pointer();
        let addresses: Vec<_> = (0..self.count()).map(primitive).map(address).collect();
        match self.is_by_lane() {
            true => load_rows(&addresses).to_vec(),
            false => vec![Val::concatenate(
                &addresses.iter().map(|address| address.load(Scalar::F32, 4)).collect::<Vec<_>>(),
            )],
        }
    }

    /// What [`rows`](Self::rows) gives, as a register for each word.
    fn spread(self, rows: &[Val<'c>]) -> [Val<'c>; 4] {
        [0, 1, 2, 3].map(|word| if self.is_by_lane() { rows[word] } else { rows[0].shuffle_quads([word; 4]) })
    }

    /// The word at a byte offset in each lane's primitive.
    fn word(self, offset: usize, ty: Scalar) -> Val<'c> {
        let within = offset % size_of::<Row>();
        self.spread(&self.rows(|primitive| primitive.at(offset - within)))[within / WORD].bitcast(ty)
    }

    fn corner_offset(corner: usize) -> usize {
        offset_of!(Primitive, corners) + corner * size_of::<ScreenVertex>()
    }

    /// From a corner to a point within each lane's pixel, in sub-pixel steps. Both are exact.
    fn offset_from(self, corner: usize, within: [Val<'c>; 2]) -> [Val<'c>; 2] {
        let (origin, fields) =
            (field!(self.job, FragmentJob.origin), [offset_of!(ScreenVertex, x), offset_of!(ScreenVertex, y)]);
        [0, 1].map(|axis| {
            let corner = self.word(Self::corner_offset(corner) + fields[axis], Scalar::I32);
            let first_pixel = (origin[axis] + self.within_item(axis)) << SUBPIXEL_BITS as i32;
            ((self.tile_coord(axis) << SUBPIXEL_BITS as i32) + (first_pixel + within[axis] - corner))
                .convert(Scalar::F32)
        })
    }

    fn centre(self) -> [Val<'c>; 2] {
        [self.job.code.literal(CENTRE); 2]
    }

    /// The sample that is being shaded, or else the centre.
    fn shading_point(self) -> [Val<'c>; 2] {
        self.sample.map_or(self.centre(), |sample| self.sample_position(sample))
    }

    /// The primitive's depth at a point within each lane's pixel, just as the rasterizer finds it. It is not clamped.
    pub fn depth(self, within: [Val<'c>; 2]) -> Val<'c> {
        let [x, y] = self.offset_from(0, within);
        let slope = [0, WORD].map(|axis| self.word(offset_of!(Primitive, slope) + axis, Scalar::F32));
        self.word(offset_of!(Primitive, depth), Scalar::F32) + (slope[0] * x + slope[1] * y)
    }

    pub fn front_facing(self) -> Val<'c> {
        (self.word(offset_of!(Primitive, info), Scalar::U32) & Primitive::BACK_FACING).equals(0u32)
    }

    fn inverse_ws(self) -> [Val<'c>; 3] {
        [0, 1, 2]
            .map(|corner| self.word(Self::corner_offset(corner) + offset_of!(ScreenVertex, inverse_w), Scalar::F32))
    }

    fn has_equal_ws(self) -> Val<'c> {
        let [w0, w1, w2] = self.inverse_ws();
        w0.equals(w1) & w0.equals(w2)
    }

    /// The edge functions at the point where varyings with this sampling are interpolated.
    fn areas(self, sampling: Sampling) -> Areas<'c> {
        let corner = |corner: usize| self.rows(|primitive| primitive.at(Self::corner_offset(corner)));
        let edge = |to: usize| {
            let difference = |(to, from): (&Val<'c>, &Val<'c>)| {
                (to.bitcast(Scalar::I32) - from.bitcast(Scalar::I32)).convert(Scalar::F32)
            };
            self.spread(&corner(to).iter().zip(&corner(0)).map(difference).collect::<Vec<_>>())
        };
        let ([x1, y1, ..], [x2, y2, ..]) = (edge(1), edge(2));
        let at = |within| {
            let [x, y] = self.offset_from(0, within);
            Areas { whole: x1 * y2 - x2 * y1, second: x * y2 - x2 * y, third: x1 * y - x * y1 }
        };
        let centre = at(if sampling == Sampling::Sample { self.shading_point() } else { self.centre() });
        if sampling != Sampling::Centroid || self.samples == Samples::One {
            return centre;
        }
        // The edge functions are linear, so each sample's follow from the centre's by a step.
        let step = |position: &[i32; 2]| {
            let [x, y] = position.map(|at| (at - CENTRE) as f32);
            Areas { second: centre.second + (y2 * x - x2 * y), third: centre.third + (x1 * y - y1 * x), ..centre }
        };
        let deeper = |best: Areas<'c>, other: Areas<'c>| other.select(best.least().less(other.least()), best);
        let deepest = self.samples.positions().iter().map(step).reduce(deeper).expect("a pixel has a sample");
        deepest.select(centre.least().less(0.0f32), centre)
    }

    /// The perspective-correct weights of the second and third corners at a point, and 1/w there.
    fn barycentric(self, Areas { whole, second, third }: Areas<'c>) -> ([Val<'c>; 2], Val<'c>) {
        let [w0, w1, w2] = self.inverse_ws();
        let (weighed_second, weighed_third) = (second * w1, third * w2);
        // Without perspective the total is the same all over a primitive, so one division can serve the whole vector.
        let total = match self.single.is_some_and(|single| single.is_affine) {
            true => whole * w0,
            false => {
                self.has_equal_ws().select(whole * w0, (whole - second - third) * w0 + (weighed_second + weighed_third))
            }
        };
        // Rounding can cancel the total of a very long, thin triangle. Its first corner is then as good as any.
        let scale = total.not_equals(0.0f32).select(total.number(1) / total, 0.0f32);
        ([weighed_second * scale, weighed_third * scale], total / whole)
    }

    fn varyings(primitive: Ptr<'c>, corner: usize) -> Ptr<'c> {
        let offset = primitive.at(Self::corner_offset(corner) + offset_of!(ScreenVertex, varyings));
        primitive.index(offset.load(Scalar::I32, 1), 1)
    }

    /// The word at a byte offset in the [`Line`] of each lane's primitive.
    pub fn line_word(self, offset: usize) -> Val<'c> {
        let row = self.job.code.literal((offset / size_of::<Row>()) as i32 - Line::ROWS as i32);
        let rows = self.rows(|primitive| Self::varyings(primitive, 0).index(row, size_of::<Row>()));
        self.spread(&rows)[offset % size_of::<Row>() / WORD]
    }

    /// A row of varyings at the first corner, and its changes towards the other two.
    fn varying_row(self, row: usize) -> [[Val<'c>; 4]; 3] {
        let [first, second, third] =
            [0, 1, 2].map(|corner| self.rows(|primitive| Self::varyings(primitive, corner).at(row * size_of::<Row>())));
        let towards = |other: Vec<Val<'c>>| {
            other.into_iter().zip(&first).map(|(other, &first)| other - first).collect::<Vec<_>>()
        };
        [self.spread(&first), self.spread(&towards(second)), self.spread(&towards(third))]
    }

    /// The value of each of the inputs.
    fn inputs(self, plan: &PipelinePlan<'_>, inputs: &[(usize, FragmentInput)]) -> Vec<Val<'c>> {
        let code = self.job.code;
        let covers_image = plan.vertex.is_none();
        let mut known = FxHashMap::default();
        let mut weights = |interpolation, sampling| {
            *known.entry((interpolation, sampling)).or_insert_with(|| {
                let areas = self.areas(sampling);
                let (perspective, inverse_w) = self.barycentric(areas);
                (if interpolation == Interpolation::Linear { areas.linear_weights() } else { perspective }, inverse_w)
            })
        };
        let at_position = if self.sample.is_some() { Sampling::Sample } else { Sampling::Center };
        // The weights come first, so that their division overlaps the loads of the varyings.
        for varying in plan.varyings.iter().map(|&id| plan.shader.varyings[id]) {
            if varying.interpolation != Interpolation::Flat {
                weights(varying.interpolation, varying.sampling);
            }
        }
        let rows: Vec<_> = (0..plan.layout.varying_rows).map(|row| self.varying_row(row)).collect();
        let mut value = |input| match input {
            FragmentInput::Position(axis @ (0 | 1)) => {
                let within = self.shading_point()[usize::from(axis)].convert(Scalar::F32) / (1 << SUBPIXEL_BITS) as f32;
                self.pixel(usize::from(axis)).convert(Scalar::F32) + within
            }
            FragmentInput::Position(2) => {
                let [least, greatest] = field!(self.bindings, Bindings.input_depth_range);
                self.depth(self.shading_point()).max(least).min(greatest)
            }
            FragmentInput::Position(_) if covers_image => code.literal(1.0f32).splat(self.lanes()),
            FragmentInput::Position(_) => weights(Interpolation::Perspective, at_position).1,
            FragmentInput::SampleIndex => self.sample.unwrap_or(code.literal(0u32)).splat(self.lanes()),
            FragmentInput::TargetHeight => field!(self.bindings, Bindings.target_height).splat(self.lanes()),
            FragmentInput::SampleMask => self.sample_mask(),
            FragmentInput::FrontFacing => self.front_facing(),
            FragmentInput::PrimitiveIndex => self.word(offset_of!(Primitive, info), Scalar::U32) & Primitive::INDEX,
            FragmentInput::PointCoord(axis) => {
                let is_point =
                    (self.word(offset_of!(Primitive, info), Scalar::U32) & Primitive::RECTANGLE).not_equals(0u32);
                is_point.select(weights(Interpolation::Perspective, at_position).0[usize::from(axis)], 0.0f32)
            }
            FragmentInput::Varying(id) => {
                let word = plan.varyings.iter().position(|&own| own == id).expect("a varying that is read is stored");
                let [first, to_second, to_third] = rows[word / 4].map(|row| row[word % 4]);
                let varying = plan.shader.varyings[id];
                if varying.interpolation == Interpolation::Flat {
                    return first.bitcast(varying.scalar);
                }
                let ([u, v], _) = weights(varying.interpolation, varying.sampling);
                first + (u * to_second + v * to_third)
            }
        };
        inputs.iter().map(|&(_, input)| value(input)).collect()
    }
}
