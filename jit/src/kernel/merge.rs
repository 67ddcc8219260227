//! The output merger: tests shaded quads against the tile, and writes or blends them into it.
//!
//! Registers are merged one after another, so a later one sees what an earlier one left. Blocks of one primitive cannot
//! overlap, so they are merged together, each with one load and one store.

use super::fragment::Shaded;
use super::items::{Items, Primitives, Shape};
use super::{PipelinePlan, Schedule, WORD, blend, depth_stencil, pixel};
use crate::abi::{Bindings, FragmentJob, PLANE_WORDS, Worker};
use crate::emit::Host;
use crate::format::Numeric;
use crate::llvm::{Block, Lanes, Ptr, Val, field};
use crate::state::{Blend, ColorTarget, LogicOp, Samples};
use qlpipe_mir::{FormatId, Scalar, UnaryOp};
use std::mem::offset_of;
use std::ops::Range;

pub(super) struct Merger<'a, 'c> {
    pub plan: &'a PipelinePlan<'a>,
    pub bindings: Ptr<'c>,
    pub worker: Ptr<'c>,
    pub job: Ptr<'c>,
    /// Where the kernel goes if the host stops it.
    pub stop: Block<'c>,
}

/// One register's colour for one target.
enum Prepared<'c> {
    /// The shader has no output for the target.
    Unwritten,
    /// Needs no blending, and is encoded already.
    Words(Vec<Val<'c>>),
    Blended(Box<blend::Source<'c>>),
}

/// The quads of one register in one plane: an address for each, or one for a whole block.
struct Quads<'c>(Vec<Ptr<'c>>);

impl<'c> Quads<'c> {
    /// Each address, with the lanes that lie there.
    fn parts(&self) -> impl Iterator<Item = (Ptr<'c>, Range<usize>)> {
        let lanes = self.0[0].code.machine.register_lanes() / self.0.len();
        self.0.iter().enumerate().map(move |(part, &address)| (address, part * lanes..(part + 1) * lanes))
    }

    fn load(&self) -> Val<'c> {
        Val::concatenate(
            &self.parts().map(|(address, lanes)| address.load(Scalar::U32, lanes.len())).collect::<Vec<_>>(),
        )
    }

    /// Changes the lanes in `mask`, an address at a time, so that two quads may be at one coordinate.
    fn store_where(&self, mask: Val<'c>, words: Val<'c>) {
        let words = words.splat(mask.lanes());
        for (address, lanes) in self.parts() {
            let stored = address.load(Scalar::U32, lanes.len());
            address.store_merged(mask.shuffle(lanes.clone()).select(words.shuffle(lanes), stored));
        }
    }
}

impl<'c> Merger<'_, 'c> {
    pub fn merge(&self, items: &[Items<'c>], primitives: Primitives, shaded: &[Shaded<'c>]) {
        let (code, state) = (self.job.code, self.plan.state);
        // What does not depend on the tile is done once for all samples, and for all registers together.
        let prepared = code.interleaved(shaded.len(), |register| {
            (0..state.targets.len()).map(|index| self.prepare(index, &shaded[register])).collect::<Vec<_>>()
        });
        let merge_all = |shape| {
            self.for_each_sample(items, |sample| {
                let merge = |register: usize| {
                    let items = items[register].with_shape(shape);
                    self.merge_register(items, &shaded[register], &prepared[register], sample)
                };
                let passed = if shape != Shape::Scattered {
                    code.interleaved(items.len(), merge)
                } else {
                    (0..items.len()).map(merge).collect()
                };
                self.count(&passed, sample);
            })
        };
        let is_checked = self.plan.blend_checks.iter().any(Option::is_some);
        if !self.plan.has_fast_paths() || is_checked || primitives == Primitives::Several {
            return merge_all(Shape::Scattered);
        }
        let are_blocks = || Items::are_blocks_of_one_primitive(items, primitives);
        let (holds, shape) = match items[0].count() {
            2.. => (are_blocks(), Shape::Block),
            // A register of one quad is always a block. What can be saved is its mask, which takes SSE2 six instructions.
            _ if state.samples == Samples::One && items.len() > 1 => {
                (are_blocks() & Items::are_covered(items), Shape::CoveredBlock)
            }
            _ => return merge_all(Shape::Scattered),
        };
        code.if_else(holds, |holds| merge_all(if holds { shape } else { Shape::Scattered }));
    }

    /// Adds the lanes of each register that passed to the count of a sample.
    fn count(&self, passed: &[Val<'c>], sample: Val<'c>) {
        if self.plan.layout.kernel_counts_samples {
            let counter = self.worker.at(offset_of!(Worker, samples_passed)).index(sample, size_of::<u64>());
            let passed: Lanes<'c> = passed.iter().copied().collect();
            counter.store(counter.load(Scalar::U64, 1) + passed.bits().unary(UnaryOp::CountOnes));
        }
    }

    /// Runs the depth and stencil tests of a shader that asks for them first, unless the rasterizer has. Gives each
    /// register a bit for each sample that passed.
    pub fn test_early(&self, items: &[Items<'c>]) -> Option<Vec<Val<'c>>> {
        if !self.kernel_tests() || !self.has_early_tests() {
            return None;
        }
        let code = self.job.code;
        let passed: Vec<_> =
            items.iter().map(|_| code.var(code.zero(Scalar::U32, code.machine.register_lanes()))).collect();
        self.for_each_sample(items, |sample| {
            let bit = sample.number(1) << sample;
            for (&items, passed) in items.iter().zip(&passed) {
                let mask = self.test_sample(items, sample, covered(items, sample), None);
                passed.set(mask.select(passed.get() | bit, passed.get()));
            }
        });
        Some(passed.iter().map(|passed| passed.get()).collect())
    }

    fn kernel_tests(&self) -> bool {
        matches!(self.plan.layout.schedule, Schedule::LateTests { .. })
    }

    fn has_early_tests(&self) -> bool {
        self.plan.shader.fragment.as_ref().is_some_and(|stage| stage.has_early_tests)
    }

    /// Visits every sample, or the one that is being shaded.
    fn for_each_sample(&self, items: &[Items<'c>], visit: impl FnOnce(Val<'c>)) {
        let code = self.job.code;
        match (items[0].sample, self.plan.state.samples) {
            (Some(sample), _) => visit(sample),
            (None, Samples::One) => visit(code.literal(0u32)),
            (None, samples) => code.counted_loop("sample", code.literal(samples.count() as u32), 1, visit),
        }
    }

    fn quads(&self, items: Items<'c>, sample: Val<'c>, plane: Ptr<'c>) -> Quads<'c> {
        Quads(items.addresses(plane.index(sample * field!(self.job, FragmentJob.sample_stride), WORD)))
    }

    /// Tests one sample of the lanes in `mask`, at the shader's depth if it gave one.
    fn test_sample(&self, items: Items<'c>, sample: Val<'c>, mask: Val<'c>, depth: Option<Val<'c>>) -> Val<'c> {
        let [least, greatest] = field!(self.bindings, Bindings.depth_range);
        let depth = depth.unwrap_or_else(|| items.depth(items.sample_position(sample))).max(least).min(greatest);
        let planes = [field!(self.job, FragmentJob.depth), field!(self.job, FragmentJob.stencil)];
        self.test(mask, depth, items.front_facing(), planes.map(|plane| self.quads(items, sample, plane)))
    }

    /// The colour for the target with this index.
    fn prepare(&self, index: usize, shaded: &Shaded<'c>) -> Prepared<'c> {
        let (state, outputs) = (self.plan.state, &self.plan.outputs);
        let (target, output) = (&state.targets[index], outputs.targets.get(index).copied().flatten());
        let Some(color) = shaded.color(output) else { return Prepared::Unwritten };
        if target.blend == Blend::REPLACE || state.logic_op.is_some() || target.format.scalar() != Scalar::F32 {
            return Prepared::Words(pixel::encode(target.format, color));
        }
        let second = shaded.color(outputs.second_source).filter(|_| target.blend.has_second_source());
        let colors = [color, second.unwrap_or(color), field!(self.bindings, Bindings.blend_constant)];
        let in_range = colors.map(|color| pixel::clamp(target.format, color, 1.0));
        let source = blend::Source::new(target.blend, in_range, target.format);
        match target.blend.reads_destination() || self.plan.blend_checks[index].is_some() {
            true => Prepared::Blended(Box::new(source)),
            false => Prepared::Words(blend_and_encode(target, &source, [self.job.code.literal(0.0f32); 4])),
        }
    }

    /// Stores each pixel's words side by side at `list`. Every target is opaque.
    pub fn list_colors(&self, list: Ptr<'c>, shaded: &[Shaded<'c>]) {
        let lanes = list.code.machine.register_lanes();
        for (register, shaded) in shaded.iter().enumerate() {
            let words = (0..self.plan.state.targets.len()).flat_map(|index| match self.prepare(index, shaded) {
                Prepared::Words(words) => words,
                _ => unreachable!("an opaque target is written, and does not read the tile"),
            });
            for (plane, word) in words.enumerate() {
                list.at((plane * PLANE_WORDS + register * lanes) * WORD).store(word.splat(lanes));
            }
        }
    }

    /// Returns the lanes that passed.
    fn merge_register(
        &self,
        items: Items<'c>,
        shaded: &Shaded<'c>,
        prepared: &[Prepared<'c>],
        sample: Val<'c>,
    ) -> Val<'c> {
        let (quads, covered) = (|plane| self.quads(items, sample, plane), covered(items, sample));
        let mut mask = shaded.kept.map_or(covered, |kept| covered & kept);
        if let Some(sample_mask) = shaded.sample_mask {
            mask = mask & ((sample_mask >> sample) & 1u32).not_equals(0u32);
        }
        if self.kernel_tests() && !self.has_early_tests() {
            mask = self.test_sample(items, sample, mask, shaded.depth);
        }
        let mut planes = (0..).map(|plane| quads(field!(self.job, FragmentJob.colors).at(plane * PLANE_WORDS * WORD)));
        for ((target, prepared), &check) in self.plan.state.targets.iter().zip(prepared).zip(&self.plan.blend_checks) {
            let planes: Vec<_> = planes.by_ref().take(target.format.words()).collect();
            if let (Prepared::Blended(source), Some(check)) = (prepared, check) {
                self.check_blend(check, items, mask, target, source, &planes);
            }
            let logic_op = self.plan.state.logic_op_of(target);
            match prepared {
                Prepared::Words(words) if target.is_opaque() && logic_op.is_none() => {
                    planes.iter().zip(words).for_each(|(plane, &word)| plane.store_where(mask, word))
                }
                _ => combine(target, logic_op, prepared, mask, &planes),
            }
        }
        mask
    }

    /// Prints the result of blending where it has a NaN that was in neither the shader's colour nor the target.
    fn check_blend(
        &self,
        check: FormatId,
        items: Items<'c>,
        mask: Val<'c>,
        target: &ColorTarget,
        source: &blend::Source<'c>,
        planes: &[Quads<'c>],
    ) {
        let stored = pixel::decode_units(target.format, &planes.iter().map(Quads::load).collect::<Vec<_>>());
        let (color, is_number) = (source.blend(stored), |value: Val<'c>| value.equals(value));
        let written = (0..target.format.channels()).filter(|&channel| target.writes.has(channel));
        let is_new_nan = written.map(|channel| is_number(stored[channel]) & !is_number(color[channel]));
        let Some(has_new_nan) = is_new_nan.reduce(|a, b| a | b) else { return };
        let failed = source.outputs().fold(mask & has_new_nan, |failed, channel| failed & is_number(channel));
        Host { worker: self.worker, first: items.first_lane(), stop: self.stop }.print(check, failed, &color);
    }

    /// A depth from 0 to 1 as its plane holds it. Whether that is a float or not, depths order as these integers do.
    fn as_stored(&self, depth: Val<'c>) -> Val<'c> {
        let scale = field!(self.job, FragmentJob.depth_scale);
        let steps = (depth * scale).unary(UnaryOp::RoundEven).convert(Scalar::I32);
        scale.equals(0.0f32).select(depth.bitcast(Scalar::I32), steps)
    }

    /// Runs the depth and stencil tests, updates both planes, and returns the lanes that passed.
    fn test(
        &self,
        mask: Val<'c>,
        depth: Val<'c>,
        front_facing: Val<'c>,
        [depths, stencils]: [Quads<'c>; 2],
    ) -> Val<'c> {
        let state = self.plan.state;
        let depth = self.as_stored(depth);
        let stored_depth = state.depth.map(|test| (test, depths.load().bitcast(Scalar::I32)));
        let is_nearer = stored_depth.map_or(mask, |(test, stored)| depth_stencil::passes(test.compare, depth, stored));
        let mut passed = mask & is_nearer;
        if let Some(stencil) = state.stencil {
            let (stored, [front, back]) = (stencils.load(), field!(self.bindings, Bindings.stencil));
            let values = [0, 1, 2].map(|value| front_facing.select(front[value], back[value]));
            let (passes, updated) = depth_stencil::stencil(stencil, values, stored, front_facing, is_nearer);
            stencils.store_where(mask, updated);
            passed = passed & passes;
        }
        if state.depth.is_some_and(|test| test.write) {
            depths.store_where(passed, depth.bitcast(Scalar::U32));
        }
        passed
    }
}

/// The lanes whose primitive covers a sample.
fn covered<'c>(items: Items<'c>, sample: Val<'c>) -> Val<'c> {
    let bit = items.by_pixel([1, 2, 4, 8]);
    ((items.coverage() >> (sample * 4u32)) & bit).equals(bit)
}

fn blend_and_encode<'c>(target: &ColorTarget, source: &blend::Source<'c>, stored: [Val<'c>; 4]) -> Vec<Val<'c>> {
    let (format, color) = (target.format, source.blend(stored));
    // A mix of two values from 0 to 1 stays so, but for an error that rounding to the format drops.
    let is_in_range = target.blend == Blend::ALPHA && format.numeric() != Numeric::Snorm;
    pixel::encode_units(format, if is_in_range { color } else { pixel::clamp(format, color, pixel::unit(format)) })
}

/// Blends a colour into a target, and keeps the channels that are not to be written.
fn combine<'c>(
    target: &ColorTarget,
    logic_op: Option<LogicOp>,
    prepared: &Prepared<'c>,
    mask: Val<'c>,
    planes: &[Quads<'c>],
) {
    let (format, stored) = (target.format, planes.iter().map(Quads::load).collect::<Vec<_>>());
    let words = match prepared {
        Prepared::Unwritten => return,
        Prepared::Words(words) if let Some(op) = logic_op => {
            words.iter().zip(&stored).map(|(&source, &stored)| blend::logic(op, source, stored)).collect()
        }
        Prepared::Words(words) => words.clone(),
        Prepared::Blended(source) => blend_and_encode(target, source, pixel::decode_units(format, &stored)),
    };
    for (word, new) in pixel::mask_writes(format, target.writes, &words, &stored).into_iter().enumerate() {
        planes[word].store_where(mask, new);
    }
}
