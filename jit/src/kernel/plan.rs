//! Decides everything about a pipeline's kernels before any IR is made: what is live, how wide, and in what order.

use crate::emit::{ArrayLayout, Stage};
use crate::opt::{self, BuildOptions, Graph, Node, Op, Uniformity};
use crate::state::{ColorTarget, Compare, PipelineState};
use crate::{Error, Imports, Machine};
use qlpipe_mir::{
    self as mir, FragmentInput, FragmentOutput, FunctionId, Interpolation, VaryingId, VertexInput, VertexOutput,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The most operations that a stage may have once it is optimised. LLVM takes several seconds for this many.
const SIZE_LIMIT: usize = 50_000;

/// When a draw's fragments are shaded, and who tests them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Schedule {
    /// The rasterizer tests and writes depth, and notes which primitive it sees. SinglePrimitive what stays visible is shaded.
    Deferred,
    /// The rasterizer tests and writes depth. What passes is shaded and merged in order.
    EarlyTests,
    /// The kernel shades in order, and then tests and writes depth and stencil.
    LateTests {
        /// Whether the rasterizer may drop what fails the depth test already, because it could not pass later.
        drops_hidden: bool,
    },
}

/// What an item of a [`FragmentJob`](crate::abi::FragmentJob) is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Granularity {
    /// One pixel, so that tiny triangles still fill every lane. The host moves the results into the tile.
    Pixel,
    /// A 2x2 quad. The kernel merges the results into the tile.
    Quad,
}

impl Granularity {
    /// How many lanes an item takes.
    pub fn lanes(self) -> usize {
        match self {
            Self::Pixel => 1,
            Self::Quad => 4,
        }
    }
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
    /// How many vertices are shaded together.
    pub vertex_lanes: usize,
    /// How many fragments are shaded together.
    pub fragment_lanes: usize,
    /// Quads are merged this many at a time, so no such group of a job may hold one coordinate twice.
    pub merged_quads: usize,
    /// How many rows of varyings each vertex has.
    pub varying_rows: usize,
    /// How many of their words are interpolated. These come first, and the rest are flat.
    pub smooth_words: usize,
    /// How many slots the prologue fills.
    pub hoisted_slots: usize,
    /// How much scratch memory a kernel needs.
    pub scratch_bytes: usize,
}

/// An optimised stage, with the meaning of the inputs and outputs that are still live.
pub(crate) struct LinkedStage<Input, Output> {
    pub stage: Stage,
    /// Each with its position among the function's parameters.
    pub inputs: Vec<(usize, Input)>,
    pub outputs: Vec<Output>,
}

/// A pipeline, ready to be turned into IR.
pub(crate) struct PipelinePlan<'a> {
    pub shader: &'a mir::Shader,
    pub state: &'a PipelineState,
    pub imports: &'a Imports,
    pub vertex: Option<LinkedStage<VertexInput, VertexOutput>>,
    pub fragment: Option<LinkedStage<FragmentInput, FragmentOutput>>,
    /// The varyings that fragments read, in the order of their words.
    pub varyings: Vec<VaryingId>,
    pub layout: Layout,
}

impl<'a> PipelinePlan<'a> {
    pub fn new(
        shader: &'a mir::Shader,
        state: &'a PipelineState,
        imports: &'a Imports,
        machine: Machine,
    ) -> Result<Self, Error> {
        let states = shader
            .resources
            .handles()
            .map(|id| state.textures.get(&id).map_or_else(Vec::new, |texture| texture.words()))
            .collect();
        let (module, uniform_words) = (&shader.module, shader.uniform_defaults.len());
        let setting = BuildOptions { module, resource_states: &states, uniform_words, has_quads: true };
        let blends = !state.targets.iter().all(ColorTarget::is_opaque);
        let mut planner = Planner { setting, machine, blends, hoisted_slots: 0 };

        let is_stored = |output: FragmentOutput| match output {
            FragmentOutput::Color(..) => !state.targets.is_empty(),
            FragmentOutput::Depth => state.depth.is_some(),
        };
        let fragment = shader
            .fragment
            .as_ref()
            .map(|stage| planner.link(stage.function, &stage.inputs, &stage.outputs, |_| false, is_stored));
        let fragment = fragment.transpose()?;

        let is_flat = |id: VaryingId| shader.varyings[id].interpolation == Interpolation::Flat;
        let inputs = fragment.iter().flat_map(|fragment| &fragment.inputs);
        let mut varyings: Vec<_> = inputs
            .filter_map(|(_, input)| if let FragmentInput::Varying(id) = input { Some(*id) } else { None })
            .collect();
        varyings.sort_by_key(|&id| (is_flat(id), id));
        varyings.dedup();

        (planner.setting.has_quads, planner.blends) = (false, false);
        let is_read = |output| !matches!(output, VertexOutput::Varying(id) if !varyings.contains(&id));
        let is_uniform = |input| input == VertexInput::InstanceIndex;
        let vertex = shader
            .vertex
            .as_ref()
            .map(|stage| planner.link(stage.function, &stage.inputs, &stage.outputs, is_uniform, is_read));
        let vertex = vertex.transpose()?;

        let stages = [vertex.as_ref().map(|vertex| &vertex.stage), fragment.as_ref().map(|fragment| &fragment.stage)];
        let [vertex_lanes, fragment_lanes] =
            stages.map(|stage| stage.map_or(1, |stage| stage.registers) * machine.register_lanes());
        let schedule = schedule(state, fragment.as_ref());
        let takes_pixels = schedule == Schedule::Deferred
            && vertex.is_some()
            && stages[1].is_some_and(|stage| !stage.graph.has_derivatives());
        let reads_tile = schedule != Schedule::Deferred;
        let layout = Layout {
            schedule,
            granularity: if takes_pixels { Granularity::Pixel } else { Granularity::Quad },
            has_fragment_kernel: state.stencil.is_some()
                || fragment.as_ref().is_some_and(|fragment| {
                    !fragment.outputs.is_empty() || !fragment.stage.graph.body.insts.is_empty()
                }),
            vertex_lanes,
            fragment_lanes,
            merged_quads: if reads_tile { machine.register_lanes() / 4 } else { 1 },
            varying_rows: varyings.len().div_ceil(4),
            smooth_words: varyings.iter().filter(|&&id| !is_flat(id)).count(),
            hoisted_slots: planner.hoisted_slots,
            scratch_bytes: stages.iter().flatten().map(|stage| stage.arrays.bytes).max().unwrap_or(0),
        };
        Ok(Self { shader, state, imports, vertex, fragment, varyings, layout })
    }
}

fn schedule(state: &PipelineState, fragment: Option<&LinkedStage<FragmentInput, FragmentOutput>>) -> Schedule {
    let discards = fragment.is_some_and(|fragment| fragment.stage.graph.discards());
    let sets_depth = fragment.is_some_and(|fragment| fragment.outputs.contains(&FragmentOutput::Depth));
    let written = state.depth.filter(|depth| depth.write);
    let is_opaque = fragment.is_some() && !state.targets.is_empty() && state.targets.iter().all(ColorTarget::is_opaque);
    match written {
        _ if sets_depth || state.stencil.is_some() => Schedule::LateTests { drops_hidden: false },
        Some(depth) if discards => Schedule::LateTests { drops_hidden: depth.compare != Compare::NotEqual },
        _ if is_opaque && !discards => Schedule::Deferred,
        _ => Schedule::EarlyTests,
    }
}

struct Planner<'a> {
    setting: BuildOptions<'a>,
    machine: Machine,
    /// Whether the stage's results are blended.
    blends: bool,
    hoisted_slots: usize,
}

impl Planner<'_> {
    fn link<Input: Copy, Output: Copy>(
        &mut self,
        function: FunctionId,
        inputs: &[Input],
        outputs: &[Output],
        is_uniform: impl Fn(Input) -> bool,
        is_wanted: impl Fn(Output) -> bool,
    ) -> Result<LinkedStage<Input, Output>, Error> {
        let module = self.setting.module;
        let too_large = |what, limit| Error::TooLarge { what, limit, span: module.functions[function].span };
        let is_uniform = |position: usize| is_uniform(inputs[position]);
        let mut graph = opt::build(self.setting, function)?;
        opt::hoist(&mut graph, is_uniform);
        let live = opt::eliminate_dead_code(&mut graph, |position| is_wanted(outputs[position]));
        if graph.size() + graph.per_draw.len() + graph.per_call.len() > SIZE_LIMIT {
            return Err(too_large("operations once its calls are inlined", SIZE_LIMIT));
        }

        let mut uniformity = Uniformity::of(&graph, module, is_uniform);
        if opt::split_exits(&mut graph, &uniformity) {
            opt::eliminate_dead_code(&mut graph, |_| true);
            uniformity = Uniformity::of(&graph, module, is_uniform);
        }
        let registers = self
            .machine
            .registers
            .map_or_else(|| choose_registers(&graph, self.machine, self.blends), |registers| registers as usize);
        opt::memoize(&mut graph, &mut uniformity);
        let arrays = ArrayLayout::new(&graph, &uniformity, registers * self.machine.register_lanes());
        let slots: FxHashMap<_, _> = used_from_prologue(&graph).into_iter().zip(self.hoisted_slots..).collect();
        self.hoisted_slots += slots.len();

        let inputs = graph.nodes.iter().filter_map(|(node, definition)| match definition.op {
            Op::Input(position) if live[node] => Some((position, inputs[position])),
            _ => None,
        });
        let (inputs, outputs) =
            (inputs.collect(), outputs.iter().copied().filter(|&output| is_wanted(output)).collect());
        Ok(LinkedStage { stage: Stage { graph, uniformity, registers, slots, arrays }, inputs, outputs })
    }
}

/// A loop is one long chain of dependent instructions, so it waits on latency unless several registers interleave.
/// Straight code has the next vector to overlap with. Long code has more values live and more to overlap within
/// itself, and takes long to compile, so it gets fewer. Very short code between interpolating and blending
/// makes one long chain with them.
fn choose_registers(graph: &Graph, machine: Machine, blends: bool) -> usize {
    let size = graph.size();
    match size {
        4000.. => 1,
        ..100 if blends => 4,
        _ if size >= 1500 || !graph.body.has_loop() => 2,
        _ if size >= 400 && !machine.has_mask_registers() => 3,
        _ => 4,
    }
}

/// The nodes of the prologue that the kernel needs.
fn used_from_prologue(graph: &Graph) -> BTreeSet<Node> {
    let mut used: BTreeSet<Node> = graph.per_call.iter().flat_map(|&node| graph.nodes[node].op.operands()).collect();
    graph.add_uses_in(&graph.body, &mut used);
    graph.per_draw.iter().copied().filter(|node| used.contains(node)).collect()
}
