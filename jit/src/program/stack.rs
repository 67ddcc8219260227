//! Finds the calls that must check for room on the stack.
//!
//! A prologue allocates its frame before the body can check anything, so the caller checks. It does so for a
//! *guarded* function, which is never inlined: one that closes a cycle of calls, or has a large frame. Any other
//! counts as part of each caller's frame, which is what it becomes if LLVM inlines it.

use crate::emit::bytes_of;
use crate::opt::Graph;
use qlpipe_mir::arena::Arena;
use qlpipe_mir::{FunctionId, Module};

/// A frame that may be larger than this is guarded.
const UNGUARDED_BYTES: u64 = 16 << 10;
/// Room for a value to be both spilled and passed on.
const NODE_BYTES: u64 = 16;
/// The return address, saved registers and alignment.
const LINK_BYTES: u64 = 128;

#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    /// An upper bound, with all that it calls unguarded.
    pub bytes: u64,
    /// Its operations, with those of all that it calls unguarded, which is as large as inlining can make it.
    pub nodes: u64,
    pub is_guarded: bool,
    /// Whether it or anything that it calls is guarded.
    pub reaches_guard: bool,
}

pub(super) struct Frames(Arena<FunctionId, Frame>);

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Unseen,
    Open,
    Done,
}

impl Frames {
    pub fn new(module: &Module, graphs: &[(FunctionId, Graph)]) -> Self {
        let mut frames = module.functions.map(|_| Frame::default());
        for (id, graph) in graphs {
            let own = graph.arrays.iter().filter(|(array, _)| !graph.borrowed.contains(array));
            let arrays: u64 = own.map(|(_, shape)| u64::from(shape.len) * bytes_of(shape.element) as u64).sum();
            let nodes = graph.nodes.len() as u64;
            frames[*id] = Frame { bytes: arrays + NODE_BYTES * nodes + LINK_BYTES, nodes, ..Frame::default() };
        }
        let (mut frames, mut visits) = (Self(frames), module.functions.map(|_| Visit::Unseen));
        for root in module.functions.handles() {
            let mut path = Vec::from_iter((visits[root] == Visit::Unseen).then(|| (root, module.callees(root))));
            while let Some((function, callees)) = path.last_mut() {
                visits[*function] = Visit::Open;
                match callees.next().map(|callee| (callee, visits[callee])) {
                    Some((callee, Visit::Unseen)) => path.push((callee, module.callees(callee))),
                    Some((callee, Visit::Open)) => frames.0[callee].is_guarded = true,
                    Some((_, Visit::Done)) => {}
                    None => {
                        frames.close(module, *function);
                        visits[*function] = Visit::Done;
                        path.pop();
                    }
                }
            }
        }
        frames
    }

    /// Adds a function's callees to its frame. Each is closed already, or guarded.
    fn close(&mut self, module: &Module, function: FunctionId) {
        let mut frame = self.0[function];
        for callee in module.callees(function).map(|callee| self.0[callee]) {
            if !callee.is_guarded {
                frame.bytes += callee.bytes;
                frame.nodes += callee.nodes;
            }
            frame.reaches_guard |= callee.is_guarded || callee.reaches_guard;
        }
        frame.is_guarded |= frame.bytes > UNGUARDED_BYTES;
        frame.reaches_guard |= frame.is_guarded;
        self.0[function] = frame;
    }

    pub fn of(&self, function: FunctionId) -> Frame {
        self.0[function]
    }
}
