//! Names generated code for Linux's `perf`, which reads `/tmp/perf-PID.map`, when `QLPIPE_PERF_MAP` is set.

use crate::llvm::LoadedCode;
use object::{Object, ObjectSymbol, SymbolKind};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

/// Lists the functions of loaded objects, each followed by `label`. A profile is no reason to fail a render.
pub(crate) fn describe(code: &LoadedCode, objects: &[Vec<u8>], label: &str) {
    if std::env::var_os("QLPIPE_PERF_MAP").is_none_or(|value| value.is_empty()) {
        return;
    }
    let mut lines = String::new();
    for file in objects.iter().filter_map(|object| object::File::parse(&object[..]).ok()) {
        for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_global()) {
            if let Some((name, Ok(address))) = symbol.name().ok().map(|name| (name, code.address(name))) {
                lines += &format!("{address:x} {:x} {name} {}\n", symbol.size(), label.escape_debug());
            }
        }
    }
    let mut options = std::fs::File::options();
    options.create(true).append(true).mode(0o600).custom_flags(rustix::fs::OFlags::NOFOLLOW.bits() as i32);
    _ = options
        .open(format!("/tmp/perf-{}.map", std::process::id()))
        .and_then(|mut map| map.write_all(lines.as_bytes()));
}
