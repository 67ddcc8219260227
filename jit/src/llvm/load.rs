//! Loads object files into this process with ORC.
//!
//! The process has one LLJIT. Each pipeline or program gets a JITDylib of its own in it, so that names never clash.
//! Dropping the code clears its JITDylib, which unmaps the memory, and keeps the empty JITDylib for the next load: the C
//! API cannot remove one.

#![allow(unsafe_code, reason = "ORC is reached through LLVM's C API")]

use super::permit::CompilePermit;
use crate::Error;
use crate::headroom;
use inkwell::llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::orc2::{self, lljit};
use object::{Object, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashMap;
use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};
use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_void};
use std::ptr::{self, NonNull};
use std::sync::{Mutex, Once, PoisonError, mpsc};

/// What starting the loader, linking some objects or removing them may allocate, in small blocks.
const LOADER_BYTES: usize = 1 << 20;

/// Machine code in executable memory.
#[derive(Debug)]
pub(crate) struct LoadedCode {
    dylib: Dylib,
    functions: FxHashMap<String, u64>,
}

#[derive(Clone, Copy, Debug)]
struct Dylib(orc2::LLVMOrcJITDylibRef);

// SAFETY: a JITDylib is tied to no thread, and is used only under the loader's lock.
unsafe impl Send for Dylib {}
// SAFETY: as above.
unsafe impl Sync for Dylib {}

struct Loader {
    jit: lljit::LLVMOrcLLJITRef,
    empty_dylibs: Vec<Dylib>,
    /// How many JITDylibs have been made. Each needs a name of its own.
    dylib_count: usize,
}

// SAFETY: an LLJIT is tied to no thread.
unsafe impl Send for Loader {}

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

/// Runs `work` with the process's loader, which is started on first use.
fn with_loader<T>(work: impl FnOnce(&mut Loader) -> Result<T, Error>) -> Result<T, Error> {
    static LOADER: Mutex<Option<Loader>> = Mutex::new(None);
    let _permit = CompilePermit::take(headroom::for_small_blocks(LOADER_BYTES))?;
    match &mut *LOADER.lock().unwrap_or_else(PoisonError::into_inner) {
        Some(loader) => work(loader),
        none => work(none.insert(Loader::new()?)),
    }
}

/// Runs `work`. The first time, another thread meanwhile starts LLVM's loader, which takes about as long as checking a
/// small shader.
pub fn while_llvm_starts<T>(work: impl FnOnce() -> T) -> T {
    static STARTED: Once = Once::new();
    std::thread::scope(|scope| {
        // If the thread or the loader cannot start, the first load tries again and reports the error.
        STARTED.call_once(|| _ = std::thread::Builder::new().spawn_scoped(scope, || with_loader(|_| Ok(()))));
        work()
    })
}

/// Makes one page executable as ORC will. ORC would report a refusal only as symbols that failed to materialise.
pub fn require_executable_memory() -> Result<(), Error> {
    // SAFETY: the page is fresh, and nothing else refers to it.
    let outcome = unsafe {
        mm::mmap_anonymous(ptr::null_mut(), 1, ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE)
            .and_then(|page| mm::mprotect(page, 1, MprotectFlags::READ | MprotectFlags::EXEC).and(mm::munmap(page, 1)))
    };
    outcome.map_err(|cause| Error::ExecutableMemory(cause.into()))
}

impl Loader {
    fn new() -> Result<Self, Error> {
        super::backend::initialize();
        let mut jit = ptr::null_mut();
        // SAFETY: a null builder asks for the defaults.
        unsafe { check(lljit::LLVMOrcCreateLLJIT(&mut jit, ptr::null_mut()))? };
        Ok(Self { jit, empty_dylibs: Vec::new(), dylib_count: 0 })
    }

    fn session(&self) -> orc2::LLVMOrcExecutionSessionRef {
        // SAFETY: the JIT is never disposed of.
        unsafe { lljit::LLVMOrcLLJITGetExecutionSession(self.jit) }
    }

    /// A JITDylib that links against nothing else, so that code cannot reach symbols that the process happens to have.
    fn take_dylib(&mut self) -> Dylib {
        self.empty_dylibs.pop().unwrap_or_else(|| {
            self.dylib_count += 1;
            let name = CString::new(format!("qlpipe.{}", self.dylib_count)).expect("a number holds no NUL");
            // SAFETY: no other JITDylib has the name, which is copied.
            Dylib(unsafe { orc2::LLVMOrcExecutionSessionCreateBareJITDylib(self.session(), name.as_ptr()) })
        })
    }

    fn release_dylib(&mut self, dylib: Dylib) -> Result<(), Error> {
        // SAFETY: its owner has been dropped, so none of its code is running.
        unsafe {
            check(orc2::LLVMOrcJITDylibClear(dylib.0))?;
            orc2::LLVMOrcSymbolStringPoolClearDeadEntries(orc2::LLVMOrcExecutionSessionGetSymbolStringPool(
                self.session(),
            ));
        }
        self.empty_dylibs.push(dylib);
        Ok(())
    }

    /// The caller owns the reference.
    fn intern(&self, name: &str) -> Result<orc2::LLVMOrcSymbolStringPoolEntryRef, Error> {
        let name = CString::new(name).map_err(|_| Error::Llvm(format!("the symbol {name:?} holds a NUL")))?;
        // SAFETY: the name is copied.
        Ok(unsafe { lljit::LLVMOrcLLJITMangleAndIntern(self.jit, name.as_ptr()) })
    }

    fn add_object(&self, dylib: Dylib, object: &[u8]) -> Result<(), Error> {
        // SAFETY: the JIT takes over the buffer, which is a copy.
        unsafe {
            let buffer =
                LLVMCreateMemoryBufferWithMemoryRangeCopy(object.as_ptr().cast(), object.len(), c"qlpipe".as_ptr());
            check(lljit::LLVMOrcLLJITAddObjectFile(self.jit, dylib.0, buffer))
        }
    }

    fn define(&self, dylib: Dylib, name: &str, address: NonNull<c_void>) -> Result<(), Error> {
        let exported = orc2::LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported as u8;
        let flags = orc2::LLVMJITSymbolFlags { GenericFlags: exported, TargetFlags: 0 };
        let symbol = orc2::LLVMJITEvaluatedSymbol { Address: address.as_ptr() as u64, Flags: flags };
        let mut pair = orc2::LLVMOrcCSymbolMapPair { Name: self.intern(name)?, Sym: symbol };
        // SAFETY: the unit takes over the interned name, and the JITDylib takes over the unit.
        unsafe { check(orc2::LLVMOrcJITDylibDefine(dylib.0, orc2::LLVMOrcAbsoluteSymbols(&mut pair, 1))) }
    }

    /// The address of a symbol. The first look-up in an object links it.
    fn look_up(&self, dylib: Dylib, name: &str) -> Result<u64, Error> {
        type Reply = mpsc::Sender<Result<u64, Error>>;
        extern "C" fn reply(error: LLVMErrorRef, found: orc2::LLVMOrcCSymbolMapPairs, _: usize, sender: *mut c_void) {
            // SAFETY: ORC calls this once, with the box from below, and with either an error or the one symbol.
            _ = unsafe { Box::from_raw(sender.cast::<Reply>()).send(check(error).map(|()| (*found).Sym.Address)) };
        }
        let mut order = orc2::LLVMOrcCJITDylibSearchOrderElement {
            JD: dylib.0,
            JDLookupFlags: orc2::LLVMOrcJITDylibLookupFlags::LLVMOrcJITDylibLookupFlagsMatchAllSymbols,
        };
        let mut symbol = orc2::LLVMOrcCLookupSetElement {
            Name: self.intern(name)?,
            LookupFlags: orc2::LLVMOrcSymbolLookupFlags::LLVMOrcSymbolLookupFlagsRequiredSymbol,
        };
        let (kind, (sender, receiver)) = (orc2::LLVMOrcLookupKind::LLVMOrcLookupKindStatic, mpsc::channel());
        let sender = Box::into_raw(Box::<Reply>::new(sender)).cast();
        // SAFETY: both lists have one element. The look-up takes over the interned name.
        unsafe {
            orc2::LLVMOrcExecutionSessionLookup(self.session(), kind, &mut order, 1, &mut symbol, 1, reply, sender);
        }
        receiver.recv().expect("ORC replies to every look-up")
    }
}

impl LoadedCode {
    /// Loads objects. Every symbol that they import must be one that `resolve` knows.
    pub fn new(objects: &[Vec<u8>], resolve: impl Fn(&str) -> Option<NonNull<c_void>>) -> Result<Self, Error> {
        require_executable_memory()?;
        let (mut imports, mut exports) = (BTreeSet::new(), Vec::new());
        for object in objects {
            let file = object::File::parse(&object[..]).map_err(|error| Error::Llvm(error.to_string()))?;
            imports.extend(file.symbols().filter(ObjectSymbol::is_undefined).filter_map(|symbol| symbol.name().ok()));
            let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_global());
            exports.extend(functions.filter(ObjectSymbol::is_definition).filter_map(|symbol| symbol.name().ok()));
        }
        let unbound = |name| Error::Llvm(format!("the code imports `{name}`, which is not bound"));
        let imports = imports.into_iter().map(|name| Ok((name, resolve(name).ok_or_else(|| unbound(name))?)));
        let imports = imports.collect::<Result<Vec<_>, Error>>()?;

        let mut code = Self { dylib: with_loader(|loader| Ok(loader.take_dylib()))?, functions: FxHashMap::default() };
        code.functions = with_loader(|loader| {
            objects.iter().try_for_each(|object| loader.add_object(code.dylib, object))?;
            imports.into_iter().try_for_each(|(name, address)| loader.define(code.dylib, name, address))?;
            exports.into_iter().map(|name| Ok((name.to_owned(), loader.look_up(code.dylib, name)?))).collect()
        })?;
        Ok(code)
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
        self.functions.get(name).copied().ok_or_else(|| Error::Llvm(format!("the code does not define `{name}`")))
    }
}

impl Drop for LoadedCode {
    /// If ORC has no room to work in, or the process is exiting, the code stays mapped.
    fn drop(&mut self) {
        _ = with_loader(|loader| loader.release_dylib(self.dylib));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llvm::{Artifact, Tuning, generate};
    use crate::{Machine, Width};

    fn returning(number: u32) -> Vec<u8> {
        let (machine, now) = (Machine::new(Width::Bits128), std::time::Instant::now());
        let emitted = generate(machine, Artifact::Object, &Tuning::default(), now, |code| {
            code.kernel("number", [], true);
            code.ret(Some(code.literal(number)));
        });
        emitted.unwrap().bytes
    }

    fn is_executable(address: u64) -> bool {
        std::fs::read_to_string("/proc/self/maps").unwrap().lines().any(|line| {
            let fields: Vec<_> = line.splitn(3, ['-', ' ']).collect();
            let [start, end] = [0, 1].map(|field| u64::from_str_radix(fields[field], 16).unwrap());
            (start..end).contains(&address) && fields[2].starts_with("r-x")
        })
    }

    #[test]
    fn names_do_not_clash_and_dropping_frees_the_code() {
        let objects = [0, 1, 2].map(|number| [returning(number)]);
        for _ in 0..300 {
            let loaded = objects.each_ref().map(|objects| LoadedCode::new(objects, |_| None).unwrap());
            // SAFETY: `returning` defines the function with this type.
            let call = |code: &LoadedCode| unsafe { code.function::<extern "C" fn() -> u32>("number").unwrap()() };
            assert_eq!(loaded.each_ref().map(call), [0, 1, 2]);
            let addresses = loaded.each_ref().map(|code| code.address("number").unwrap());
            assert_eq!(addresses.map(is_executable), [true; 3]);
            drop(loaded);
            assert_eq!(addresses.map(is_executable), [false; 3]);
        }
        assert!(with_loader(|loader| Ok(loader.dylib_count)).unwrap() < 10);
    }
}
