//! Sheds stragglers: the few lanes that keep a whole vector in a loop. The host gathers them from many vectors and shades
//! them again from the start, in full vectors.
//!
//! A vector counts its work, and now and then checks how many lanes are running. It sheds them once the work that it has
//! done for so few has reached their share of a rerun. So a short tail is finished, and a long one costs at most about
//! twice what shedding it at once would have.

use super::{Emitter, Stage};
use crate::llvm::{Ptr, Val, Var};
use crate::opt::{Inst, Region};
use qlpipe_mir::{Scalar, UnaryOp};

/// The work between two checks, in simple instructions. A check costs about a mispredicted branch.
const PERIOD: u64 = 400;

/// Where a vector lists the lanes that it has shed.
#[derive(Clone, Copy)]
pub(crate) struct StragglerList<'c> {
    /// A `U64` with a bit for each lane, which starts as zero.
    pub entry: Ptr<'c>,
    /// The most that it may shed, as a `U32`.
    pub limit: Val<'c>,
    /// Whether the host reruns whole quads.
    pub by_quads: bool,
}

/// The work that a vector has done, as `U64`s.
pub(super) struct WorkCounters<'c> {
    list: StragglerList<'c>,
    /// Since the last check.
    recent: Var<'c>,
    /// Before that, in all and for few lanes. They stay in memory, to leave the registers to the loop.
    total: Var<'c>,
    sparse: Var<'c>,
}

impl<'c> WorkCounters<'c> {
    pub fn new(stage: &Stage, list: StragglerList<'c>) -> Self {
        let (code, zero) = (list.entry.code, list.entry.code.literal(0u64));
        let first = code.var_array(zero, 2);
        let (total, sparse) = (first, first.at(code.literal(1u32)));
        total.set(code.literal(stage.graph.straight_cost(&stage.graph.body) as u64));
        sparse.set(zero);
        Self { list, recent: code.var(zero), total, sparse }
    }
}

impl Stage {
    /// Whether some lanes can be in a loop while others wait.
    pub fn has_stragglers(&self) -> bool {
        self.graph.body.any_inst(|inst| match inst {
            Inst::Loop { label, .. } => self.uniformity.diverges[*label],
            Inst::Scope { label, body } => self.uniformity.diverges[*label] && body.has_loop(),
            Inst::If { condition, arms, .. } => self.uniformity.varies[*condition] && arms.iter().any(Region::has_loop),
            _ => false,
        })
    }
}

/// Every bit of each group of four that has one in a `U64`.
fn whole_quad_bits(bits: Val<'_>) -> Val<'_> {
    let pairs = bits | bits >> 1u64;
    ((pairs | pairs >> 2u64) & 0x1111_1111_1111_1111u64) * 15u64
}

impl Emitter<'_, '_, '_> {
    /// Runs at the start of each iteration of a loop with this body.
    pub(super) fn shed_stragglers(&self, body: &Region) {
        let Some(WorkCounters { list, recent, total, sparse }) = &self.work else { return };
        let (code, cost) = (self.code, self.stage.graph.straight_cost(body) as u64);
        if !self.is_divergent {
            return total.set(total.get() + cost);
        }
        let work = recent.get();
        recent.set(work + cost);
        let check = code.if_then(!work.less(PERIOD), "check", || {
            recent.set(code.literal(cost));
            total.set(total.get() + work);
            let running = self.mask.get().bits();
            let bits = if list.by_quads { whole_quad_bits(running) } else { running };
            let all = list.entry.load(Scalar::U64, 1) | bits;
            let is_few = !list.limit.convert(Scalar::U64).less(all.unary(UnaryOp::CountOnes));
            code.if_then(is_few, "few", || {
                sparse.set(sparse.get() + work);
                let width = (self.stage.registers * code.machine.register_lanes()) as u64;
                let rerun = total.get() * bits.unary(UnaryOp::CountOnes);
                code.if_then(rerun.less(sparse.get() * width), "shed", || {
                    list.entry.store(all);
                    // Their neighbours may now take wrong derivatives, and so must not report faults.
                    let lanes = if list.by_quads { Self::whole_quads(&self.mask.get()) } else { self.mask.get() };
                    self.live.set(&self.live.get().and_not(&lanes));
                    self.exit_all_lanes();
                    code.enter(code.block("unreachable"));
                });
            });
        });
        code.mark_unlikely(check);
    }
}
