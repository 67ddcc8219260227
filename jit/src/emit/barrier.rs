//! Barriers. One thread runs a whole workgroup, a vector at a time, so a barrier splits the code: the vector saves what is
//! live in its frame and yields to the kernel's loop over vectors, which later resumes it after the barrier.

use super::{Emitter, Stage, bytes_of, stored_type};
use crate::llvm::{Block, Lanes, LanesVar, Ptr};
use crate::opt::{Inst, Node, Region};
use qlpipe_mir::Scalar;

/// A frame starts with the vector's arrays. Then come its resume point, in this many bytes, and what it saves.
const RESUME_POINT_BYTES: usize = 64;

/// The workgroup that a vector of a compute stage belongs to.
pub(crate) struct Workgroup<'c> {
    pub memory: Ptr<'c>,
    pub memory_bytes: u32,
    /// The vector's own [`Stage::frame_bytes`].
    pub frame: Ptr<'c>,
    /// Where the vector goes once it has reached a barrier.
    pub suspend: Block<'c>,
    /// The code after each barrier. A suspended vector's [`Stage::resume_point`] is its position here plus one.
    pub resume_blocks: Vec<Block<'c>>,
}

/// A value that the emitter uses again after a region. If the region has a barrier it must be a variable.
pub(super) enum Preserved<'c> {
    Value(Lanes<'c>),
    Variable(LanesVar<'c>),
}

impl<'c> Preserved<'c> {
    pub fn get(&self) -> Lanes<'c> {
        match self {
            Self::Value(value) => value.clone(),
            Self::Variable(variable) => variable.get(),
        }
    }
}

impl Stage {
    /// How much memory one vector needs, when a register has that many lanes.
    pub fn frame_bytes(&self, register_lanes: usize) -> usize {
        let saved = self.saved_bytes(&self.graph.body, self.registers * register_lanes);
        self.arrays.bytes + saved.map_or(0, |saved| RESUME_POINT_BYTES + saved.next_multiple_of(64))
    }

    /// The address of the `U32` that says where a vector goes on.
    pub fn resume_point<'c>(&self, frame: Ptr<'c>) -> Ptr<'c> {
        frame.at(self.arrays.bytes)
    }

    /// An upper bound on what any barrier in a region saves, if it has one.
    fn saved_bytes(&self, region: &Region, lanes: usize) -> Option<usize> {
        /// The stage, and each construct in it, keeps at most this many masks and counters.
        const MASKS: usize = 4;
        let bytes =
            |nodes: &[Node]| nodes.iter().map(|&node| lanes * bytes_of(self.graph.nodes[node].ty)).sum::<usize>();
        let of_inst = |inst: &Inst| match inst {
            Inst::Barrier(live) => Some(bytes(live)),
            _ => {
                let inner = inst.regions().iter().filter_map(|inner| self.saved_bytes(inner, lanes)).max()?;
                Some(inner + bytes(self.graph.results_of(inst)))
            }
        };
        Some(region.insts.iter().filter_map(of_inst).max()? + MASKS * lanes * size_of::<u32>())
    }
}

impl<'c> Emitter<'_, '_, 'c> {
    /// Keeps a mask for use after a region.
    pub(super) fn preserve(&mut self, mask: Lanes<'c>, region: &Region) -> Preserved<'c> {
        if !(self.has_barriers && region.has_barrier()) {
            return Preserved::Value(mask);
        }
        let variable = LanesVar::zeroed(self.code, Scalar::Bool, Some(self.stage.registers)).with_value(&mask);
        self.preserved.push(variable.clone());
        Preserved::Variable(variable)
    }

    /// Moves those of some newly defined nodes that cross a barrier into variables, which a resumed vector can set.
    pub(super) fn demote(&mut self, nodes: &[Node]) {
        for &node in nodes {
            if self.crosses_barrier.contains(&node) {
                let variable = self.var_for(node).with_value(&self.value(node));
                self.evaluator.values[node] = None;
                self.evaluator.variables.insert(node, variable);
            }
        }
    }

    pub(super) fn barrier(&mut self, live: &[Node]) {
        let (code, stage, resume) = (self.code, self.stage, self.code.block("resume"));
        let workgroup = self.evaluator.workgroup.as_mut().expect("only a compute stage has barriers");
        workgroup.resume_blocks.push(resume);
        let resume_point = stage.resume_point(workgroup.frame);
        resume_point.store(code.literal(workgroup.resume_blocks.len() as u32));

        let nodes = live.iter().map(|node| &self.evaluator.variables[node]);
        let mut variables: Vec<_> = self.preserved.iter().chain(nodes).flat_map(LanesVar::registers).collect();
        let bytes = |(ty, lanes)| bytes_of(ty) * lanes;
        // With the largest first, each is aligned.
        variables.sort_by_key(|variable| std::cmp::Reverse(bytes(variable.shape())));
        let mut end = RESUME_POINT_BYTES;
        let mut allocate = |shape| (end, end += bytes(shape)).0;
        let slots: Vec<_> = variables.into_iter().map(|variable| (variable, allocate(variable.shape()))).collect();
        assert!(stage.arrays.bytes + end <= stage.frame_bytes(code.machine.register_lanes()));

        for &(variable, offset) in &slots {
            resume_point.at(offset).store(variable.get().convert(stored_type(variable.shape().0)));
        }
        let (frame, suspend) = (workgroup.frame, workgroup.suspend);
        code.jump(suspend);
        code.enter(resume);
        for (variable, offset) in slots {
            let (ty, lanes) = variable.shape();
            variable.set(stage.resume_point(frame).at(offset).load(stored_type(ty), lanes).convert(ty));
        }
    }
}
