//! Hashes a crate's source for its build script. Cached machine code is keyed on each crate that shaped it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> std::io::Result<()> {
    if path.is_file() {
        std::fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut paths = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| hash_tree(path, hasher))
}

/// Sets `QLPIPE_FINGERPRINT` for the crate to a hash of these folders, its version and the target.
pub fn record(folders: &[&str]) -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    (std::env::var_os("CARGO_PKG_VERSION"), std::env::var_os("TARGET")).hash(&mut hasher);
    for folder in folders {
        println!("cargo::rerun-if-changed={folder}");
        hash_tree(Path::new(folder), &mut hasher)?;
    }
    println!("cargo::rustc-env=QLPIPE_FINGERPRINT={:016x}", hasher.finish());
    Ok(())
}
