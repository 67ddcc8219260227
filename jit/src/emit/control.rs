//! Branches, loops and jumps: real ones where all lanes agree, masks where they may not.

use super::read::Reads;
use super::{Emitter, Outcome};
use crate::flow::{Exit, Label, Node, Op, Region, Step};
use crate::llvm::{Block, Lanes, LanesVar};
use qlpipe_mir::Scalar;

/// Where the jumps to an open label go.
#[derive(Clone)]
pub(super) struct Landing<'c> {
    block: Block<'c>,
    results: Vec<LanesVar<'c>>,
    /// The lanes that are waiting here, if they can arrive at different times.
    arrived: Option<LanesVar<'c>>,
}

/// Where a region's yield goes.
struct Receiver<'r, 'c> {
    vars: &'r [LanesVar<'c>],
    /// The lanes to change, if not all.
    only: Option<&'r Lanes<'c>>,
    next: Block<'c>,
}

impl<'c> Emitter<'_, '_, 'c> {
    pub(super) fn body(mut self) -> Outcome<'c> {
        let body = &self.stage.graph.body;
        let vars = if let Exit::Yield(results) = &body.exit { self.vars_for(results) } else { Vec::new() };
        self.region(body, Some(Receiver { vars: &vars, only: None, next: self.skip }));
        self.code.enter(self.skip);
        Outcome { results: vars.iter().map(LanesVar::get).collect(), live: self.live.get() }
    }

    fn vars_for(&self, nodes: &[Node]) -> Vec<LanesVar<'c>> {
        nodes.iter().map(|&node| self.var_for(node)).collect()
    }

    fn send(&self, arguments: &[Node], vars: &[LanesVar<'c>], only: Option<&Lanes<'c>>) {
        for (&argument, var) in arguments.iter().zip(vars) {
            match only {
                Some(mask) => var.set_where(mask, &self.value(argument)),
                None => var.set(&self.value(argument)),
            }
        }
    }

    fn receive(&mut self, nodes: &[Node], vars: &[LanesVar<'c>]) {
        nodes.iter().zip(vars).for_each(|(&node, var)| self.set(node, var.get()));
    }

    pub(super) fn steps(&mut self, region: &Region) {
        let mut reads = Reads::plan(&self.stage.graph, region);
        region.steps.iter().for_each(|step| self.step(step, &mut reads));
    }

    /// Emits a region and ends its last block.
    fn region(&mut self, region: &Region, receiver: Option<Receiver<'_, 'c>>) {
        self.steps(region);
        match (&region.exit, receiver) {
            (Exit::Yield(arguments), Some(receiver)) => {
                self.send(arguments, receiver.vars, receiver.only);
                self.code.jump(receiver.next);
            }
            (Exit::Jump(label, arguments), _) => self.jump(*label, arguments),
            _ => self.code.unreachable(),
        }
    }

    fn step(&mut self, step: &Step, reads: &mut Reads<'c>) {
        match step {
            _ if self.run_in_program(step) => {}
            Step::Let(node) => {
                let value = match self.stage.graph.nodes[*node].op {
                    Op::Read(source, index, offset) => reads.word(self.evaluator, source, index, offset),
                    Op::Halves { resource, index, offset, pitch, half } => {
                        reads.halves(self.evaluator, resource, [index, pitch], offset, half)
                    }
                    Op::Element(array, index) => self.load_element(array, index),
                    Op::Derivative(axis, value) => self.derivative(axis, &self.value(value)),
                    _ => return self.evaluator.define_arithmetic(*node, self.stage.registers),
                };
                self.set(*node, value);
            }
            Step::Store { array, index, value } => self.store_element(*array, *index, *value),
            Step::If { condition, arms, results } => {
                let (condition, vars) = (self.value(*condition), self.vars_for(results));
                match condition.uniform() {
                    Some(condition) => {
                        let [then, otherwise, next] = ["then", "else", "join"].map(|name| self.code.block(name));
                        self.code.branch(condition, then, otherwise);
                        for (block, arm) in [then, otherwise].into_iter().zip(arms.iter()) {
                            self.code.enter(block);
                            self.region(arm, Some(Receiver { vars: &vars, only: None, next }));
                        }
                        self.code.enter(next);
                    }
                    None => self.varying_branch(&condition, arms, &vars),
                }
                self.receive(results, &vars);
            }
            Step::Scope { label, body } => {
                self.labelled(*label, body, body.has_loop(), |emitter| emitter.region(body, None))
            }
            Step::Loop { label, carried, initial, body } => self.labelled(*label, body, true, |emitter| {
                let (vars, next) = (emitter.vars_for(carried), emitter.code.block("loop"));
                emitter.send(initial, &vars, None);
                emitter.code.fall_into(next);
                emitter.receive(carried, &vars);
                // Lanes that have left took their values with them, so what is carried needs no mask.
                emitter.region(body, Some(Receiver { vars: &vars, only: None, next }));
            }),
            Step::Memo { keys, table, body } => self.memo(keys, *table, body),
            Step::Check(condition, fault) => self.check(*condition, *fault),
            Step::Poll => self.poll(),
            Step::Discard => {
                let (mask, live) = (self.mask.get(), self.live.get().and_not(&self.mask.get()));
                self.live.set(&live);
                // A lane goes on only if it may be of help to one in its quad.
                let helped =
                    if self.lone_draws.is_some() { Self::whole_quads(&live) } else { self.code.literal(false).into() };
                self.narrow_to(&mask.and(&helped));
            }
            Step::Print(format, arguments) => self.print(*format, arguments),
            Step::Call { function, arguments, results, .. } => {
                self.call(*function, arguments, results.first().copied())
            }
        }
    }

    /// Runs each arm for the lanes that take it, if there are any.
    fn varying_branch(&mut self, condition: &Lanes<'c>, arms: &[Region; 2], vars: &[LanesVar<'c>]) {
        for arm in arms.iter().filter(|arm| arm.steps.is_empty()) {
            if let Exit::Yield(arguments) = &arm.exit {
                self.send(arguments, vars, None);
            }
        }
        if let [Exit::Yield(arguments), _] = [&arms[0].exit, &arms[1].exit]
            && arms.iter().all(Region::is_empty)
        {
            return self.send(arguments, vars, Some(condition));
        }
        for (arm, takes) in arms.iter().zip([condition.clone(), condition.map(|lane| !lane)]) {
            if arm.is_empty() {
                continue;
            }
            let entering = self.mask.get().and(&takes);
            // A bare jump mostly leaves a loop, which has the better use for the registers.
            let mut is_rare = arm.steps.is_empty();
            let branch = self.code.when(entering.any(), "arm", || {
                if self.try_rolled_arm(arm, &entering, vars) {
                    is_rare = true;
                    return;
                }
                let (before, end) = (self.mask.reload(), self.code.block("arm_end"));
                self.mask.set(&entering);
                self.with_waiting_lanes(end, |emitter| {
                    emitter.region(arm, Some(Receiver { vars, only: Some(&entering), next: end }));
                });
                self.code.enter(end);
                self.resume(arm, &before, |emitter| before.and_not(&entering).or(&emitter.mask.get()));
            });
            if is_rare {
                self.code.mark_rare(branch);
            }
        }
    }

    fn with_waiting_lanes(&mut self, skip: Block<'c>, emit: impl FnOnce(&mut Self)) {
        let outer = (std::mem::replace(&mut self.skip, skip), std::mem::replace(&mut self.has_waiting_lanes, true));
        emit(self);
        (self.skip, self.has_waiting_lanes) = outer;
    }

    /// Goes on after a region with the lanes that came through it: all from `before`, unless some can go elsewhere.
    fn resume(&self, region: &Region, before: &Lanes<'c>, remaining: impl FnOnce(&Self) -> Lanes<'c>) {
        let ends_lanes = |step: &Step| matches!(step, Step::Check(..) | Step::Poll | Step::Discard);
        if region.jumps_to(|label| self.open.contains_key(&label)) || region.any_step(ends_lanes) {
            self.narrow_to(&remaining(self));
        } else {
            self.mask.set(before);
        }
    }

    /// Goes on with these lanes, or skips ahead if there are none.
    pub(super) fn narrow_to(&self, lanes: &Lanes<'c>) {
        self.mask.set(lanes);
        self.code.jump_if(!lanes.any(), self.skip);
    }

    /// Ends the block: no lane is running any more.
    fn leave_all(&self) {
        self.mask.set(&self.code.literal(false).into());
        self.code.jump(self.skip);
    }

    fn labelled(&mut self, label: Label, body: &Region, loops: bool, emit: impl FnOnce(&mut Self)) {
        let (results, diverges) = (&self.stage.graph.labels[label], self.stage.uniformity.diverges[label]);
        let waiting = |ty| {
            LanesVar::seldom_set(self.code, ty, self.stage.registers, loops).holding(&self.code.zero(ty, 1).into())
        };
        let var = |&node: &Node| if diverges { waiting(self.stage.graph.nodes[node].ty) } else { self.var_for(node) };
        let arrived = diverges.then(|| waiting(Scalar::Bool));
        let landing = Landing { block: self.code.block("after"), results: results.iter().map(var).collect(), arrived };
        let before = self.mask.get();
        self.open.insert(label, landing.clone());
        if diverges {
            self.with_waiting_lanes(landing.block, emit);
        } else {
            emit(self);
        }
        self.open.remove(&label);
        self.code.enter(landing.block);
        if let Some(arrived) = landing.arrived {
            self.resume(body, &before, |_| arrived.get());
        }
        self.receive(results, &landing.results);
    }

    fn jump(&self, label: Label, arguments: &[Node]) {
        let landing = &self.open[&label];
        let Some(arrived) = &landing.arrived else {
            self.send(arguments, &landing.results, None);
            return self.code.jump(landing.block);
        };
        let mask = self.mask.get();
        self.send(arguments, &landing.results, Some(&mask));
        arrived.set(&arrived.get().or(&mask));
        self.leave_all();
    }
}
