//! Links LLVM, and records what the code cache's keys must cover.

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

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    (std::env::var_os("CARGO_PKG_VERSION"), std::env::var_os("TARGET")).hash(&mut hasher);
    for source in ["src", &std::env::var("DEP_QLPIPE_MIR_SOURCE").expect("the build script of qlpipe-mir sets it")] {
        println!("cargo::rerun-if-changed={source}");
        hash_tree(Path::new(source), &mut hasher)?;
    }
    println!("cargo::rustc-env=QLPIPE_SOURCE_HASH={:016x}", hasher.finish());

    print!("{}", qlpipe_find_llvm::INSTRUCTIONS);
    Ok(())
}
