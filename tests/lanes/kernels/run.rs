//! Runs a dispatch in the interpreter, and by calling its kernel.

#![allow(unsafe_code, reason = "calls generated code")]

use super::generator::Kernel;
use qlpipe::Machine;
use qlpipe_jit::abi::{Bindings, BufferView, ComputeJob, FaultRecord, MAX_LANES, Request, Words, Worker};
use qlpipe_jit::{Build, Imports, Specification, Tier};
use qlpipe_mir::arena::Handle;
use qlpipe_mir::interpret::{Error, Host, Interpreter};
use qlpipe_mir::{BufferId, Fault, FaultId};
use std::ffi::c_void;
use std::sync::atomic::AtomicBool;

/// What is added to each workgroup's id.
pub const BASE: [u32; 3] = [5, 0, 1];
/// Bytes on both sides of each buffer, which no access may change or read.
const GUARD: [u8; 64] = [0xa5; 64];

/// The buffers, or the position in the dispatch of the first invocation to fault.
pub type Ending = Result<Vec<Vec<u8>>, (u32, Fault)>;

struct Buffers(Vec<Vec<u8>>);

impl Host for Buffers {
    fn buffer(&mut self, buffer: BufferId) -> &mut [u8] {
        self.0.get_mut(buffer.index()).map_or(&mut [], Vec::as_mut_slice)
    }
}

pub fn interpreted(kernel: &Kernel) -> Ending {
    let (stage, [columns, rows, layers]) = (kernel.shader.compute.as_ref().unwrap(), kernel.workgroups);
    let interpreter =
        Interpreter { loop_budget: Some(kernel.budget.into()), ..Interpreter::new(&kernel.shader.module) };
    let mut buffers = Buffers(kernel.buffers.clone());
    for number in 0..columns * rows * layers {
        let id = [BASE[0] + number % columns, BASE[1] + number / columns % rows, BASE[2] + number / columns / rows];
        match interpreter.run_workgroup(stage, id, kernel.workgroups, &mut buffers) {
            Err((index, Error::Fault(fault))) => return Err((number * stage.invocations() + index, fault)),
            other => other.unwrap(),
        }
    }
    Ok(buffers.0)
}

unsafe extern "C" fn refuse(_: *mut c_void, _: Request, _: u32, _: u32, _: *mut u64) -> bool {
    false
}

pub fn compiled(kernel: &Kernel, machine: Machine) -> Ending {
    let (shader, state, imports) = (&kernel.shader, &Default::default(), &Imports::new());
    let tier = if machine.registers.is_some() { Tier::Optimized } else { Tier::Quick };
    let kernels =
        Specification { shader, state, imports, machine }.compile(Build::Whole(tier), None, "kernel").unwrap();
    assert!(kernels.layout.side_effects.compute && !kernels.layout.side_effects.vertex);
    let mut guarded: Vec<_> = kernel.buffers.iter().map(|bytes| [&GUARD, &bytes[..], &GUARD].concat()).collect();
    let view = |bytes: &mut Vec<u8>| BufferView::new(bytes[GUARD.len()..].as_mut_ptr(), bytes.len() - 2 * GUARD.len());
    let views: Vec<_> = guarded.iter_mut().map(view).collect();
    let (uniforms, mut hoisted) = (Words::from(&[][..]), vec![0; kernels.layout.hoisted_slots]);
    // SAFETY: zero is a valid value for each of its numbers and pointers.
    let zeroed = unsafe { std::mem::zeroed() };
    let (buffers, hoisted, budget) = (views.as_ptr(), hoisted.as_mut_ptr(), kernel.budget as i32);
    let bindings = Bindings { uniforms: uniforms.view(), buffers, hoisted, budget, ..zeroed };
    let mut scratch = vec![0xee_u8; kernels.layout.scratch_bytes];
    scratch.extend(GUARD);
    let mut faults = [FaultRecord::default(); MAX_LANES + 1];
    let mut worker = Worker {
        cancelled: &AtomicBool::new(false),
        scratch: scratch.as_mut_ptr(),
        serve: refuse,
        host: std::ptr::null_mut(),
        samples_passed: Default::default(),
        unprinted: 0,
        faulted: 0,
        faults: &raw mut faults,
    };
    // SAFETY: the shader has no resources, and its buffers and hoisted slots are all there.
    unsafe { kernels.prologue.unwrap()(&bindings) };
    let (total, invocations) = (kernel.workgroups.iter().product(), shader.compute.as_ref().unwrap().invocations());
    for first in (0..total).step_by(3) {
        let job =
            ComputeJob { first: first.into(), count: 3.min(total - first), workgroups: kernel.workgroups, base: BASE };
        // SAFETY: as above, and the scratch memory is as large as the layout asks.
        let done = unsafe { kernels.compute.unwrap()(&bindings, &mut worker, &job) };
        if worker.faulted != 0 {
            let lane = worker.faulted.trailing_zeros();
            let fault = FaultId::from_index(faults[lane as usize].fault as usize);
            return Err((first * invocations + done + lane, shader.module.faults[fault].clone()));
        }
        assert_eq!(done, job.count * invocations);
    }
    assert!(
        scratch.ends_with(&GUARD) && guarded.iter().all(|bytes| bytes.starts_with(&GUARD) && bytes.ends_with(&GUARD))
    );
    Ok(guarded.iter().map(|bytes| bytes[GUARD.len()..bytes.len() - GUARD.len()].to_vec()).collect())
}

pub fn difference(expected: &Ending, found: &Ending) -> Option<String> {
    let (Ok(expected), Ok(found)) = (expected, found) else {
        let [expected, found] = [expected, found].map(|ending| ending.as_ref().err());
        return (expected != found).then(|| format!("the fault is {found:?}, not {expected:?}"));
    };
    expected.iter().zip(found).enumerate().find_map(|(buffer, (expected, found))| {
        let at = (0..expected.len()).find(|&at| expected[at] != found[at])?;
        Some(format!("byte {at} of buffer {buffer} is {}, not {}", found[at], expected[at]))
    })
}
