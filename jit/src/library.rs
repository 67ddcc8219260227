//! Shared libraries, and the functions that each defines itself.
//!
//! `dlsym` alone would also find what a library's dependencies define, and cannot tell a function from a variable. So
//! the names come from the library's own symbol table.

#![allow(unsafe_code, reason = "the dynamic loader is reached through the C library")]

use crate::Error;
use object::{Object, ObjectSymbol, SymbolKind};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::{self, NonNull};

/// A shared library. It stays loaded for the rest of the process, because generated code may call it at any time.
#[derive(Debug)]
pub struct Library {
    path: PathBuf,
    functions: BTreeMap<String, NonNull<c_void>>,
}

/// The first fields of the loader's `struct link_map`.
#[repr(C)]
struct LinkMap {
    base: usize,
    path: *const c_char,
}

impl Library {
    /// Loads the file called `name` if there is one, and otherwise searches as the system's loader does.
    ///
    /// # Safety
    /// This runs the library's initialisers.
    pub unsafe fn open(name: &Path) -> Result<Self, Error> {
        let place = std::path::absolute(name).ok().filter(|path| path.is_file());
        // SAFETY: the caller vouches for the library.
        unsafe { Self::load(place.as_deref().unwrap_or(name)) }
            .map_err(|cause| Error::Library { name: name.display().to_string(), cause: cause.to_string() })
    }

    /// The parts of the C library that a C program links with `-lm -lpthread`.
    pub(crate) fn system() -> Vec<Self> {
        // SAFETY: these are the system's own. A C library that is all one file has none of the other names.
        let load = |name| unsafe { Self::load(Path::new(name)) }.ok();
        ["libm.so.6", "libpthread.so.0", "libc.so.6"].into_iter().filter_map(load).collect()
    }

    unsafe fn load(name: &Path) -> Result<Self, Box<dyn std::error::Error>> {
        if name.as_os_str().is_empty() {
            return Err("the name is empty".into());
        }
        let name = CString::new(name.as_os_str().as_bytes())?;
        // An initialiser may change the floating-point mode, as those of libraries built with `-ffast-math` do.
        let _floats = crate::StandardFloats::enter();
        let mut map: *const LinkMap = ptr::null();
        // SAFETY: `dlinfo` gets a live handle and the place for one pointer. The loader's strings are copied at once.
        let (handle, path) = unsafe {
            let handle = libc::dlopen(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL);
            if handle.is_null() || libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut map).cast()) != 0 {
                return Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into());
            }
            (handle, PathBuf::from(OsStr::from_bytes(CStr::from_ptr((*map).path).to_bytes())))
        };
        let contents = std::fs::read(&path)?;
        let file = object::File::parse(&*contents)?;
        let own = file.dynamic_symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && !symbol.is_undefined());
        let functions = own.filter_map(|symbol| {
            let name = symbol.name().ok()?;
            // SAFETY: the handle is live, and the name outlives the call.
            let address = unsafe { libc::dlsym(handle, CString::new(name).ok()?.as_ptr()) };
            Some((name.to_owned(), NonNull::new(address)?))
        });
        Ok(Self { functions: functions.collect(), path })
    }

    /// The file that was loaded.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The address of a function that this library defines.
    pub fn function(&self, name: &str) -> Option<NonNull<c_void>> {
        self.functions.get(name).copied()
    }

    /// The name and address of each function that it defines.
    pub fn functions(&self) -> impl Iterator<Item = (&str, NonNull<c_void>)> {
        self.functions.iter().map(|(name, &address)| (name.as_str(), address))
    }
}
