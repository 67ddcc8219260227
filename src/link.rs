//! `--link`: the libraries that extern declarations are bound to.

#![allow(unsafe_code, reason = "the user is responsible for the libraries and declarations, as with a C compiler")]

use std::path::PathBuf;

use qlpipe::HostFunctions;
use qlpipe_jit::Library;
use qlpipe_jit::program::{Symbols, is_static};

use crate::console::{Outcome, Stop};

#[derive(clap::Args)]
pub struct LinkArguments {
    /// Bind extern declarations to the functions of a shared library, such as libm.so.6 or ./mine.so
    #[arg(long = "link", value_name = "LIBRARY", help_heading = "Linking")]
    pub libraries: Vec<PathBuf>,
}

impl LinkArguments {
    /// What a shader may call: the libraries' own functions and nothing else. The first to define a name wins.
    pub fn host_functions(&self) -> Outcome<HostFunctions> {
        // SAFETY: the user vouches for the library and for the declarations.
        self.shared()?.iter().try_fold(HostFunctions::new(), |bound, library| Ok(unsafe { bound.link(library)? }))
    }

    /// What a program may call: the same, and then the C library.
    pub fn symbols(&self) -> Outcome<Symbols> {
        // SAFETY: as above.
        let libraries: Result<Vec<_>, _> = self.shared()?.iter().map(|name| unsafe { Library::open(name) }).collect();
        Ok(Symbols::new(libraries.map_err(Stop::failed)?))
    }

    fn shared(&self) -> Outcome<&[PathBuf]> {
        let Some(name) = self.libraries.iter().find(|name| is_static(name)) else { return Ok(&self.libraries) };
        let name = name.display();
        Err(Stop::failed(format_args!("`{name}` is not a shared library, so only `build --emit exe` can link it")))
    }
}
