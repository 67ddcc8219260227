//! Builds calls: inlines them in a stage, and passes arrays by aliasing wherever that cannot be seen.

use super::build::Builder;
use super::fold::Folder;
use super::frame::{CallArrays, Flow, Frame, Tracked, yielded};
use super::{Array, Exit, Inst, Node, Op, Region};
use qlpipe_mir::{
    self as mir, ArrayId, BinaryOp, Body, Comparison, FunctionId, Linkage, Math, Routine, Scalar, Statement,
};

/// Whether an array parameter is never written, and so can alias the caller's array.
fn only_reads(body: &Body, parameter: ArrayId) -> bool {
    let writes = |statement: &Statement| match statement {
        Statement::StoreElement { array, .. } => *array == parameter,
        Statement::Call { array_references, array_results, .. } => {
            array_references.contains(&parameter) || array_results.contains(&parameter)
        }
        _ => false,
    };
    !body.array_results.contains(&parameter) && !mir::statements(&body.block).any(writes)
}

/// A bound on a routine's result, with room for its error. Ranges cannot follow the reduction of its argument.
fn magnitude_of(routine: Routine) -> Option<u8> {
    match routine {
        Routine::Math(Math::Sin | Math::Cos | Math::Tanh | Math::Asin | Math::Atan) => Some(2),
        Routine::Math(Math::Acos | Math::Atan2) => Some(4),
        _ => None,
    }
}

impl Builder<'_> {
    pub(super) fn call(
        &mut self,
        frame: &mut Frame,
        function: FunctionId,
        arguments: Vec<Tracked>,
        arrays: CallArrays,
    ) -> Flow<Vec<Tracked>> {
        let callee = &self.options.module.functions[function];
        let nodes: Vec<_> = arguments.iter().map(|argument| argument.node).collect();
        let results = match callee.linkage {
            _ if callee.body.is_none() || !self.is_stage => {
                let types = callee.signature.results.iter();
                let results: Vec<_> = types.map(|&ty| self.folder.node(ty, Op::Result)).collect();
                let arrays = arrays.concat();
                self.folder.push(Inst::Call { function, arguments: nodes, arrays, results: results.clone() });
                results
            }
            Linkage::Library(routine) if routine.resources() > 0 => self.call_routine(function, routine, &nodes),
            Linkage::Library(routine) => self.call_math(function, routine, nodes),
            _ => {
                let tracks_inactive = frame.tracks_inactive;
                return self.inline(function, arguments, frame.shared(), &arrays, tracks_inactive);
            }
        };
        let valid = self.active_mask(frame.tracks_inactive);
        Ok(results.into_iter().map(|node| Tracked { node, valid }).collect())
    }

    /// Gives the function's results, and updates `shared`: the globals, and then the budget.
    pub(super) fn inline(
        &mut self,
        id: FunctionId,
        arguments: Vec<Tracked>,
        shared: &mut [Node],
        [from, references, to]: &CallArrays,
        tracks_inactive: bool,
    ) -> Flow<Vec<Tracked>> {
        let function = &self.options.module.functions[id];
        let body = function.body.as_ref().expect("only a definition is inlined");
        let mut frame = Frame {
            body,
            values: body.values.map(|_| None),
            state: body.locals.values().map(|&ty| self.folder.zero(ty)).chain(shared.iter().copied()).collect(),
            valid: vec![None; body.locals.len()],
            tracks_inactive,
            arrays: body.arrays.map(|&shape| self.folder.graph.arrays.push(shape)),
            on_return: self.folder.label(),
            returned: Vec::new(),
            constructs: Vec::new(),
        };
        body.parameters.iter().zip(arguments).for_each(|(&value, argument)| frame.values[value] = Some(argument));
        body.array_references.iter().zip(references).for_each(|(&own, &array)| frame.arrays[own] = array);
        body.global_arrays.iter().for_each(|(own, global)| frame.arrays[*own] = self.global_arrays[global]);
        for (&parameter, &argument) in body.array_parameters.iter().zip(from) {
            // The callee can write a global array under its own name.
            if only_reads(body, parameter) && !self.global_arrays.values().any(|&global| global == argument) {
                frame.arrays[parameter] = argument;
            } else {
                self.fill(frame.arrays[parameter], Some(argument));
            }
        }
        let first = self.folder.next_node();
        let region = Folder::region(self, |builder| {
            builder.block(&mut frame, &body.block).err().unwrap_or_else(|| {
                frame.return_jump(function.signature.results.iter().map(|&ty| builder.folder.zero(ty).into()).collect())
            })
        });
        let mut results = yielded(self.folder.scope(frame.on_return, region, first))?;
        shared.copy_from_slice(&results.split_off(function.signature.results.len()));
        body.array_results.iter().zip(to).for_each(|(&result, &target)| self.fill(target, Some(frame.arrays[result])));
        if tracks_inactive && body.returns_only_at_end() {
            return Ok(results.into_iter().zip(frame.returned).map(|(node, it)| Tracked { node, ..it }).collect());
        }
        let valid = self.active_mask(tracks_inactive);
        Ok(results.into_iter().map(|node| Tracked { node, valid }).collect())
    }

    /// Shares an earlier call with the same arguments. Value numbering alone would not, where the routine has a branch.
    fn call_math(&mut self, id: FunctionId, routine: Routine, arguments: Vec<Node>) -> Vec<Node> {
        let call = (id, arguments);
        let earlier = self.math_calls.get(&call).filter(|results| results.iter().all(|&it| self.folder.is_visible(it)));
        earlier.cloned().unwrap_or_else(|| {
            let mut results = self.inline_routine(id, call.1.clone());
            if let Some(magnitude) = magnitude_of(routine) {
                results[0] = self.folder.fold(Scalar::F32, Op::Bounded(results[0], magnitude));
            }
            self.math_calls.insert(call, results.clone());
            results
        })
    }

    /// Gives the results of a library routine, which always returns and uses neither globals nor the budget.
    pub(super) fn inline_routine(&mut self, id: FunctionId, arguments: Vec<Node>) -> Vec<Node> {
        let (budget, arguments) = (self.folder.node(Scalar::I32, Op::Budget), arguments.into_iter().map(Tracked::from));
        match self.inline(id, arguments.collect(), &mut [budget], &CallArrays::default(), false) {
            Ok(results) => results.iter().map(|result| result.node).collect(),
            // The stage has exceeded the limit on statements, and will be refused.
            Err(_) => {
                self.options.module.functions[id].signature.results.iter().map(|&ty| self.folder.zero(ty)).collect()
            }
        }
    }

    /// Fills an array with a copy of another, or with zeros.
    pub(super) fn fill(&mut self, to: Array, from: Option<Array>) {
        let shape = self.folder.graph.arrays[to];
        let (label, index) = (self.folder.label(), self.folder.node(Scalar::U32, Op::Result));
        let [zero, one, len] = [0, 1, shape.len].map(|number| self.folder.constant(number));
        let body = Folder::region(&mut self.folder, |folder| {
            let value = match from {
                Some(from) => folder.node(shape.element, Op::Element(from, index)),
                None => folder.zero(shape.element),
            };
            folder.push(Inst::Store { array: to, index, value });
            let next = folder.binary(BinaryOp::Add, index, one);
            let done = folder.compare(Comparison::Equal, next, len);
            let arms = [Exit::Jump(label, Vec::new()), Exit::Yield(vec![next])];
            let [leave, again] = arms.map(|exit| Region { insts: Vec::new(), exit });
            folder.branch(done, leave, again)
        });
        self.folder.push(Inst::Loop { label, carried: vec![index], initial: vec![zero], body });
    }
}
