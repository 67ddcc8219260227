//! Divides a pipeline's entry points into modules, and chooses how hard LLVM works on each.

use super::{PROLOGUE, PipelinePlan, compute, fragment, vertex};
use crate::emit::{Evaluator, Stage};
use crate::llvm::{Effort, Ir};
use crate::opt::{Graph, Inst, Uniformity};
use qlpipe_mir::StageKind;

/// A fragment stage of this [size](Graph::size) takes longer to optimise than an image takes to shade.
const LARGE_STAGE: usize = 2500;
/// A prologue of this many operations is worth a module and a thread of its own.
const LARGE_PROLOGUE: usize = 64;

/// How hard the code generator works. Both tiers give the same bits, and their [`Layout`](super::Layout)s differ only in
/// lane counts, scratch memory and the shedding of stragglers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tier {
    /// Code that is ready soon. Each value has a register or two, and LLVM optimises only what is likely to repay that at once.
    Quick,
    /// The fastest code.
    Optimized,
}

impl Tier {
    /// The most registers that a varying value of a stage may have.
    pub(super) fn max_registers(self, kind: StageKind, graph: &Graph, uniformity: &Uniformity) -> usize {
        match self {
            Self::Optimized => usize::MAX,
            // Each iteration of such a loop mostly waits for the last one's result, so a second register is nearly free.
            Self::Quick
                if kind == StageKind::Fragment
                    && graph.size() < LARGE_STAGE
                    && uniformity.has_divergent_loop(graph) =>
            {
                2
            }
            Self::Quick => 1,
        }
    }
}

/// The entry points of one module.
#[derive(Clone, Copy)]
pub(crate) struct Unit {
    pub kernel: Option<StageKind>,
    pub has_prologue: bool,
    pub effort: Effort,
}

impl Stage {
    /// Whether it has a loop that diverges or reads a texture. Those run several times slower without good register
    /// allocation, where other code mostly takes less time to run than to optimise.
    fn has_slow_loop(&self) -> bool {
        let reads_varying = |inst: &Inst| matches!(inst, Inst::Let(node) if self.graph.nodes[*node].op.reads_memory() && self.uniformity.varies[*node]);
        self.uniformity.has_divergent_loop(&self.graph)
            || self.graph.body.any_inst(|inst| matches!(inst, Inst::Loop { body, .. } if body.any_inst(reads_varying)))
    }
}

impl PipelinePlan<'_> {
    fn stages(&self) -> impl Iterator<Item = &Stage> {
        let graphics = self.vertex.iter().map(|it| &it.stage).chain(self.fragment.iter().map(|it| &it.stage));
        graphics.chain(self.compute.iter().map(|it| &it.stage))
    }

    /// The modules of the whole pipeline.
    pub fn units(&self, tier: Tier) -> Vec<Unit> {
        let may_run_long = |stage: &Stage| stage.has_slow_loop() && stage.graph.size() < LARGE_STAGE;
        let effort = |kind| match tier {
            Tier::Optimized => Effort::Full,
            Tier::Quick
                if kind == Some(StageKind::Fragment) && self.fragment.iter().any(|it| may_run_long(&it.stage)) =>
            {
                Effort::Moderate
            }
            Tier::Quick => Effort::Least,
        };
        let unit = |kind| {
            let exists = match kind {
                StageKind::Vertex => self.vertex.is_some(),
                StageKind::Fragment => self.layout.has_fragment_kernel,
                StageKind::Compute => self.compute.is_some(),
            };
            exists.then(|| Unit { kernel: Some(kind), has_prologue: false, effort: effort(Some(kind)) })
        };
        let mut units: Vec<_> = StageKind::ALL.into_iter().filter_map(unit).collect();
        let is_small = self.stages().map(|stage| stage.graph.per_draw.len()).sum::<usize>() < LARGE_PROLOGUE;
        match units.first_mut() {
            Some(first) if is_small || first.kernel == Some(StageKind::Vertex) => first.has_prologue = true,
            _ => units.insert(0, Unit { kernel: None, has_prologue: true, effort: effort(None) }),
        }
        units
    }

    /// Adds a unit's entry points to a module.
    pub fn emit_unit(&self, code: Ir<'_>, unit: Unit) {
        if unit.has_prologue {
            let [bindings] = code.kernel(PROLOGUE, ["bindings"], false);
            self.stages().for_each(|stage| Evaluator::new(stage, self.emit_context(bindings)).run_prologue());
            code.ret(None);
        }
        match unit.kernel {
            Some(StageKind::Vertex) => self.vertex.iter().for_each(|linked| vertex::emit(code, self, linked)),
            Some(StageKind::Fragment) => fragment::emit(code, self),
            Some(StageKind::Compute) => self.compute.iter().for_each(|linked| compute::emit(code, self, linked)),
            None => {}
        }
    }
}
