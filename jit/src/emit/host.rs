//! Calls from a shader to the host: faults, printing and calls to extern functions.

use super::Emitter;
use super::scalarize::for_each_lane;
use crate::Import;
use crate::abi::{FaultRecord, PrintReply, Request, Worker};
use crate::llvm::{Block, Lanes, Ptr, Val, field};
use crate::opt::Node;
use inkwell::types::BasicType;
use qlpipe_mir::arena::Handle;
use qlpipe_mir::{FaultId, FormatId, FunctionId, Linkage, Scalar, UnaryOp};
use std::mem::offset_of;

impl<'c> Emitter<'_, '_, 'c> {
    /// Terminates the active lanes in which the condition is false, and records those that are not helpers.
    pub(super) fn check(&self, holds: &Lanes<'c>, fault: FaultId) {
        let (code, worker) = (self.code, self.vector().worker);
        let mask = self.mask.get();
        let failed = mask.and_not(holds);
        let branch = code.if_then(holds.uniform().map_or_else(|| failed.any(), |holds| !holds), "fault", || {
            let lanes = failed.and(&self.live.get()).bits();
            let record = field!(worker, Worker.faults).index(lanes.trailing_zeros(), size_of::<FaultRecord>());
            record.at(offset_of!(FaultRecord, lanes)).store(lanes);
            record.at(offset_of!(FaultRecord, fault)).store(code.literal(fault.index() as u32));
            let faulted = worker.at(offset_of!(Worker, faulted));
            faulted.store(faulted.load(Scalar::U64, 1) | lanes);
            // A constant empty mask shows LLVM that this path leaves the loop, so it adds no phi for the mask.
            let remaining = if holds.uniform().is_some() { code.literal(false).into() } else { mask.and(holds) };
            self.restrict_mask(&remaining);
        });
        code.mark_unlikely(branch);
    }

    pub(super) fn stop_if(&self, condition: Val<'c>) {
        self.code.mark_unlikely(self.code.jump_if(condition, self.vector().stop));
    }

    /// Forgets the host's replies to the lines of an earlier vector.
    pub(super) fn unmute(&self) {
        for &offset in self.stage.arrays.print_replies.values() {
            let replies = self.scratch().at(offset);
            (0..PrintReply::COUNT)
                .for_each(|reply| replies.at(reply * size_of::<u64>()).store(self.code.literal(0u64)));
        }
    }

    /// In a loop, a lane stops calling the host with a format once the host has no more use for its lines.
    pub(super) fn print(&self, format: FormatId, arguments: &[Node]) {
        let (code, mut lanes) = (self.code, self.mask.get().and(&self.live.get()).bits());
        let replies = self.stage.arrays.print_replies.get(&format).map(|&offset| self.scratch().at(offset));
        if let Some(replies) = replies {
            let [counted, ignored] = [PrintReply::Count, PrintReply::Ignore]
                .map(|reply| replies.at(reply as usize * size_of::<u64>()).load(Scalar::U64, 1));
            let unprinted = self.vector().worker.at(offset_of!(Worker, unprinted));
            unprinted.store(unprinted.load(Scalar::U64, 1) + (lanes & counted).unary(UnaryOp::CountOnes));
            lanes = lanes & !(counted | ignored);
        }
        code.if_then(lanes.not_equals(0u64), "print", || {
            let arguments: Vec<_> = arguments.iter().map(|&argument| self.value(argument)).collect();
            self.for_each_lane(lanes, &arguments, |lane, arguments| {
                let reply = self.request(Request::Print, format.index(), lane, arguments).load(Scalar::U64, 1);
                let Some(replies) = replies else { return };
                let replied = replies.index(reply.min(PrintReply::COUNT as u64 - 1), size_of::<u64>());
                replied.store(replied.load(Scalar::U64, 1) | code.literal(1u64) << lane.convert(Scalar::U64));
            });
        });
    }

    pub(super) fn call(&mut self, function: FunctionId, arguments: &[Node], result: Option<Node>) {
        let is_pure = self.evaluator.context.module.functions[function].linkage == Linkage::Import { pure: true };
        let arguments: Vec<_> = arguments.iter().map(|&argument| self.value(argument)).collect();
        let scalars: Option<Vec<_>> = arguments.iter().map(Lanes::uniform).collect();
        let callers = if is_pure { self.mask.get() } else { self.mask.get().and(&self.live.get()) }.bits();
        let Some(result) = result else {
            return self
                .for_each_lane(callers, &arguments, |lane, scalars| _ = self.call_once(function, lane, scalars));
        };
        let call = |lane, scalars: &[Val<'c>]| self.call_once(function, lane, scalars).expect("it has a result");
        let value = match scalars.filter(|_| is_pure) {
            Some(scalars) => call(self.code.literal(0u32), &scalars).into(),
            None => self.map_lanes(callers, &arguments, self.stage.graph.nodes[result].ty, call),
        };
        self.set(result, value);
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

    fn request(&self, request: Request, index: usize, lane: Val<'c>, arguments: &[Val<'c>]) -> Ptr<'c> {
        let vector = self.vector();
        Host { worker: vector.worker, first: vector.first, stop: vector.stop }.request(request, index, lane, arguments)
    }
}

/// How some lanes of a kernel reach the host.
#[derive(Clone, Copy)]
pub(crate) struct Host<'c> {
    pub worker: Ptr<'c>,
    /// The position in the job of the first lane.
    pub first: Val<'c>,
    /// Where the kernel goes if the host stops it.
    pub stop: Block<'c>,
}

impl<'c> Host<'c> {
    /// Prints a line for each lane of one register that is in `mask`.
    pub fn print(self, format: FormatId, mask: Val<'c>, arguments: &[Val<'c>]) {
        let arguments: Vec<_> = arguments.iter().map(|&argument| argument.into()).collect();
        for_each_lane(mask.bits(), &arguments, 1, |lane, arguments| {
            self.request(Request::Print, format.index(), lane, arguments);
        });
    }

    /// Calls the host, and returns the address of its reply.
    fn request(self, request: Request, index: usize, lane: Val<'c>, arguments: &[Val<'c>]) -> Ptr<'c> {
        let (code, worker) = (self.worker.code, self.worker);
        let words = code.alloca(code.ty(Scalar::U64, 1).array_type(arguments.len().max(1) as u32));
        for (position, argument) in arguments.iter().enumerate() {
            words.at(position * size_of::<u64>()).store(argument.widen_bits());
        }
        let [request, index] = [request as u32, index as u32].map(|number| code.literal(number).raw);
        let (host, invocation) = (field!(worker, Worker.host).raw.into(), (self.first + lane).raw);
        let goes_on = field!(worker, Worker.serve).call(&[host, request, index, invocation, words.raw.into()]);
        code.mark_unlikely(code.jump_if(!goes_on, self.stop));
        words
    }
}
