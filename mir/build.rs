//! Tells dependents where this crate's source is. Generated code follows its rules, so the code cache's keys cover it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=source={}/src", std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets it"));
}
