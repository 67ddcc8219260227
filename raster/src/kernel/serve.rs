//! Serves what generated code asks of the host: printing, and calls of closures.

#![allow(unsafe_code, reason = "is called by generated code")]

use crate::context::{BoundPipeline, Log};
use crate::record::{Error, HostBinding, Invocation};
use qlpipe_jit::abi::Request;
use qlpipe_mir::arena::Handle;
use qlpipe_mir::{FormatId, FunctionId, Literal};
use std::cell::OnceCell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What [`serve`] needs to know.
pub(super) struct Host<'a> {
    pub log: &'a Log,
    pub bound: &'a BoundPipeline<'a>,
    /// The position of the draw or the dispatch in its pass.
    pub index: usize,
    /// The invocation at a position in the job.
    pub identify: &'a dyn Fn(usize) -> Invocation,
    /// Orders this job among those that run the same vertex or pixel. A tile's jobs take numbers as they come.
    pub rank: OnceCell<u64>,
}

/// # Safety
/// `host` is the worker's, and `words` has an entry for each argument, and at least one.
pub(super) unsafe extern "C" fn serve(
    host: *mut c_void,
    request: Request,
    index: u32,
    position: u32,
    words: *mut u64,
) -> bool {
    // SAFETY: `call` keeps the host alive while the kernel runs.
    let Host { log, bound, index: draw, identify, rank } = unsafe { &*host.cast::<Host<'_>>() };
    // SAFETY: `count` is the number of arguments, for each of which generated code has stored a word.
    let arguments = |count: usize| unsafe { std::slice::from_raw_parts(words, count) };
    let module = &bound.pipeline.shader.module;
    match request {
        Request::Print => {
            let (format, invocation) = (FormatId::from_index(index as usize), identify(position as usize));
            let run = (*rank.get_or_init(|| log.next_rank()), position);
            let reply = log.print((*draw, invocation), run, format, || {
                let types = module.formats[format].argument_types();
                types.iter().zip(arguments(types.len())).map(|(&ty, &bits)| Literal::from_bits(ty, bits)).collect()
            });
            // SAFETY: there is at least one word.
            unsafe { words.write(reply as u64) };
        }
        Request::Call => {
            let id = FunctionId::from_index(index as usize);
            let Some(HostBinding::Closure(closure)) = bound.pipeline.host_bindings.get(&id) else { return false };
            match catch_unwind(AssertUnwindSafe(|| closure(arguments(module.functions[id].signature.parameters.len()))))
            {
                // SAFETY: there is at least one word.
                Ok(result) => unsafe { words.write(result) },
                Err(payload) => {
                    let text = payload
                        .downcast_ref::<String>()
                        .map(String::as_str)
                        .or(payload.downcast_ref::<&str>().copied());
                    let message = text.unwrap_or("(not with text)").to_owned();
                    log.abandon(Error::HostPanic { function: module.functions[id].name.clone(), message });
                }
            }
        }
    }
    !log.is_abandoned()
}
