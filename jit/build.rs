//! Records the version of LLVM 15, whose C API cannot tell it.

use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Some(config) = std::env::var_os("DEP_LLVM_15_CONFIG_PATH") {
        let output = Command::new(config).arg("--version").output().expect("llvm-sys has run this program");
        println!("cargo::rustc-env=QLPIPE_LLVM_VERSION={}", String::from_utf8_lossy(&output.stdout).trim());
    }
}
