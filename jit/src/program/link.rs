//! Turns an object into a static library or an executable, with the system's `ar` and C compiler.
//!
//! Both work in a temporary folder, get no shell, and are given only absolute paths, which no tool takes for options.

use super::Symbols;
use crate::{Error, Library};
use qlpipe_mir::Module;
use std::path::{Path, PathBuf};
use std::process::Command;

const OBJECT: &str = "qlang.o";
const OUTPUT: &str = "output";

/// A static library whose one member is `object`. `AR` in the environment names the tool.
pub fn archive(object: &[u8]) -> Result<Vec<u8>, Error> {
    run(tool("AR", "ar").args(["rcsD", OUTPUT, OBJECT]), object)
}

/// An executable of `object`, which was made from `module`. `CC` in the environment names the tool.
///
/// Each of `libraries` is an object (`.o`), a static library (`.a`), or else a shared one as [`Library::open`] finds it.
///
/// # Safety
/// As for [`Library::open`].
#[allow(unsafe_code, reason = "finds shared libraries by loading them")]
pub unsafe fn executable(object: &[u8], module: &Module, libraries: &[PathBuf]) -> Result<Vec<u8>, Error> {
    let mut linker = tool("CC", "cc");
    linker.args(["-o", OUTPUT, OBJECT]);
    let mut shared = Vec::new();
    for name in libraries {
        if is_static(name) {
            linker.arg(absolute(name)?);
            continue;
        }
        // SAFETY: the caller vouches for the library.
        let library = unsafe { Library::open(name)? };
        let path = absolute(library.path())?;
        let folder = path.parent().unwrap_or(&path);
        if folder.as_os_str().as_encoded_bytes().iter().any(|byte| b":$".contains(byte)) {
            let cause = "an executable cannot search a folder whose name holds `:` or `$`".to_owned();
            return Err(Error::Library { name: name.display().to_string(), cause });
        }
        linker.arg(&path).args(["-Xlinker", "-rpath", "-Xlinker"]).arg(folder);
        shared.push(library);
    }
    let (has_static, symbols) = (shared.len() < libraries.len(), Symbols::new(shared));
    if !has_static {
        symbols.check(module)?;
    }
    run(linker.args(["-lm", "-lpthread"]), object).map_err(|error| {
        // Only the linker knows what the static libraries define.
        let said = error.to_string();
        let complaints = || said.lines().filter(|line| line.contains("undefined"));
        let names = |line: &str, name| line.rsplit([' ', '`', '\'']).find(|word| !word.is_empty()) == Some(name);
        let missing = symbols.undefined(module).find(|import| complaints().any(|line| names(line, &import.name)));
        missing.map_or(error, |import| symbols.undefined_error(import))
    })
}

/// Whether a file is linked into an executable, and so cannot be loaded.
pub fn is_static(library: &Path) -> bool {
    library.extension().is_some_and(|extension| extension == "a" || extension == "o")
}

fn absolute(path: &Path) -> Result<PathBuf, Error> {
    let found = path.metadata().and_then(|_| std::path::absolute(path));
    found.map_err(|cause| Error::Library { name: path.display().to_string(), cause: cause.to_string() })
}

/// As in a makefile, the variable may hold options after the program.
fn tool(variable: &str, default: &str) -> Command {
    let line = std::env::var(variable).unwrap_or_default();
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or(default));
    command.args(words).env("LC_ALL", "C");
    command
}

/// Runs a tool beside [`OBJECT`], and returns the [`OUTPUT`] that it leaves.
fn run(command: &mut Command, object: &[u8]) -> Result<Vec<u8>, Error> {
    let program = command.get_program().display().to_string();
    let mut attempt = || {
        let folder = tempfile::Builder::new().prefix("qlpipe-").tempdir()?;
        std::fs::write(folder.path().join(OBJECT), object)?;
        let finished = command.current_dir(&folder).output()?;
        if !finished.status.success() {
            let said = String::from_utf8_lossy(&finished.stderr);
            return Err(std::io::Error::other(format!("{}\n{}", finished.status, said.trim_end())));
        }
        std::fs::read(folder.path().join(OUTPUT))
    };
    attempt().map_err(|cause| Error::Tool { program, cause })
}
