//! Loads an object file into this process with ORC.
//!
//! Each pipeline or program gets an LLJIT of its own, so that names never clash, threads share nothing, and dropping it frees all.

#![allow(unsafe_code, reason = "ORC is reached through LLVM's C API")]

use crate::Error;
use inkwell::llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use inkwell::llvm_sys::error::{LLVMConsumeError, LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::orc2::{self, lljit};
use object::{Object, ObjectSymbol};
use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_void};
use std::ptr::{self, NonNull};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// Machine code in executable memory.
#[derive(Debug)]
pub(crate) struct LoadedCode(lljit::LLVMOrcLLJITRef);

// SAFETY: an LLJIT is tied to no thread, and its execution session locks around every look-up.
unsafe impl Send for LoadedCode {}
// SAFETY: as above.
unsafe impl Sync for LoadedCode {}

/// # Safety
/// `error` is null, or an error that nothing has consumed.
unsafe fn check(error: LLVMErrorRef) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: taking the message consumes the error, and the message is ours to dispose of.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(Error::Llvm(text))
    }
}

fn c_string(name: &str) -> Result<CString, Error> {
    CString::new(name).map_err(|_| Error::Llvm(format!("the symbol {name:?} holds a NUL")))
}

/// A loader that was made ahead of its use.
fn spare() -> MutexGuard<'static, Option<LoadedCode>> {
    static SPARE: Mutex<Option<LoadedCode>> = Mutex::new(None);
    SPARE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work`. The first time, another thread meanwhile starts LLVM's loader, which takes about as long as checking a
/// small shader.
pub fn while_llvm_starts<T>(work: impl FnOnce() -> T) -> T {
    static STARTED: Once = Once::new();
    std::thread::scope(|scope| {
        // If this fails, loading will too, and will say why.
        let start = || *spare() = LoadedCode::empty().ok();
        STARTED.call_once(|| _ = std::thread::Builder::new().spawn_scoped(scope, start));
        work()
    })
}

impl LoadedCode {
    fn empty() -> Result<Self, Error> {
        super::backend::initialize();
        let mut jit = ptr::null_mut();
        // SAFETY: a null builder asks for the defaults.
        unsafe { check(lljit::LLVMOrcCreateLLJIT(&mut jit, ptr::null_mut()))? };
        Ok(Self(jit))
    }

    /// Loads objects. Every symbol that they import must be one that `resolve` knows: left to itself, LLJIT would take
    /// any that the process happens to have.
    pub fn new(objects: &[Vec<u8>], resolve: impl Fn(&str) -> Option<NonNull<c_void>>) -> Result<Self, Error> {
        let taken = spare().take();
        let loaded = taken.map_or_else(Self::empty, Ok)?;
        let jit = loaded.0;

        let mut imports = BTreeSet::new();
        for object in objects {
            let file = object::File::parse(&object[..]).map_err(|error| Error::Llvm(error.to_string()))?;
            imports.extend(file.symbols().filter(ObjectSymbol::is_undefined).filter_map(|symbol| symbol.name().ok()));
            // SAFETY: the JIT takes over the buffer, which is a copy.
            unsafe {
                let buffer =
                    LLVMCreateMemoryBufferWithMemoryRangeCopy(object.as_ptr().cast(), object.len(), c"qlpipe".as_ptr());
                check(lljit::LLVMOrcLLJITAddObjectFile(jit, lljit::LLVMOrcLLJITGetMainJITDylib(jit), buffer))?;
            }
        }
        for name in imports {
            let address =
                resolve(name).ok_or_else(|| Error::Llvm(format!("the code imports `{name}`, which is not bound")))?;
            loaded.define(name, address)?;
        }
        Ok(loaded)
    }

    fn define(&self, name: &str, address: NonNull<c_void>) -> Result<(), Error> {
        let name = c_string(name)?;
        let exported = orc2::LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported as u8;
        let flags = orc2::LLVMJITSymbolFlags { GenericFlags: exported, TargetFlags: 0 };
        let symbol = orc2::LLVMJITEvaluatedSymbol { Address: address.as_ptr() as u64, Flags: flags };
        // SAFETY: the unit takes over the interned name, and the library takes over the unit.
        unsafe {
            let mut pair = orc2::LLVMOrcCSymbolMapPair {
                Name: lljit::LLVMOrcLLJITMangleAndIntern(self.0, name.as_ptr()),
                Sym: symbol,
            };
            let unit = orc2::LLVMOrcAbsoluteSymbols(&mut pair, 1);
            check(orc2::LLVMOrcJITDylibDefine(lljit::LLVMOrcLLJITGetMainJITDylib(self.0), unit))
        }
    }

    /// The function of that name, for as long as `self` lives.
    ///
    /// # Safety
    /// `F` is a function pointer type that matches the definition.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, Error> {
        const { assert!(size_of::<F>() == size_of::<u64>()) };
        // SAFETY: the caller vouches for the type.
        Ok(unsafe { std::mem::transmute_copy(&self.address(name)?) })
    }

    pub fn address(&self, name: &str) -> Result<u64, Error> {
        let (name, mut address) = (c_string(name)?, 0);
        // SAFETY: the JIT is alive.
        unsafe { check(lljit::LLVMOrcLLJITLookup(self.0, &mut address, name.as_ptr()))? };
        Ok(address)
    }
}

impl Drop for LoadedCode {
    fn drop(&mut self) {
        // SAFETY: nothing uses the JIT after this. Consuming a null error does nothing.
        unsafe { LLVMConsumeError(lljit::LLVMOrcDisposeLLJIT(self.0)) };
    }
}
