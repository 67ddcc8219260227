//! Any bytes give either a shader that MIR's verifier accepts, or an error that can be shown.

#![no_main]

use std::path::Path;

use libfuzzer_sys::fuzz_target;
use qlpipe_lang::StandardLibrary;
use qlpipe_mir::diagnostic::Style;
use qlpipe_spirv::{Bindings, Module, Options, Stage, sources, translate};

fuzz_target!(|bytes: &[u8]| {
    let Ok(module) = Module::from_bytes(bytes) else { return };
    let stages: Vec<_> = module.entry_points().iter().take(2).map(|entry| Stage::new(&module, entry)).collect();
    if stages.is_empty() {
        return;
    }
    let sources = sources(Path::new("a.spv"), &stages);
    for (bindings, trace) in [(Bindings::BySlot, None), (Bindings::ByName, Some(&sources))] {
        let options = Options { trace, checks: trace.is_some(), ..Options::new(&StandardLibrary, bindings) };
        if let Err(error) = translate(&stages, &options) {
            assert!(!error.message.contains("invalid MIR"), "{}", error.message);
            sources.render_all(&[error], Style::Plain);
        }
    }
});
