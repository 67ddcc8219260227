//! Branches, loops and jumps: scalar branches where control is uniform, and masks where it diverges.

use super::barrier::Preserved;
use super::read::Reads;
use super::{Emitter, Outcome};
use crate::llvm::{Block, Lanes, LanesVar};
use crate::opt::{Exit, Inst, Label, Node, Op, Region};
use qlpipe_mir::{Scalar, UnaryOp};

/// The block and result variables of an enclosing label.
#[derive(Clone)]
pub(super) struct JumpTarget<'c> {
    block: Block<'c>,
    results: Vec<LanesVar<'c>>,
    /// For a divergent label, the lanes that have jumped to it so far.
    arrived: Option<LanesVar<'c>>,
}

/// The variables that a region's yield writes, and the block that follows.
struct YieldTarget<'r, 'c> {
    vars: &'r [LanesVar<'c>],
    /// The lanes to change, if not all.
    only: Option<&'r Preserved<'c>>,
    next: Block<'c>,
}

impl<'c> Emitter<'_, '_, 'c> {
    pub(super) fn body(mut self) -> Outcome<'c> {
        let body = &self.stage.graph.body;
        let vars = if let Exit::Yield(results) = &body.exit { self.vars_for(results) } else { Vec::new() };
        self.region(body, Some(YieldTarget { vars: &vars, only: None, next: self.skip }));
        self.code.enter(self.skip);
        Outcome { results: vars.iter().map(LanesVar::get).collect(), live: self.live.get() }
    }

    fn vars_for(&self, nodes: &[Node]) -> Vec<LanesVar<'c>> {
        nodes.iter().map(|&node| self.var_for(node)).collect()
    }

    fn assign(&self, arguments: &[Node], vars: &[LanesVar<'c>], only: Option<&Lanes<'c>>) {
        for (&argument, var) in arguments.iter().zip(vars) {
            match only {
                Some(mask) => var.set_where(mask, &self.value(argument)),
                None => var.set(&self.value(argument)),
            }
        }
    }

    fn define_from(&mut self, nodes: &[Node], vars: &[LanesVar<'c>]) {
        nodes.iter().zip(vars).for_each(|(&node, var)| self.set(node, var.get()));
    }

    pub(super) fn insts(&mut self, region: &Region) {
        let mut reads = Reads::plan(&self.stage.graph, region);
        let mut run = 0;
        for inst in &region.insts {
            self.inst(inst, &mut reads);
            run = self.bound_scheduling_region(run, inst);
            if self.has_barriers {
                self.demote(self.stage.graph.results_of(inst));
                if inst.has_barrier() {
                    // Words that were loaded ahead are not saved.
                    reads = Reads::plan(&self.stage.graph, region);
                }
            }
        }
    }

    /// Emits a region and ends its last block.
    fn region(&mut self, region: &Region, target: Option<YieldTarget<'_, 'c>>) {
        self.insts(region);
        match (&region.exit, target) {
            (Exit::Yield(arguments), Some(target)) => {
                self.assign(arguments, target.vars, target.only.map(Preserved::get).as_ref());
                self.code.jump(target.next);
            }
            (Exit::Jump(label, arguments), _) => self.jump(*label, arguments),
            _ => self.code.unreachable(),
        }
    }

    pub(super) fn inst(&mut self, inst: &Inst, reads: &mut Reads<'c>) {
        match inst {
            _ if self.run_in_program(inst) => {}
            Inst::Let(node) => {
                let value = match self.stage.graph.nodes[*node].op {
                    Op::Read(source, index, offset) => reads.word(self.evaluator, source, index, offset),
                    Op::Column { resource, index, offset, pitch, part } => {
                        reads.column(self.evaluator, resource, [index, pitch], offset, part)
                    }
                    Op::Element(array, index) => self.load_element(array, index),
                    // It serves only derivatives, to which a quad that is wholly off makes no difference.
                    Op::ActiveMask if self.has_whole_quads() => self.code.literal(true).into(),
                    Op::ActiveMask => self.mask.get(),
                    // LLVM then drops the shortcut that it guards.
                    Op::Unary(UnaryOp::AllLanes, _) if !self.stage.has_fast_paths => self.code.literal(false).into(),
                    Op::Unary(UnaryOp::AllLanes, condition) => self.value(condition).all().into(),
                    Op::IsSplat(value) => (!self.value(value).lanes_differ()).into(),
                    Op::FirstLane(value) => self.value(value).register(0).extract(0u32).into(),
                    Op::Broadcast(lane, value) => self.broadcast(lane, &self.value(value)),
                    Op::Derivative { axis, value, valid } => self.derivative(axis, value, valid),
                    Op::Unary(UnaryOp::Abs, a)
                        if let Op::Derivative { axis, value, valid } = self.stage.graph.nodes[a].op =>
                    {
                        self.derivative_magnitude(axis, value, valid)
                    }
                    Op::Convert(a) if let Some(converted) = self.convert_optimistically(a, *node) => converted,
                    Op::Unary(UnaryOp::Floor, a) if let Some(floor) = self.floor_optimistically(a, *node) => floor,
                    _ => return self.evaluator.define_arithmetic(*node, self.stage.registers),
                };
                self.set(*node, value);
            }
            Inst::Store { array, index, value } => self.store_element(*array, *index, *value),
            Inst::If { condition, arms, results } => {
                let (value, vars) = (self.value(*condition), self.vars_for(results));
                match value.uniform() {
                    Some(condition) => {
                        let [then, otherwise, next] = ["then", "else", "join"].map(|name| self.code.block(name));
                        self.code.branch(condition, then, otherwise);
                        for (block, arm) in [then, otherwise].into_iter().zip(arms.iter()) {
                            self.code.enter(block);
                            self.region(arm, Some(YieldTarget { vars: &vars, only: None, next }));
                        }
                        self.code.enter(next);
                    }
                    None => self.varying_branch(*condition, arms, &vars),
                }
                self.define_from(results, &vars);
            }
            Inst::Scope { label, body } => {
                self.labelled(*label, body, body.has_loop(), |emitter| emitter.region(body, None))
            }
            Inst::Loop { label, carried, initial, body } => self.labelled(*label, body, true, |emitter| {
                let (vars, next) = (emitter.vars_for(carried), emitter.code.block("loop"));
                emitter.assign(initial, &vars, None);
                let history = emitter.history(carried, initial, body);
                emitter.code.fall_into(next);
                emitter.define_from(carried, &vars);
                emitter.demote(carried);
                emitter.shed_stragglers(body);
                // An exiting lane copies its values to the label's results, so carried values need no mask.
                match history {
                    Some(history) => emitter.tight_body(&history, carried, body, &vars, next),
                    None => emitter.region(body, Some(YieldTarget { vars: &vars, only: None, next })),
                }
            }),
            Inst::Memo { keys, table, body } => self.memo(keys, *table, body),
            Inst::Check(condition, fault) => self.check(&self.value(*condition), *fault),
            Inst::CheckBudget(left, fault) => self.check_budget(*left, *fault),
            Inst::Charge(units) => self.charge(*units),
            Inst::Load { results, address } => {
                let types: Vec<_> = results.iter().map(|&result| self.stage.graph.nodes[result].ty).collect();
                let values = self.load(*address, &types);
                results.iter().zip(values).for_each(|(&result, value)| self.set(result, value));
            }
            Inst::Write { address, values } => self.write(*address, values),
            Inst::Atomic { result, op, address, value } => {
                let old = self.atomic(*op, *address, *value, result.is_some());
                result.iter().zip(old).for_each(|(&result, old)| self.set(result, old));
            }
            Inst::Barrier(live) => self.barrier(live),
            Inst::Discard => {
                let (mask, live) = (self.mask.get(), self.live.get().and_not(&self.mask.get()));
                self.live.set(&live);
                // A discarded lane continues as a helper only while its quad has a live lane.
                let helped = if self.helper_iterations.is_some() {
                    Self::whole_quads(&live)
                } else {
                    self.code.literal(false).into()
                };
                self.restrict_mask(&mask.and(&helped));
            }
            Inst::Print(format, arguments) => self.print(*format, arguments),
            Inst::CallSubroutine { callee, arguments, results } => self.call_subroutine(*callee, arguments, results),
            Inst::Call { function, arguments, results, .. } => {
                self.call(*function, arguments, results.first().copied())
            }
        }
    }

    /// Runs each arm for the lanes that take it, if there are any.
    fn varying_branch(&mut self, condition: Node, arms: &[Region; 2], vars: &[LanesVar<'c>]) {
        for arm in arms.iter().filter(|arm| arm.insts.is_empty()) {
            if let Exit::Yield(arguments) = &arm.exit {
                self.assign(arguments, vars, None);
            }
        }
        if let [Exit::Yield(arguments), _] = [&arms[0].exit, &arms[1].exit]
            && arms.iter().all(Region::is_empty)
        {
            return self.assign(arguments, vars, Some(&self.value(condition)));
        }
        for (position, arm) in arms.iter().enumerate().filter(|(_, arm)| !arm.is_empty()) {
            let takes = self.value(condition).map(|holds| if position == 0 { holds } else { !holds });
            if self.stage.graph.is_slow_path(arm) {
                let may_take = if position == 0 { self.may_hold(condition) } else { takes.any() };
                self.slow_path(may_take, &takes, arm, vars);
                continue;
            }
            let entering = self.mask.get().and(&takes);
            let branch = self.code.if_then(entering.any(), "arm", || {
                let (before, end) = (self.mask.reload(), self.code.block("arm_end"));
                self.mask.set(&entering);
                let outer = self.preserved.len();
                let [before, entering] = [before, entering.clone()].map(|mask| self.preserve(mask, arm));
                self.preserved.extend(vars.iter().cloned());
                self.divergent(end, |emitter| {
                    emitter.region(arm, Some(YieldTarget { vars, only: Some(&entering), next: end }));
                });
                self.code.enter(end);
                self.preserved.truncate(outer);
                self.reconverge(arm, &before, |emitter| before.get().and_not(&entering.get()).or(&emitter.mask.get()));
            });
            // A bare jump is usually a loop exit. Marking it unlikely keeps registers for the loop body.
            if arm.insts.is_empty() {
                self.code.mark_unlikely(branch);
            }
        }
    }

    fn divergent(&mut self, skip: Block<'c>, emit: impl FnOnce(&mut Self)) {
        let outer = (std::mem::replace(&mut self.skip, skip), std::mem::replace(&mut self.is_divergent, true));
        emit(self);
        (self.skip, self.is_divergent) = outer;
    }

    /// Reconverges after a region: restores the mask `before`, or uses `remaining` if lanes can jump out or terminate.
    fn reconverge(&self, region: &Region, before: &Preserved<'c>, remaining: impl FnOnce(&Self) -> Lanes<'c>) {
        let ends_lanes = |inst: &Inst| match inst {
            Inst::Loop { .. } => self.work.is_some(),
            _ => matches!(inst, Inst::Check(..) | Inst::CheckBudget(..) | Inst::Discard),
        };
        if region.jumps_to(|label| self.open.contains_key(&label)) || region.any_inst(ends_lanes) {
            self.restrict_mask(&remaining(self));
        } else {
            self.mask.set(&before.get());
        }
    }

    /// Sets the mask, and branches to the reconvergence point if it is empty.
    pub(super) fn restrict_mask(&self, lanes: &Lanes<'c>) {
        self.mask.set(lanes);
        self.code.jump_if(!lanes.any(), self.skip);
    }

    /// Ends the block: no lane is running any more.
    pub(super) fn exit_all_lanes(&self) {
        self.mask.set(&self.code.literal(false).into());
        self.code.jump(self.skip);
    }

    fn labelled(&mut self, label: Label, body: &Region, loops: bool, emit: impl FnOnce(&mut Self)) {
        let (results, diverges) = (&self.stage.graph.labels[label], self.stage.uniformity.diverges[label]);
        let waiting =
            |ty| LanesVar::cold(self.code, ty, self.stage.registers, loops).with_value(&self.code.zero(ty, 1).into());
        let var = |&node: &Node| if diverges { waiting(self.stage.graph.nodes[node].ty) } else { self.var_for(node) };
        let arrived = diverges.then(|| waiting(Scalar::Bool));
        let target =
            JumpTarget { block: self.code.block("after"), results: results.iter().map(var).collect(), arrived };
        self.open.insert(label, target.clone());
        let (outer, before) = (self.preserved.len(), diverges.then(|| self.preserve(self.mask.get(), body)));
        if diverges {
            self.preserved.extend(target.results.iter().chain(&target.arrived).cloned());
            self.divergent(target.block, emit);
        } else {
            emit(self);
        }
        self.preserved.truncate(outer);
        self.open.remove(&label);
        self.code.enter(target.block);
        if let Some((arrived, before)) = target.arrived.zip(before) {
            match self.work.is_some() && loops {
                true => self.restrict_mask(&arrived.get()),
                false => self.reconverge(body, &before, |_| arrived.get()),
            }
        }
        self.define_from(results, &target.results);
    }

    fn jump(&self, label: Label, arguments: &[Node]) {
        let target = &self.open[&label];
        let Some(arrived) = &target.arrived else {
            self.assign(arguments, &target.results, None);
            return self.code.jump(target.block);
        };
        let mask = self.mask.get();
        self.assign(arguments, &target.results, Some(&mask));
        arrived.set(&arrived.get().or(&mask));
        self.exit_all_lanes();
    }
}
