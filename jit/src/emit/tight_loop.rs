//! Short loops that lanes leave at different times, on machines with few registers.
//!
//! A lane takes the values that its last iteration began with, so those would stay in registers beside the new ones, and
//! LLVM would spill in the middle of each chain. They are kept in memory instead, where only a lane that leaves reads them.

use super::Emitter;
use super::read::Reads;
use crate::llvm::{Block, Lanes, LanesVar, Var};
use crate::opt::{Exit, Node, Region};

/// The values that two iterations in a row began with.
pub(super) struct History<'c> {
    /// For each carried value that the exit passes on: its position, and its registers for both iterations.
    kept: Vec<(usize, LanesVar<'c>)>,
    /// Where the current iteration's registers start in those.
    current: Var<'c>,
}

impl<'c> Emitter<'_, '_, 'c> {
    /// Starts the history of a loop that is about to be entered, if it is a tight one.
    pub(super) fn history(&self, carried: &[Node], initial: &[Node], body: &Region) -> Option<History<'c>> {
        let (code, stage) = (self.code, self.stage);
        let (condition, [leaving, _]) = body.insts.last()?.as_exit()?;
        let is_tight =
            stage.graph.is_tight(body) && stage.uniformity.varies[condition] && matches!(body.exit, Exit::Yield(_));
        let lacks_registers = stage.has_fast_paths && stage.registers > 2 && !code.machine.has_mask_registers();
        let keep = |(position, &node): (usize, &Node)| {
            (stage.uniformity.varies[node] && leaving.exit.arguments().contains(&node)).then(|| {
                let both = LanesVar::in_memory(code, stage.graph.nodes[node].ty, 2 * stage.registers);
                both.part(code.literal(0u32), stage.registers).set(&self.value(initial[position]));
                (position, both)
            })
        };
        (is_tight && lacks_registers && !self.has_barriers).then(|| History {
            kept: carried.iter().enumerate().filter_map(keep).collect(),
            current: code.var(code.literal(0u32)),
        })
    }

    /// Emits the body of such a loop, which gives its values to `vars` and goes on at `start`.
    pub(super) fn tight_body(
        &mut self,
        history: &History<'c>,
        carried: &[Node],
        body: &Region,
        vars: &[LanesVar<'c>],
        start: Block<'c>,
    ) {
        let (exit, work) = body.insts.split_last().expect("the body ends with its exit");
        let (mut reads, registers) = (Reads::plan(&self.stage.graph, body), self.stage.registers);
        work.iter().for_each(|inst| self.inst(inst, &mut reads));
        let next: Vec<Lanes<'c>> = body.exit.arguments().iter().map(|&node| self.value(node)).collect();
        let current = history.current.get();
        history.current.set(current ^ registers as u32);
        for (position, both) in &history.kept {
            // This store also keeps LLVM from sinking the work past the exit.
            both.part(history.current.get(), registers).set(&next[*position]);
            self.evaluator.values[carried[*position]] = None;
            self.evaluator.variables.insert(carried[*position], both.part(current, registers));
        }
        self.inst(exit, &mut reads);
        vars.iter().zip(&next).for_each(|(var, value)| var.set(value));
        self.code.jump(start);
    }
}
