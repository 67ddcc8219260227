//! Calls from a shader to the host: faults, cancellation, printing and calls to extern functions.

use super::{Emitter, stored_type};
use crate::Import;
use crate::abi::{FaultRecord, Request, Worker};
use crate::llvm::{Lanes, Ptr, Val, field};
use crate::opt::Node;
use inkwell::types::BasicType;
use qlpipe_mir::arena::Handle;
use qlpipe_mir::{FaultId, FormatId, FunctionId, LONE_HELPER_DRAWS, Linkage, Scalar};
use std::mem::offset_of;

impl<'c> Emitter<'_, '_, 'c> {
    /// Terminates the active lanes in which the condition is false, and records those that are not helpers.
    pub(super) fn check(&self, condition: Node, fault: FaultId) {
        let (code, worker) = (self.code, self.vector().worker);
        let (holds, mask) = (self.value(condition), self.mask.get());
        let failed = mask.and_not(&holds);
        let branch = code.if_then(holds.uniform().map_or_else(|| failed.any(), |holds| !holds), "fault", || {
            let lanes = failed.and(&self.live.get()).bits();
            let record = worker.at(offset_of!(Worker, faults)).index(lanes.trailing_zeros(), size_of::<FaultRecord>());
            record.at(offset_of!(FaultRecord, lanes)).store(lanes);
            record.at(offset_of!(FaultRecord, fault)).store(code.literal(fault.index() as u32));
            let faulted = worker.at(offset_of!(Worker, faulted));
            faulted.store(faulted.load(Scalar::U64, 1) | lanes);
            // A constant empty mask shows LLVM that this path leaves the loop, so it adds no phi for the mask.
            let remaining = if holds.uniform().is_some() { code.literal(false).into() } else { mask.and(&holds) };
            self.restrict_mask(&remaining);
        });
        code.mark_unlikely(branch);
    }

    pub(super) fn poll(&self) {
        self.stop_if(field!(self.vector().worker, Worker.cancelled).load_flag());
        let Some(helper_iterations) = &self.helper_iterations else { return };
        let mask = self.mask.get();
        let alone = mask.and_not(&Self::whole_quads(&mask.and(&self.live.get())));
        self.code.if_then(alone.any(), "lone_helpers", || {
            let draws =
                Lanes::combine([&helper_iterations.get(), &alone], |[draws, alone]| draws + alone.convert(Scalar::I32));
            helper_iterations.set(&draws);
            self.restrict_mask(&mask.and(&draws.map(|draws| draws.less(LONE_HELPER_DRAWS as i32 + 1))));
        });
    }

    fn stop_if(&self, condition: Val<'c>) {
        self.code.mark_unlikely(self.code.jump_if(condition, self.vector().stop));
    }

    pub(super) fn print(&self, format: FormatId, arguments: &[Node]) {
        self.for_each_lane(&self.mask.get().and(&self.live.get()), arguments, |lane, arguments| {
            self.request(Request::Print, format.index(), lane, arguments);
        });
    }

    pub(super) fn call(&mut self, function: FunctionId, arguments: &[Node], result: Option<Node>) {
        let is_pure = self.evaluator.context.module.functions[function].linkage == Linkage::Import { pure: true };
        let values: Option<Vec<_>> = arguments.iter().map(|&argument| self.value(argument).uniform()).collect();
        if let (true, Some(values), Some(result)) = (is_pure, values, result) {
            let value = self.call_once(function, self.code.literal(0u32), &values);
            return self.set(result, value.expect("the function has a result").into());
        }
        let callers = if is_pure { self.mask.get() } else { self.mask.get().and(&self.live.get()) };
        let ty = result.map(|result| self.stage.graph.nodes[result].ty);
        let results = ty.map(|ty| self.spill(&self.code.zero(ty, 1).into()));
        self.for_each_lane(&callers, arguments, |lane, arguments| {
            if let (Some(value), Some(results)) = (self.call_once(function, lane, arguments), &results) {
                results.lane(lane).store(value.convert(stored_type(value.ty)));
            }
        });
        if let (Some(node), Some(results)) = (result, results) {
            let lanes = self.code.machine.register_lanes();
            let load = |register| {
                results.lane(self.code.literal((register * lanes) as u32)).load(stored_type(results.ty), lanes)
            };
            self.set(node, (0..self.stage.registers).map(|register| load(register).convert(results.ty)).collect());
        }
    }

    fn call_once(&self, id: FunctionId, lane: Val<'c>, arguments: &[Val<'c>]) -> Option<Val<'c>> {
        let context = self.evaluator.context;
        let function = &context.module.functions[id];
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.canonical()).collect();
        if let Some(Import::Native(_)) = context.imports.get(&id) {
            return self.code.call_c(&function.name, &function.signature, &arguments);
        }
        let words = self.request(Request::Call, id.index(), lane, &arguments);
        function.signature.results.first().map(|&ty| words.load(Scalar::U64, 1).narrow_bits(ty))
    }

    /// Calls the host, and returns the address of its reply.
    fn request(&self, request: Request, index: usize, lane: Val<'c>, arguments: &[Val<'c>]) -> Ptr<'c> {
        let (code, worker) = (self.code, self.vector().worker);
        let words = code.alloca(code.ty(Scalar::U64, 1).array_type(arguments.len().max(1) as u32));
        for (position, argument) in arguments.iter().enumerate() {
            words.at(position * size_of::<u64>()).store(argument.widen_bits());
        }
        let [request, index] = [request as u32, index as u32].map(|number| code.literal(number).raw);
        let (host, invocation) = (field!(worker, Worker.host).raw.into(), (self.vector().first + lane).raw);
        self.stop_if(!field!(worker, Worker.serve).call(&[host, request, index, invocation, words.raw.into()]));
        words
    }

    /// Stores a value on the stack, so that lanes can be indexed at run time.
    fn spill(&self, value: &Lanes<'c>) -> Spilled<'c> {
        let (ty, lanes) = (value.part(0).ty, self.code.machine.register_lanes());
        let room = self.code.ty(stored_type(ty), 1).array_type((lanes * self.stage.registers) as u32);
        let spilled = Spilled { ty, start: self.code.alloca(room) };
        for register in 0..self.stage.registers {
            spilled
                .lane(self.code.literal((register * lanes) as u32))
                .store(value.register(register).convert(stored_type(ty)));
        }
        spilled
    }

    /// Runs what `visit` emits for each lane in `mask`, in order, with that lane's number and arguments.
    fn for_each_lane(&self, mask: &Lanes<'c>, arguments: &[Node], visit: impl FnOnce(Val<'c>, &[Val<'c>])) {
        let code = self.code;
        let spilled: Vec<_> = arguments.iter().map(|&argument| self.spill(&self.value(argument))).collect();
        let (pending, next, done) = (code.var(mask.bits()), code.block("each_lane"), code.block("lanes_done"));
        code.fall_into(next);
        let lanes = pending.get();
        code.jump_if(lanes.equals(0u64), done);
        pending.set(lanes & (lanes - 1u64));
        let lane = lanes.trailing_zeros().convert(Scalar::U32);
        let load = |spilled: &Spilled<'c>| spilled.lane(lane).load(stored_type(spilled.ty), 1).convert(spilled.ty);
        visit(lane, &spilled.iter().map(load).collect::<Vec<_>>());
        code.jump(next);
        code.enter(done);
    }
}

/// A value with its lanes side by side on the stack.
struct Spilled<'c> {
    ty: Scalar,
    start: Ptr<'c>,
}

impl<'c> Spilled<'c> {
    fn lane(&self, lane: Val<'c>) -> Ptr<'c> {
        self.start.index(lane, stored_type(self.ty).bits() as usize / 8)
    }
}
