//! Decides everything about a pipeline's kernels before any IR is made: what is live, how wide, and in what order.

use super::schedule::{FragmentFlow, Granularity, Schedule};
use super::{Tier, workgroup};
use crate::emit::{ArrayLayout, ConstantTable, Stage};
use crate::opt::{self, BuildOptions, Certainty, Effects, Graph, Node, Op, Rebuilder, Uniformity};
use crate::state::{OutputMap, PipelineState};
use crate::{Error, Imports, Machine};
use qlpipe_mir::{
    self as mir, ComputeInput, ComputeStage, FormatId, FragmentInput, FragmentOutput, FunctionId, Interpolation,
    StageKind, VaryingId, VertexInput, VertexOutput,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::Range;

/// The most operations that a stage may have once it is optimised. LLVM takes several seconds for this many.
const SIZE_LIMIT: usize = 50_000;

/// A fragment stage below this [size](Graph::size), such as one bilinear sample, takes about as long as merging does.
const SHORT_STAGE: usize = 150;

/// Which stages write to buffers, and so must run as often as the API says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each names a stage")]
pub struct SideEffects {
    pub vertex: bool,
    pub fragment: bool,
    pub compute: bool,
}

/// What the host must know to call a pipeline's kernels.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// When fragments are shaded.
    pub schedule: Schedule,
    /// What an item of a fragment job is.
    pub granularity: Granularity,
    /// Whether fragments need any code. If not, the rasterizer's depth test is all there is.
    pub has_fragment_kernel: bool,
    /// Whether the fragment kernel decides which samples pass, and so counts them in
    /// [`Worker::samples_passed`](crate::abi::Worker::samples_passed).
    pub kernel_counts_samples: bool,
    /// How many vertices are shaded together.
    pub vertex_lanes: usize,
    /// How many fragments are shaded together.
    pub fragment_lanes: usize,
    /// Whether the fragment kernel may give up on a few slow lanes, for the host to shade together later.
    pub sheds_stragglers: bool,
    /// Quads are merged this many at a time, so no such group of a job may cover one sample twice.
    pub merged_quads: usize,
    /// Whether the fragment stage is so short that a register of quads from one block is worth some idle lanes.
    pub prefers_blocks: bool,
    /// How many rows of varyings each vertex has.
    pub varying_rows: usize,
    /// The words of those rows that are interpolated with perspective. They come first.
    pub perspective_words: Range<usize>,
    /// Those that are interpolated linearly in the image. Flat varyings follow them.
    pub linear_words: Range<usize>,
    /// Those that hold clip distances. They come last.
    pub clip_distance_words: Range<usize>,
    /// How many slots the prologue fills.
    pub hoisted_slots: usize,
    /// How much scratch memory a kernel needs.
    pub scratch_bytes: usize,
    /// Which stages write to buffers.
    pub side_effects: SideEffects,
}

/// An optimised stage, with the meaning of the inputs and outputs that are still live.
pub(crate) struct LinkedStage<Input, Output> {
    pub stage: Stage,
    /// Each with its position among the function's parameters.
    pub inputs: Vec<(usize, Input)>,
    pub outputs: Vec<Output>,
    pub effects: Effects,
    /// Whether it has no loop, and is a [`SHORT_STAGE`].
    is_short: bool,
}

/// A pipeline, ready to be turned into IR.
pub(crate) struct PipelinePlan<'a> {
    pub shader: &'a mir::Shader,
    pub state: &'a PipelineState,
    pub imports: &'a Imports,
    pub vertex: Option<LinkedStage<VertexInput, VertexOutput>>,
    pub fragment: Option<LinkedStage<FragmentInput, FragmentOutput>>,
    pub compute: Option<LinkedStage<ComputeInput, ()>>,
    /// The varyings that fragments read, in the order of their words.
    pub varyings: Vec<VaryingId>,
    pub outputs: OutputMap,
    /// For each target, what to print where blending makes a NaN.
    pub blend_checks: Vec<Option<FormatId>>,
    /// Whether the fragment stage runs once for each sample.
    pub shades_samples: bool,
    pub layout: Layout,
}

impl<'a> PipelinePlan<'a> {
    pub fn new(
        shader: &'a mir::Shader,
        state: &'a PipelineState,
        imports: &'a Imports,
        machine: Machine,
        tier: Tier,
    ) -> Result<Self, Error> {
        let states = shader
            .resources
            .handles()
            .map(|id| state.textures.get(&id).map_or_else(Vec::new, |texture| texture.words_in(shader, id)))
            .collect();
        let (module, uniform_words) = (&shader.module, shader.uniform_defaults.len());
        let options = BuildOptions {
            module,
            resource_states: &states,
            uniform_words,
            has_quads: true,
            budget_divisor: 1,
            limits_size: !state.waives_size_limits,
        };
        let mut planner =
            Planner { options, machine, tier, kind: StageKind::Fragment, hoisted_slots: 0, max_registers: usize::MAX };

        let (outputs, has_second_source) =
            (state.outputs(shader), state.targets.iter().any(|target| target.blend.has_second_source()));
        let is_stored = |output: FragmentOutput| match output {
            FragmentOutput::Color(id, 3) if outputs.first == Some(id) && state.alpha_to_coverage => true,
            FragmentOutput::Color(id, _) => {
                outputs.targets.contains(&Some(id)) || (has_second_source && outputs.second_source == Some(id))
            }
            FragmentOutput::SampleMask => true,
            FragmentOutput::Depth => state.depth.is_some(),
        };
        let fragment = shader
            .fragment
            .as_ref()
            .map(|stage| planner.link(stage.function, &stage.inputs, &stage.outputs, |_| false, is_stored));
        let fragment = fragment.transpose()?;

        let interpolation = |id: VaryingId| shader.varyings[id].interpolation;
        let inputs = fragment.iter().flat_map(|fragment| &fragment.inputs);
        let mut varyings: Vec<_> = inputs
            .filter_map(|(_, input)| if let FragmentInput::Varying(id) = input { Some(*id) } else { None })
            .collect();
        varyings.sort_by_key(|&id| (interpolation(id), id));
        varyings.dedup();

        (planner.options.has_quads, planner.kind) = (false, StageKind::Vertex);
        let is_read = |output| !matches!(output, VertexOutput::Varying(id) if !varyings.contains(&id));
        let is_uniform = |input| input == VertexInput::InstanceIndex;
        let vertex = shader
            .vertex
            .as_ref()
            .map(|stage| planner.link(stage.function, &stage.inputs, &stage.outputs, is_uniform, is_read));
        let vertex = vertex.transpose()?;

        let compute = shader.compute.as_ref().map(|stage| planner.link_compute(stage)).transpose()?;
        let compute_scratch = shader.compute.iter().zip(&compute).map(|(declared, compute)| {
            workgroup::Scratch::new(declared, &compute.stage, machine.register_lanes()).bytes
        });

        let stages = [vertex.as_ref().map(|vertex| &vertex.stage), fragment.as_ref().map(|fragment| &fragment.stage)];
        let [vertex_lanes, fragment_lanes] =
            stages.map(|stage| stage.map_or(1, |stage| stage.registers) * machine.register_lanes());
        let blend_checks = state.blend_checks(shader);
        let flow = FragmentFlow::new(shader, state, fragment.as_ref(), blend_checks.iter().any(Option::is_some));
        let reads_tile = flow.schedule != Schedule::Deferred;
        let words_up_to = |last| varyings.partition_point(|&id| interpolation(id) <= last);
        let results = vertex.iter().flat_map(|vertex| &vertex.outputs);
        let clip_distances = results.filter(|output| matches!(output, VertexOutput::ClipDistance(_))).count();
        let layout = Layout {
            schedule: flow.schedule,
            granularity: flow.granularity,
            has_fragment_kernel: flow.has_kernel,
            kernel_counts_samples: flow.kernel_drops_samples,
            vertex_lanes,
            fragment_lanes,
            sheds_stragglers: flow.can_rerun && fragment_lanes >= 16 && stages[1].is_some_and(Stage::has_stragglers),
            merged_quads: if reads_tile { machine.register_lanes() / 4 } else { 1 },
            prefers_blocks: fragment.as_ref().is_some_and(|it| it.is_short),
            varying_rows: (varyings.len() + clip_distances).div_ceil(4),
            perspective_words: 0..words_up_to(Interpolation::Perspective),
            linear_words: words_up_to(Interpolation::Perspective)..words_up_to(Interpolation::Linear),
            clip_distance_words: varyings.len()..varyings.len() + clip_distances,
            hoisted_slots: planner.hoisted_slots,
            scratch_bytes: stages
                .iter()
                .flatten()
                .map(|stage| stage.arrays.bytes)
                .chain(compute_scratch)
                .max()
                .unwrap_or(0),
            side_effects: SideEffects {
                vertex: vertex.as_ref().is_some_and(|it| it.effects.writes_buffers),
                fragment: fragment.as_ref().is_some_and(|it| it.effects.writes_buffers),
                compute: compute.as_ref().is_some_and(|it| it.effects.writes_buffers),
            },
        };
        Ok(Self {
            shader,
            state,
            imports,
            vertex,
            fragment,
            compute,
            varyings,
            outputs,
            blend_checks,
            shades_samples: flow.shades_samples,
            layout,
        })
    }
}

struct Planner<'a> {
    options: BuildOptions<'a>,
    machine: Machine,
    tier: Tier,
    /// The stage that is being linked.
    kind: StageKind,
    hoisted_slots: usize,
    /// The limit that a workgroup's size sets.
    max_registers: usize,
}

impl Planner<'_> {
    fn link_compute(&mut self, declared: &ComputeStage) -> Result<LinkedStage<ComputeInput, ()>, Error> {
        self.kind = StageKind::Compute;
        self.options.budget_divisor = declared.budget_divisor(self.options.module);
        self.max_registers = (declared.invocations() as usize).div_ceil(self.machine.register_lanes());
        let is_uniform = |input| workgroup::is_uniform(declared, input);
        let mut linked = self.link(declared.function, &declared.inputs, &[], is_uniform, |()| true)?;
        let Stage { graph, uniformity, has_fast_paths, .. } = &mut linked.stage;
        let of_input = |position: usize| workgroup::stride(declared, declared.inputs[position]);
        uniformity.strides = opt::find_strides(graph, uniformity, Certainty::Certain, of_input);
        if *has_fast_paths {
            uniformity.likely_strides = opt::find_strides(graph, uniformity, Certainty::Likely, of_input);
        }
        opt::find_live_at_barriers(graph);
        Ok(linked)
    }

    fn link<Input: Copy, Output: Copy>(
        &mut self,
        function: FunctionId,
        inputs: &[Input],
        outputs: &[Output],
        is_uniform: impl Fn(Input) -> bool,
        is_wanted: impl Fn(Output) -> bool,
    ) -> Result<LinkedStage<Input, Output>, Error> {
        let module = self.options.module;
        let too_large = |what, limit| Error::TooLarge { what, limit, span: module.functions[function].span };
        let is_uniform = |position: usize| is_uniform(inputs[position]);
        let mut graph = opt::build(self.options, function)?;
        opt::hoist(&mut graph, is_uniform);
        let live = opt::eliminate_dead_code(&mut graph, |position| is_wanted(outputs[position]));
        if self.options.limits_size && graph.size() + graph.per_draw.len() + graph.per_call.len() > SIZE_LIMIT {
            return Err(too_large("operations once its calls are inlined", SIZE_LIMIT));
        }

        opt::hoist_loop_invariants(&mut graph);
        let mut uniformity = Uniformity::of(&graph, module, is_uniform);
        if opt::split_exits(&mut graph, &uniformity) {
            opt::eliminate_dead_code(&mut graph, |_| true);
            uniformity = Uniformity::of(&graph, module, is_uniform);
        }
        let chosen = self.machine.registers.map_or_else(|| choose_registers(&graph, self.kind), |it| it as usize);
        let registers = chosen.min(self.max_registers).min(self.tier.max_registers(self.kind, &graph, &uniformity));
        // Both tiers must agree on these, so they are settled before the optimised one goes further.
        let slots: FxHashMap<_, _> = used_from_prologue(&graph).into_iter().zip(self.hoisted_slots..).collect();
        self.hoisted_slots += slots.len();
        let (effects, is_short) = (graph.effects(), graph.size() < SHORT_STAGE && !graph.body.has_loop());

        let has_fast_paths = self.tier == Tier::Optimized;
        if has_fast_paths {
            Rebuilder::run(&mut graph, &mut uniformity, self.options, &is_uniform, |stage| {
                opt::flatten(stage);
                opt::unroll(stage);
                opt::narrow(stage);
                opt::use_reciprocals(stage);
            });
            opt::sink(&mut graph, &uniformity);
        }
        opt::coalesce_accesses(&mut graph, &uniformity);
        opt::memoize(&mut graph, &mut uniformity);
        if has_fast_paths && self.kind == StageKind::Fragment && registers > 1 {
            opt::scalarize_cells(&mut graph, &mut uniformity, self.machine, registers);
        }
        if has_fast_paths {
            opt::schedule(&mut graph, &uniformity, registers);
        }
        let has_helpers = self.kind == StageKind::Fragment && effects.reads_neighbours;
        let constants = ConstantTable::of(&graph, self.kind);
        let arrays = ArrayLayout::new(&graph, &uniformity, registers * self.machine.register_lanes());

        let inputs = live.iter().filter_map(|(node, &is_live)| match graph.nodes[node].op {
            Op::Input(position) if is_live => Some((position, inputs[position])),
            _ => None,
        });
        let (inputs, outputs) =
            (inputs.collect(), outputs.iter().copied().filter(|&output| is_wanted(output)).collect());
        Ok(LinkedStage {
            stage: Stage { graph, uniformity, registers, has_fast_paths, has_helpers, slots, arrays, constants },
            inputs,
            outputs,
            effects,
            is_short,
        })
    }
}

/// Shaders mostly wait on latency, so each value gets as many registers as LLVM can compile in a second or so. A stage
/// with a loop runs for longer, and is worth more. A vertex stage is not, since many meshes are small.
fn choose_registers(graph: &Graph, kind: StageKind) -> usize {
    match (graph.size(), graph.body.has_loop()) {
        (..4000, true) => 4,
        (..1500, false) if kind != StageKind::Vertex => 4,
        (..8000, true) | (..4000, false) => 2,
        _ => 1,
    }
}

/// The nodes of the prologue that the kernel needs.
fn used_from_prologue(graph: &Graph) -> BTreeSet<Node> {
    let mut used: BTreeSet<Node> = graph.per_call.iter().flat_map(|&node| graph.nodes[node].op.operands()).collect();
    graph.add_uses_in(&graph.body, &mut used);
    graph.per_draw.iter().copied().filter(|node| used.contains(node)).collect()
}
