//! Links LLVM, and records what the code cache's keys must cover.

mod fingerprint;

fn main() -> std::io::Result<()> {
    fingerprint::record(&["src"])?;
    print!("{}", qlpipe_find_llvm::INSTRUCTIONS);
    Ok(())
}
