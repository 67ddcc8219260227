//! Lets the interpreter call C: a small generated function for each import takes its arguments from memory.

#![allow(unsafe_code, reason = "calls generated code")]

use super::{Symbols, imports};
use crate::llvm::{self, Artifact, LoadedCode, Tuning};
use crate::{Error, Machine, Width};
use qlpipe_mir::{Function, Literal, Module, Scalar};
use rustc_hash::FxHashMap;
use std::time::Instant;

/// Takes a word for each argument, and leaves the result in the first.
type Thunk = unsafe extern "C" fn(*mut u64);

/// A way to call each import of a module.
#[derive(Debug)]
pub struct Thunks {
    thunks: FxHashMap<String, Thunk>,
    _code: LoadedCode,
}

fn thunk_name(import: &str) -> String {
    format!("qlpipe.thunk.{import}")
}

impl Thunks {
    /// Fails unless `symbols` has every import.
    pub fn new(module: &Module, symbols: &Symbols) -> Result<Self, Error> {
        symbols.check(module)?;
        // Declarations of one symbol agree in their types.
        let signatures: FxHashMap<_, _> =
            imports(module).map(|(_, function)| (function.name.as_str(), &function.signature)).collect();
        let machine = Machine::new(Width::Bits128);
        let object = llvm::generate(machine, Artifact::Object, &Tuning::default(), Instant::now(), |code| {
            for (name, signature) in &signatures {
                let [words] = code.kernel(&thunk_name(name), ["words"], false);
                let load = |(position, &ty)| words.at(position * size_of::<u64>()).load(Scalar::U64, 1).narrow_bits(ty);
                let arguments: Vec<_> =
                    signature.parameters.iter().enumerate().map(|it| load(it).canonical()).collect();
                if let Some(result) = code.call_c(name, signature, &arguments) {
                    words.store(result.widen_bits());
                }
                code.ret(None);
            }
        })?;
        let code = LoadedCode::new(&[object.bytes], |name| symbols.function(name))?;
        // SAFETY: each was defined above with this type.
        let find = |name: &str| Ok((name.to_owned(), unsafe { code.function(&thunk_name(name))? }));
        Ok(Self { thunks: signatures.into_keys().map(find).collect::<Result<_, Error>>()?, _code: code })
    }

    /// Calls one of the module's imports, and returns its result if it has one.
    ///
    /// # Safety
    /// The declaration is true of the C function, which allows these arguments.
    pub unsafe fn call(&self, function: &Function, arguments: &[Literal]) -> Option<Literal> {
        assert_eq!(arguments.len(), function.signature.parameters.len());
        let mut words: Vec<u64> = arguments.iter().map(|argument| argument.bits()).chain([0]).collect();
        // SAFETY: there is a word for each parameter and at least one, and the caller vouches for the function.
        unsafe { self.thunks[&function.name](words.as_mut_ptr()) };
        function.signature.results.first().map(|&ty| Literal::from_bits(ty, words[0]))
    }
}
