//! Runs the invocations of a workgroup in turn, from one barrier to the next.

use super::machine::{Environment, Machine, Pause};
use super::{Error, Host, Interpreter, Lane, Outcome};
use crate::{ComputeInput, ComputeStage, Literal};

impl Interpreter<'_> {
    /// Runs the workgroup at `id` in a dispatch of `count`. From one barrier to the next, its invocations run in the
    /// order of their local index: one at a time, or in a stage that broadcasts, a subgroup at a time.
    ///
    /// # Errors
    /// The first error, with the local index of its invocation.
    pub fn run_workgroup(
        &self,
        stage: &ComputeStage,
        id: [u32; 3],
        count: [u32; 3],
        host: &mut dyn Host,
    ) -> Result<(), (u32, Error)> {
        match self.module.broadcasts(stage.function) {
            true => self.run_in_lockstep::<{ crate::SUBGROUP_SIZE as usize }>(stage, id, count, host),
            false => self.run_in_lockstep::<1>(stage, id, count, host),
        }
    }

    /// Runs a workgroup `N` invocations at a time.
    fn run_in_lockstep<const N: usize>(
        &self,
        stage: &ComputeStage,
        id: [u32; 3],
        count: [u32; 3],
        host: &mut dyn Host,
    ) -> Result<(), (u32, Error)> {
        let loop_budget = self.loop_budget.map(|budget| budget / u64::from(stage.budget_divisor(self.module)));
        let arguments = |index: u32| {
            let size = |axis: u8| stage.workgroup_size[usize::from(axis)];
            let local = |axis| index / stage.local_stride(axis) % size(axis);
            let argument = |input: &ComputeInput| match *input {
                ComputeInput::GlobalId(axis) => {
                    id[usize::from(axis)].wrapping_mul(size(axis)).wrapping_add(local(axis))
                }
                ComputeInput::LocalId(axis) => local(axis),
                ComputeInput::LocalIndex => index,
                ComputeInput::WorkgroupId(axis) => id[usize::from(axis)],
                ComputeInput::WorkgroupCount(axis) => count[usize::from(axis)],
            };
            stage.inputs.iter().map(argument).map(Literal::from).collect::<Vec<_>>()
        };
        let start = |first: u32| {
            let arguments: [_; N] = std::array::from_fn(|lane| arguments(first + lane as u32));
            let lanes = arguments.each_ref().map(|arguments| Lane { arguments, helper: false });
            let mut machine =
                Machine::new(Self { loop_budget, ..*self }, stage.function, lanes).map_err(|error| (first, error))?;
            machine.is_quad = false;
            machine.active >>= (first + N as u32).saturating_sub(stage.invocations());
            Ok((first, machine))
        };
        let mut machines = (0..stage.invocations()).step_by(N).map(start).collect::<Result<Vec<_>, _>>()?;
        let environment = &mut Environment { host, workgroup_memory: &mut vec![0; stage.workgroup_bytes as usize] };
        let mut is_waiting = true;
        while std::mem::take(&mut is_waiting) {
            for (first, machine) in &mut machines {
                is_waiting |= machine.run(environment).map_err(|error| (*first, error))? == Pause::AtBarrier;
                for lane in 0..N {
                    if let Outcome::Faulted(fault) = machine.outcome(lane) {
                        return Err((*first + lane as u32, Error::Fault(fault)));
                    }
                }
            }
        }
        Ok(())
    }
}
