//! Calls of texture routines: the first few in a stage are inlined, and the rest share out-of-line copies.
//!
//! A copy is specialised on the states of its resources and not on their identity, so all textures that are stored and
//! sampled alike share one. Either way gives the same bits.

use super::build::{Builder, build_graph};
use super::fold::Folder;
use super::{BuildOptions, Exit, Graph, Inst, Node, Op, Region, eliminate_dead_code, hoist, hoist_loop_invariants};
use qlpipe_mir::arena::{Arena, Handle};
use qlpipe_mir::{Comparison, FunctionId, Literal, ResourceId, Routine, handle};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The [size](Op::size) that the texture routines of a stage may add by being inlined: about six trilinear samples. With
/// fewer samples a call costs about 5% more, and with more it is as fast and compiles several times sooner.
const INLINED_SIZE: usize = 4000;
/// A routine of at most this [size](Graph::size) costs no more than its call, and is always inlined.
const TRIVIAL_SIZE: usize = 40;

handle! {
    /// One of a graph's [`Subroutine`]s.
    pub(crate) struct SubroutineId
}

/// A specialised routine that is called out of line. It has no effects and no arrays.
///
/// A call passes the index of each resource, which the graph numbers from 0, and then the `inputs`.
#[derive(Clone, Debug)]
pub(crate) struct Subroutine {
    pub routine: Routine,
    pub graph: Graph,
    /// The positions of the routine's parameters that the graph uses.
    pub inputs: Vec<usize>,
}

/// All that the code of a routine depends on.
#[derive(PartialEq, Eq, Hash)]
struct Specialization {
    routine: Routine,
    states: Arena<ResourceId, Vec<u32>>,
    /// For each argument, its value if that is fixed.
    arguments: Vec<Option<Literal>>,
}

/// What has been decided about the routines of one stage.
#[derive(Default)]
pub(super) struct Inliner {
    inlined_size: usize,
    /// `None` for one that is always inlined.
    specialized: FxHashMap<Specialization, Option<SubroutineId>>,
}

impl Builder<'_> {
    /// Gives the results of a routine that reads resources.
    pub(super) fn call_routine(&mut self, function: FunctionId, routine: Routine, arguments: &[Node]) -> Vec<Node> {
        let resources = &arguments[..routine.resources()];
        if let Some(&index) = resources.iter().find(|&&index| self.folder.graph.literal(index).is_none()) {
            return self.dispatch(function, routine, arguments, index);
        }
        if self.inliner.inlined_size >= INLINED_SIZE
            && let Some(callee) = self.subroutine(function, routine, arguments)
        {
            let inputs = self.folder.graph.subroutines[callee].inputs.iter().map(|&position| arguments[position]);
            let arguments = resources.iter().copied().chain(inputs).collect();
            let results: Vec<_> =
                routine.signature().results.iter().map(|&ty| self.folder.node(ty, Op::Result)).collect();
            self.folder.push(Inst::CallSubroutine { callee, arguments, results: results.clone() });
            return results;
        }
        let before = self.folder.graph.nodes.len();
        let results = self.inline_routine(function, arguments.to_vec());
        let added =
            (before..self.folder.graph.nodes.len()).map(|index| self.folder.graph.nodes[Node::from_index(index)]);
        self.inliner.inlined_size += added.map(|definition| definition.op.size()).sum::<usize>();
        results
    }

    /// Calls a routine with a resource `index` that is not a constant, in one branch for each value that it can have.
    fn dispatch(&mut self, function: FunctionId, routine: Routine, arguments: &[Node], index: Node) -> Vec<Node> {
        let zeros = routine.signature().results.iter().map(|&ty| self.folder.zero(ty)).collect();
        self.candidates(index).into_iter().fold(zeros, |earlier, candidate| {
            let candidate = self.folder.constant(candidate);
            let arguments: Vec<_> = arguments.iter().map(|&it| if it == index { candidate } else { it }).collect();
            let matches = self.folder.compare(Comparison::Equal, index, candidate);
            let then = Folder::region(self, |builder| Exit::Yield(builder.call_routine(function, routine, &arguments)));
            let otherwise = Region { insts: Vec::new(), exit: Exit::Yield(earlier) };
            self.folder.branch(matches, then, otherwise).arguments().to_vec()
        })
    }

    /// The constants that a resource index is selected from, or else every resource that has a state.
    fn candidates(&self, index: Node) -> BTreeSet<u32> {
        let (mut found, mut seen, mut pending) = (BTreeSet::new(), BTreeSet::new(), vec![index]);
        while let Some(node) = pending.pop() {
            match self.folder.graph.nodes[node].op {
                Op::Constant(literal) => _ = found.insert(literal.bits() as u32),
                Op::Select(_, a, b) => pending.extend([a, b].into_iter().filter(|&it| seen.insert(it))),
                _ => {
                    let textures = self.options.resource_states.iter().filter(|(_, state)| !state.is_empty());
                    return textures.map(|(id, _)| id.index() as u32).collect();
                }
            }
        }
        found
    }

    /// The out-of-line copy that suits these arguments, whose resources are constants, unless it must be inlined.
    fn subroutine(&mut self, function: FunctionId, routine: Routine, arguments: &[Node]) -> Option<SubroutineId> {
        let literals: Vec<_> = arguments.iter().map(|&argument| self.folder.graph.literal(argument)).collect();
        let (resources, operands) = literals.split_at(routine.resources());
        let state =
            |index: &Option<Literal>| self.options.resource_states.values().nth((*index)?.bits() as usize).cloned();
        // Zero stands for an operand that is left out, such as a level. Other constants would multiply the copies.
        let zeros = operands.iter().map(|operand| operand.filter(|literal| literal.bits() == 0));
        let key = Specialization {
            routine,
            states: resources.iter().map(state).collect::<Option<_>>()?,
            arguments: (0..resources.len() as u32).map(|index| Some(index.into())).chain(zeros).collect(),
        };
        *self.inliner.specialized.entry(key).or_insert_with_key(|key| {
            specialize(self.options, function, key).map(|subroutine| self.folder.graph.subroutines.push(subroutine))
        })
    }
}

fn specialize(options: BuildOptions<'_>, function: FunctionId, key: &Specialization) -> Option<Subroutine> {
    let options = BuildOptions { resource_states: &key.states, ..options };
    let mut graph = build_graph(options, function, &key.arguments, true).ok()?;
    hoist(&mut graph, |_| false);
    let live = eliminate_dead_code(&mut graph, |_| true);
    hoist_loop_invariants(&mut graph);
    // The resources change from call to call, so what depends on them alone cannot move to the draw's prologue.
    graph.per_call = std::mem::take(&mut graph.per_draw);
    let needs_caller = graph.body.any_inst(|inst| match inst {
        Inst::Let(node) => !graph.nodes[*node].op.is_pure(),
        _ => inst.regions().is_empty(),
    });
    if needs_caller || graph.size() <= TRIVIAL_SIZE {
        return None;
    }
    let inputs = graph.nodes.iter().filter_map(|(node, definition)| match definition.op {
        Op::Input(position) if live[node] => Some(position),
        _ => None,
    });
    Some(Subroutine { routine: key.routine, inputs: inputs.collect(), graph })
}
