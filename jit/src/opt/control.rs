//! Builds branches, switches and loops, and passes the locals that they change through their results.

use super::build::Builder;
use super::fold::Folder;
use super::frame::{Construct, Flow, Frame, yielded};
use super::{Exit, Inst, Label, Node, Region};
use qlpipe_mir::arena::Handle;
use qlpipe_mir::{self as mir, BinaryOp, Block, Case, Charge, Charges, Comparison, Statement, UnaryOp};
use std::collections::BTreeSet;

impl Builder<'_> {
    /// Builds a branch on a node. `arm` builds the first arm when given 0, and the second when given 1.
    pub(super) fn branch(
        &mut self,
        frame: &mut Frame,
        condition: Node,
        mut arm: impl FnMut(&mut Self, &mut Frame, usize) -> Flow,
    ) -> Flow {
        if let Some(literal) = self.folder.graph.literal(condition) {
            return arm(self, frame, usize::from(literal.bits() == 0));
        }
        let (before, valid) = (std::mem::take(&mut frame.state), frame.tracks_inactive.then(|| frame.valid.clone()));
        let [then, otherwise] = [0, 1].map(|position| {
            frame.state = before.clone();
            valid.iter().for_each(|valid| frame.valid.clone_from(valid));
            Folder::region(self, |builder| {
                arm(builder, frame, position).err().unwrap_or_else(|| Exit::Yield(std::mem::take(&mut frame.state)))
            })
        });
        frame.state = before;
        frame.state = yielded(self.folder.branch(condition, then, otherwise))?;
        Ok(())
    }

    /// Where paths through a statement meet, only the active lanes keep the locals that it assigns.
    pub(super) fn merge_locals(&mut self, frame: &mut Frame, statement: &Statement) {
        if frame.tracks_inactive {
            let valid = self.active_mask(true);
            statement.assigned_locals().into_iter().for_each(|local| frame.valid[local.index()] = valid);
        }
    }

    /// The positions in the state that a statement may change, in order.
    fn changing(&self, frame: &Frame, statement: &Statement) -> Vec<usize> {
        let mut changing = BTreeSet::from([frame.state.len() - 1]);
        for inner in statement.blocks().flat_map(mir::statements) {
            match *inner {
                Statement::Store(local, _) => _ = changing.insert(local.index()),
                Statement::SetGlobal(global, _) => _ = changing.insert(frame.global_position(global)),
                Statement::Call { callee, .. } => {
                    let globals = self.assigned_globals.get(&callee).into_iter().flatten();
                    changing.extend(globals.map(|&global| frame.global_position(global)));
                }
                _ => {}
            }
        }
        changing.into_iter().collect()
    }

    /// Builds a switch as a scope with one branch for each case. With a `Break` in each they become an if-else chain.
    pub(super) fn switch(&mut self, frame: &mut Frame, switch: &Statement, selector: Node, cases: &[Case]) -> Flow {
        let never = self.folder.constant(false);
        let matches = |folder: &mut Folder, case: &Case| {
            case.values.iter().fold(never, |any, &value| {
                let value = folder.constant(value);
                let is_equal = folder.compare(Comparison::Equal, selector, value);
                folder.binary(BinaryOp::Or, any, is_equal)
            })
        };
        let (changing, on_break, first) = (self.changing(frame, switch), self.folder.label(), self.folder.next_node());
        frame.constructs.push(Construct { on_break, on_continue: None, changing: changing.clone() });
        let region = Folder::region(self, |builder| {
            let flow = cases.iter().enumerate().try_fold(never, |falling, (position, case)| {
                let folder = &mut builder.folder;
                let mut enters = matches(folder, case);
                if case.is_default {
                    // Lanes that matched an earlier case have either left or are falling through.
                    let later = cases[position + 1..].iter().fold(never, |any, case| {
                        let own = matches(folder, case);
                        folder.binary(BinaryOp::Or, any, own)
                    });
                    enters = folder.unary(UnaryOp::Not, later);
                }
                let (condition, mut falls_through) = (folder.binary(BinaryOp::Or, falling, enters), false);
                builder.branch(frame, condition, |builder, frame, arm| {
                    if arm == 0 {
                        builder.merge_locals(frame, switch);
                        builder.block(frame, &case.body)?;
                        falls_through = true;
                    }
                    Ok(())
                })?;
                Ok(if falls_through { condition } else { never })
            });
            flow.err().unwrap_or_else(|| frame.jump(|open| Some(open.on_break)))
        });
        frame.constructs.pop();
        frame.put(&changing, &yielded(self.folder.scope(on_break, region, first))?);
        Ok(())
    }

    pub(super) fn build_loop(
        &mut self,
        frame: &mut Frame,
        statement: &Statement,
        [body, step]: [&Block; 2],
        charges: Charges,
    ) -> Flow {
        if let Some(charge) = charges.on_entry {
            self.charge(frame, charge);
        }
        let changing = self.changing(frame, statement);
        let (on_break, on_continue, first) = (self.folder.label(), self.folder.label(), self.folder.next_node());
        let initial = frame.pick(&changing);
        let carried = self.folder.results_like(&initial);
        frame.put(&changing, &carried);
        frame.constructs.push(Construct { on_break, on_continue: Some(on_continue), changing: changing.clone() });
        let region = Folder::region(self, |builder| {
            if let Some(charge) = charges.each_time {
                builder.charge(frame, charge);
            }
            builder.merge_locals(frame, statement);
            let first = builder.folder.next_node();
            let iteration = Folder::region(builder, |builder| {
                builder.block(frame, body).err().unwrap_or_else(|| frame.jump(|open| open.on_continue))
            });
            let flow = yielded(builder.folder.scope(on_continue, iteration, first)).and_then(|state| {
                frame.put(&changing, &state);
                builder.merge_locals(frame, statement);
                builder.block(frame, step)
            });
            flow.err().unwrap_or_else(|| Exit::Yield(frame.pick(&changing)))
        });
        frame.constructs.pop();

        let mut exit = self.folder.bind_label(on_break, &region, first);
        if let Exit::Yield(after) = &mut exit {
            keep_unchanged(after, &region, on_break, &carried, &initial);
        }
        self.folder.push(Inst::Loop { label: on_break, carried, initial, body: region });
        frame.put(&changing, &yielded(exit)?);
        Ok(())
    }

    fn charge(&mut self, frame: &mut Frame, Charge { units, fault }: Charge) {
        let cost = self.folder.constant(units.cast_signed());
        let left = self.folder.binary(BinaryOp::Subtract, *frame.budget(), cost);
        self.folder.push(Inst::CheckBudget(left, fault));
        *frame.budget() = left;
    }
}

/// Where a loop turned out not to change a value, the code after it may use the one from before.
fn keep_unchanged(after: &mut [Node], body: &Region, label: Label, carried: &[Node], initial: &[Node]) {
    for position in 0..after.len() {
        let repeats_another = matches!(&body.exit, Exit::Yield(next) if next[position] != carried[position]);
        let leaves_with_another = body.any_region(&mut |region| {
            matches!(&region.exit, Exit::Jump(target, values) if *target == label && values[position] != carried[position])
        });
        if !repeats_another && !leaves_with_another {
            after[position] = initial[position];
        }
    }
}
