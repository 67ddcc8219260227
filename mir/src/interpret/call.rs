//! How calls begin and end.

use std::ops::Range;

use super::frame::Frame;
use super::machine::{Machine, Task};
use super::mask::lanes;
use super::{Error, Returned};
use crate::arena::Handle;
use crate::{ArrayId, Body, Function, Literal, Operand, Statement, Value};

/// How many scalars of each lane the open calls may hold: more than a native stack of 8 MiB does.
const STACK_CELLS: usize = 1 << 24;

/// What a call costs beyond its own storage, so that recursion with empty frames is bounded too.
const FRAME_OVERHEAD: usize = 32;

impl<'a, const N: usize> Machine<'a, N> {
    /// Makes the frame of a call that passes these arrays of the current frame by reference.
    pub fn allocate(
        &mut self,
        function: &'a Function,
        body: &'a Body,
        references: &[ArrayId],
    ) -> Result<Frame<'a>, Error> {
        let (base, arrays, entered) = (self.cells.len(), self.array_starts.len(), self.active);
        let tracks_inactive = self.frame.tracks_inactive && !function.linkage.is_library();
        let frame = Frame { function, body, base, arrays, entered, tracks_inactive };
        let mut end = frame.result(function.signature.results.len());
        if tracks_inactive {
            self.inactive.open_frame(base..end);
        }
        for (id, array) in body.arrays.iter() {
            let reference = body.array_references.iter().position(|&own| own == id);
            let global = body.global_arrays.iter().find(|(own, _)| *own == id);
            self.array_starts.push(match (reference, global) {
                (Some(position), _) => self.array(self.frame, references[position]).start,
                (_, Some(&(_, global))) => self.global_array_starts[global],
                _ => {
                    end += array.len as usize;
                    end - array.len as usize
                }
            });
        }
        if end + FRAME_OVERHEAD * self.callers.len() > STACK_CELLS {
            return Err(Error::StackExhausted(function.span));
        }
        // Clearing a large frame takes time, which a step limit has to bound as well.
        self.spend((end - frame.base) as u64 / 64)?;
        self.cells.resize(end, [0; N]);
        Ok(frame)
    }

    /// Starts a call of a function that has a body.
    pub fn enter(&mut self, call: &'a Statement) -> Result<(), Error> {
        let Statement::Call { callee, arguments, array_arguments, array_references, results, array_results } = call
        else {
            unreachable!("only a call is entered")
        };
        let function = &self.interpreter.module.functions[*callee];
        let body = function.body.as_ref().expect("the module is linked");
        let callee = self.allocate(function, body, array_references)?;
        for (&parameter, &argument) in body.parameters.iter().zip(arguments) {
            self.pass(callee.value(parameter), argument, callee.tracks_inactive);
        }
        for (&parameter, &argument) in body.array_parameters.iter().zip(array_arguments) {
            self.copy(self.array(callee, parameter).start, self.array(self.frame, argument));
        }
        self.tasks.push(Task::Leave(results, array_results));
        self.push_block(&body.block);
        self.callers.push(std::mem::replace(&mut self.frame, callee));
        Ok(())
    }

    pub fn return_from_call(&mut self, results: &[Operand]) {
        let keeps_inactive = self.frame.tracks_inactive && self.frame.body.returns_only_at_end();
        for (index, &result) in results.iter().enumerate() {
            self.pass(self.frame.result(index), result, keeps_inactive);
        }
        self.active = 0;
    }

    pub fn leave(&mut self, results: &[Value], arrays: &[ArrayId]) {
        let callee = std::mem::replace(&mut self.frame, self.callers.pop().expect("a call is open"));
        self.active = callee.entered & !self.stopped;
        let keeps_inactive = callee.tracks_inactive && callee.body.returns_only_at_end();
        for (index, &result) in results.iter().enumerate() {
            let (to, from) = (self.frame.value(result), callee.result(index));
            self.cells[to] = self.cells[from];
            self.set_valid(to, if keeps_inactive { self.inactive.valid(from) } else { self.active });
        }
        for (&to, &from) in arrays.iter().zip(&callee.body.array_results) {
            self.copy(self.array(self.frame, to).start, self.array(callee, from));
        }
        self.cells.truncate(callee.base);
        self.array_starts.truncate(callee.arrays);
    }

    pub fn returned(&self, lane: usize) -> Returned {
        let Frame { function, body, .. } = self.frame;
        let scalar = |(index, &ty)| Literal::from_bits(ty, self.cells[self.frame.result(index)][lane]);
        let array = |&array: &ArrayId| {
            let element = |cell: usize| Literal::from_bits(body.arrays[array].element, self.cells[cell][lane]);
            self.array(self.frame, array).map(element).collect()
        };
        Returned {
            scalars: function.signature.results.iter().enumerate().map(scalar).collect(),
            arrays: body.array_results.iter().map(array).collect(),
        }
    }

    pub fn array(&self, frame: Frame<'_>, array: ArrayId) -> Range<usize> {
        let start = self.array_starts[frame.arrays + array.index()];
        start..start + frame.body.arrays[array].len as usize
    }

    fn copy(&mut self, to: usize, from: Range<usize>) {
        if self.active == Self::ALL {
            return self.cells.copy_within(from, to);
        }
        for (offset, cell) in from.enumerate() {
            for lane in lanes::<N>(self.active) {
                self.cells[to + offset][lane] = self.cells[cell][lane];
            }
        }
    }
}
