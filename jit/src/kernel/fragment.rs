//! The fragment kernel: interpolates, shades, and hands the results on.

use super::interpolate::Interpolator;
use super::items::{Items, Primitives};
use super::merge::Merger;
use super::setup::SetupCache;
use super::{FRAGMENT, Granularity, Iteration, PipelinePlan, WORD, for_each_vector};
use crate::abi::FragmentJob;
use crate::emit::{Evaluator, Outcome, StragglerList};
use crate::llvm::{Ir, Lanes, Ptr, Val, field};
use qlpipe_mir::arena::Handle;
use qlpipe_mir::{FragmentOutput, OutputId, Scalar};

/// What the shader gave for the lanes of one register.
pub(super) struct Shaded<'c> {
    /// The four channels of each output. Those that it lacks are 0, or 1 for alpha.
    pub colors: Vec<[Val<'c>; 4]>,
    pub depth: Option<Val<'c>>,
    /// The lanes that did not discard, if any can.
    pub kept: Option<Val<'c>>,
    /// A bit for each sample that each lane may write, unless all may be.
    pub sample_mask: Option<Val<'c>>,
}

impl<'c> Shaded<'c> {
    pub fn color(&self, output: Option<OutputId>) -> Option<[Val<'c>; 4]> {
        self.colors.get(output?.index()).copied()
    }

    fn restrict_samples(&mut self, mask: Val<'c>) {
        self.sample_mask = Some(self.sample_mask.map_or(mask, |earlier| earlier & mask));
    }
}

pub(super) fn emit<'c>(code: Ir<'c>, plan: &PipelinePlan<'_>) {
    let [bindings, worker, job] = code.kernel(FRAGMENT, ["bindings", "worker", "job"], true);
    let layout = &plan.layout;
    let registers = layout.fragment_lanes / code.machine.register_lanes();
    let count = field!(job, FragmentJob.count);
    plan.fragment.iter().for_each(|fragment| fragment.stage.clear_memos(worker));
    let interpolator = Interpolator { plan, bindings, cache: SetupCache::new(code) };
    let mut evaluator = plan.fragment.as_ref().map(|it| Evaluator::new(&it.stage, plan.emit_context(bindings)));
    evaluator.iter_mut().for_each(Evaluator::run_per_call);
    for_each_vector(worker, count, layout.fragment_lanes / layout.granularity.lanes(), |iteration| {
        let items = |sample| -> Vec<_> {
            (0..registers).map(|register| Items::new(job, iteration.first, plan, register, sample)).collect()
        };
        let merger = Merger { plan, bindings, worker, job, stop: iteration.stop };
        let mut shade_and_merge = |items: &[Items<'c>], primitives, passed: Option<&[Val<'c>]>| {
            let outcome = shade(evaluator.as_mut(), interpolator, iteration, (items, primitives), job, passed);
            let mut shaded: Vec<_> =
                (0..registers).map(|register| collect_outputs(code, plan, outcome.as_ref(), items, register)).collect();
            shaded
                .iter_mut()
                .zip(passed.into_iter().flatten())
                .for_each(|(shaded, &mask)| shaded.restrict_samples(mask));
            match layout.granularity {
                Granularity::Quad => merger.merge(items, primitives, &shaded),
                Granularity::Pixel => {
                    merger.list_colors(field!(job, FragmentJob.colors).index(iteration.first, WORD), &shaded)
                }
            }
        };
        let mut run = |items: &[Items<'c>], primitives| {
            let Some(passed) = merger.test_early(items) else { return shade_and_merge(items, primitives, None) };
            // With no live lane, an endless loop would spend its budget and report nothing.
            let has_live_lane = passed.iter().map(|samples| samples.not_equals(0u32)).collect::<Lanes<'c>>().any();
            code.if_then(has_live_lane, "passed", || shade_and_merge(items, primitives, Some(&passed)));
        };
        if !plan.shades_samples {
            let items = &items(None);
            // A short stage gets a copy for vectors within one primitive, in which flat varyings are the same for all lanes.
            let has_copy = plan.has_fast_paths() && layout.prefers_blocks && !plan.varyings.is_empty();
            return match has_copy {
                true => Primitives::Unknown.branch(items, |primitives| run(items, primitives)),
                false => run(items, Primitives::Unknown),
            };
        }
        code.counted_loop("sample", code.literal(plan.state.samples.count() as u32), 1, |sample| {
            let items = items(Some(sample));
            let coverage = items.iter().map(|items| items.coverage()).reduce(|a, b| a | b);
            code.if_then(coverage.expect("a vector has a register").not_equals(0u32).any(), "covered", || {
                run(&items, Primitives::Unknown)
            });
        });
    });
}

fn shade<'c>(
    evaluator: Option<&mut Evaluator<'_, 'c>>,
    interpolator @ Interpolator { plan, .. }: Interpolator<'_, 'c>,
    iteration: &Iteration<'c>,
    (items, primitives): (&[Items<'c>], Primitives),
    job: Ptr<'c>,
    passed: Option<&[Val<'c>]>,
) -> Option<Outcome<'c>> {
    let (evaluator, fragment, granularity) = (evaluator?, plan.fragment.as_ref()?, plan.layout.granularity);
    let (positions, inputs): (Vec<_>, Vec<_>) = fragment.inputs.iter().copied().unzip();
    for (position, value) in positions.into_iter().zip(interpolator.inputs(items, primitives, &inputs)) {
        evaluator.set_input(position, value);
    }
    let covering =
        |bits: [u32; 4]| items.iter().map(|items| (items.coverage() & items.by_pixel(bits)).not_equals(0u32)).collect();
    let live: Lanes<'c> = match granularity {
        Granularity::Pixel => iteration.lanes_below(field!(job, FragmentJob.count), items.len()),
        Granularity::Quad => covering([0, 1, 2, 3].map(|pixel| 0x1111_1111 << pixel)),
    };
    let running = if fragment.stage.has_helpers { covering([u32::MAX; 4]) } else { live.clone() };
    // A pixel that failed its early tests runs as a helper, and so has no side effects.
    let live = passed.map_or(live, |passed| passed.iter().map(|samples| samples.not_equals(0u32)).collect());
    let stragglers = plan.layout.sheds_stragglers.then(|| {
        let vector = iteration.first / (plan.layout.fragment_lanes / granularity.lanes()) as u32;
        StragglerList {
            entry: field!(job, FragmentJob.stragglers).index(vector, size_of::<u64>()),
            limit: field!(job, FragmentJob.max_stragglers),
            by_quads: granularity == Granularity::Quad,
        }
    });
    Some(iteration.shade(evaluator, granularity.lanes() as u32, running, live, stragglers))
}

fn collect_outputs<'c>(
    code: Ir<'c>,
    plan: &PipelinePlan<'_>,
    outcome: Option<&Outcome<'c>>,
    items: &[Items<'c>],
    register: usize,
) -> Shaded<'c> {
    let mut shaded = Shaded { colors: Vec::new(), depth: None, kept: None, sample_mask: None };
    let (Some(fragment), Some(outcome)) = (&plan.fragment, outcome) else { return shaded };
    let defaults =
        |output: &qlpipe_mir::Output| [0, 0, 0, 1].map(|channel| code.zero(output.scalar, 1).number(channel));
    shaded.colors.extend(plan.shader.outputs.values().map(defaults));
    for (output, value) in fragment.outputs.iter().zip(&outcome.results) {
        match *output {
            FragmentOutput::Color(id, channel) => {
                shaded.colors[id.index()][usize::from(channel)] = value.part(register)
            }
            FragmentOutput::Depth => shaded.depth = Some(value.register(register)),
            FragmentOutput::SampleMask => shaded.restrict_samples(value.part(register)),
        }
    }
    if let Some((first, area)) = plan.outputs.first.zip(items[register].line.and_then(|line| line.area)) {
        let alpha = &mut shaded.colors[first.index()][3];
        *alpha = alpha.bitcast(Scalar::F32) * area;
    }
    if let Some(first) = shaded.color(plan.outputs.first).filter(|_| plan.state.alpha_to_coverage) {
        let samples = first[3].bitcast(Scalar::F32).saturate() * plan.state.samples.count() as f32 + 0.5f32;
        let count = samples.convert(Scalar::I32).bitcast(Scalar::U32);
        shaded.restrict_samples((count.number(1) << count) - 1u32);
    }
    if plan.state.alpha_to_one {
        shaded
            .colors
            .iter_mut()
            .map(|color| &mut color[3])
            .filter(|alpha| alpha.ty == Scalar::F32)
            .for_each(|alpha| *alpha = alpha.number(1));
    }
    shaded.kept = fragment.effects.discards.then(|| outcome.live.register(register));
    shaded
}
