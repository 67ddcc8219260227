//! The compute kernel: runs a range of workgroups on one thread, each a vector at a time.
//!
//! With barriers, the loop over a workgroup's vectors repeats until none is suspended. Each round takes every vector from
//! one barrier to the next.

use super::plan::LinkedStage;
use super::workgroup::{Scratch, is_outermost, is_uniform};
use super::{COMPUTE, PipelinePlan};
use crate::abi::{ComputeJob, Worker};
use crate::emit::{Evaluator, Vector, Workgroup};
use crate::llvm::{Block, Ir, Lanes, Ptr, Val, Var, field};
use qlpipe_mir::{ComputeInput, ComputeStage, Scalar};
use std::mem::offset_of;

/// The resume point of a vector that has not started, and of one that has returned.
const AT_START: u32 = 0;
const FINISHED: u32 = u32::MAX;

/// What the code for one workgroup refers to.
struct Kernel<'a, 'c> {
    code: Ir<'c>,
    declared: &'a ComputeStage,
    compute: &'a LinkedStage<ComputeInput, ()>,
    scratch: Scratch,
    worker: Ptr<'c>,
    /// The workgroup's id, and the size of the dispatch.
    id: [Val<'c>; 3],
    workgroups: [Val<'c>; 3],
    /// The position in the job of the workgroup's first invocation.
    start: Val<'c>,
    /// The position of the running vector, which `stop` returns to the host.
    position: Var<'c>,
    stop: Block<'c>,
}

pub(super) fn emit(code: Ir<'_>, plan: &PipelinePlan<'_>, compute: &LinkedStage<ComputeInput, ()>) {
    let declared = plan.shader.compute.as_ref().expect("the stage was planned from it");
    let [bindings, worker, job] = code.kernel(COMPUTE, ["bindings", "worker", "job"], true);
    let (count, workgroups) = (field!(job, ComputeJob.count), field!(job, ComputeJob.workgroups));
    let (first, [columns, rows, _]) = (field!(job, ComputeJob.first), workgroups.map(|it| it.convert(Scalar::U64)));
    let (row, layer) = (first / columns, first / columns / rows);
    let next = [first - row * columns, row - layer * rows, layer].map(|it| code.var(it.convert(Scalar::U32)));
    let (position, stop) = (code.var(code.literal(0u32)), code.block("stop"));
    let scratch = Scratch::new(declared, &compute.stage, code.machine.register_lanes());

    code.counted_loop("workgroup", count, 1, |number| {
        let (start, base) = (number * declared.invocations(), field!(job, ComputeJob.base));
        position.set(start);
        code.mark_unlikely(code.jump_if(field!(worker, Worker.cancelled).load_flag(), stop));
        let id = std::array::from_fn(|axis| base[axis] + next[axis].get());
        let kernel = Kernel { code, declared, compute, scratch, worker, id, workgroups, start, position, stop };
        kernel.run_workgroup(&mut Evaluator::new(&compute.stage, plan.emit_context(bindings)));
        next.iter().zip(workgroups).fold(code.literal(true), |carry, (next, end)| {
            let sum = next.get() + carry.convert(Scalar::U32);
            next.set(sum.equals(end).select(0u32, sum));
            sum.equals(end)
        });
    });
    code.ret(Some(count * declared.invocations()));
    code.enter(stop);
    code.ret(Some(position.get()));
}

impl<'c> Kernel<'_, 'c> {
    fn lanes(&self) -> u32 {
        (self.compute.stage.registers * self.code.machine.register_lanes()) as u32
    }

    fn for_each_vector(&self, name: &str, body: impl FnOnce(Val<'c>)) {
        self.code.counted_loop(name, self.code.literal(self.declared.invocations()), self.lanes(), body);
    }

    /// An input, for the invocations with these local indices.
    fn input(&self, input: ComputeInput, index: Val<'c>) -> Val<'c> {
        let size = |axis: u8| self.declared.workgroup_size[usize::from(axis)];
        let local = |axis| {
            let steps = index / self.declared.local_stride(axis);
            if is_outermost(self.declared, axis) { steps } else { steps - steps / size(axis) * size(axis) }
        };
        match input {
            ComputeInput::GlobalId(axis) => self.id[usize::from(axis)] * size(axis) + local(axis),
            ComputeInput::LocalId(axis) => local(axis),
            ComputeInput::LocalIndex => index,
            ComputeInput::WorkgroupId(axis) => self.id[usize::from(axis)],
            ComputeInput::WorkgroupCount(axis) => self.workgroups[usize::from(axis)],
        }
    }

    fn frame(&self, first: Val<'c>) -> Ptr<'c> {
        field!(self.worker, Worker.scratch).index(first / self.lanes(), self.scratch.frame_bytes)
    }

    fn run_workgroup(&self, evaluator: &mut Evaluator<'_, 'c>) {
        let (code, stage, scratch) = (self.code, &self.compute.stage, field!(self.worker, Worker.scratch));
        for &(position, input) in self.compute.inputs.iter().filter(|(_, input)| is_uniform(self.declared, *input)) {
            evaluator.set_input(position, self.input(input, code.literal(0u32)));
        }
        evaluator.run_per_call();
        stage.clear_memos(self.worker);
        let (memory, lanes) = (scratch.at(self.scratch.memory_offset), code.machine.register_lanes());
        if self.declared.workgroup_bytes > 0 {
            let (end, step) = (code.literal(self.declared.workgroup_bytes), (lanes * size_of::<u32>()) as u32);
            code.counted_loop("clear", end, step, |offset| {
                memory.index(offset, 1).store(code.zero(Scalar::U32, lanes))
            });
        }
        if !stage.graph.body.has_barrier() {
            return self.for_each_vector("vector", |first| self.run_vector(evaluator, first, scratch, None));
        }
        self.for_each_vector("reset", |first| stage.resume_point(self.frame(first)).store(code.literal(AT_START)));
        let round = code.block("round");
        code.fall_into(round);
        let is_waiting = code.var(code.literal(false));
        self.for_each_vector("vector", |first| self.run_vector(evaluator, first, self.frame(first), Some(is_waiting)));
        code.jump_if(is_waiting.get(), round);
    }

    /// Runs the vector that starts at a local index. With barriers it goes on from its resume point, and sets
    /// `is_waiting` if it reaches another.
    fn run_vector(
        &self,
        evaluator: &mut Evaluator<'_, 'c>,
        first: Val<'c>,
        frame: Ptr<'c>,
        is_waiting: Option<Var<'c>>,
    ) {
        let (code, stage, worker) = (self.code, &self.compute.stage, self.worker);
        let lanes = code.machine.register_lanes() as u32;
        let indices: Lanes<'c> =
            (0..stage.registers as u32).map(|it| first + code.vector(it * lanes..(it + 1) * lanes)).collect();
        for &(position, input) in self.compute.inputs.iter().filter(|(_, input)| !is_uniform(self.declared, *input)) {
            evaluator.set_input(position, indices.map(|index| self.input(input, index)));
        }
        let running = match self.declared.invocations() % self.lanes() {
            0 => code.literal(true).into(),
            _ => indices.map(|index| index.less(self.declared.invocations())),
        };
        let (first, stop) = (self.start + first, self.stop);
        let vector = Vector { worker, first, live: running.clone(), running, stop, stragglers: None };
        self.position.set(vector.first);
        let memory = field!(worker, Worker.scratch).at(self.scratch.memory_offset);
        let [dispatch, start, suspend, end] =
            ["dispatch", "start", "suspend", "vector_end"].map(|name| code.block(name));
        code.jump(dispatch);

        code.enter(start);
        let memory_bytes = self.declared.workgroup_bytes;
        let workgroup = Workgroup { memory, memory_bytes, frame, suspend, resume_blocks: Vec::new() };
        let resume_blocks = evaluator.run_in_workgroup(&vector, workgroup);
        is_waiting.inspect(|_| stage.resume_point(frame).store(code.literal(FINISHED)));
        code.jump(end);

        code.enter(suspend);
        is_waiting.inspect(|is_waiting| is_waiting.set(code.literal(true)));
        code.jump(end);

        code.enter(dispatch);
        let resume_point =
            is_waiting.map_or(code.literal(AT_START), |_| stage.resume_point(frame).load(Scalar::U32, 1));
        code.switch(resume_point, [start].into_iter().chain(resume_blocks), end);

        code.enter(end);
        let faulted = worker.at(offset_of!(Worker, faulted)).load(Scalar::U64, 1);
        code.mark_unlikely(code.jump_if(faulted.not_equals(0u64), self.stop));
    }
}
