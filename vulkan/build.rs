//! Sets how the driver is linked.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // LLVM has global state that cannot be set up twice, so the library stays mapped when the loader closes it.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
