//! Finds the LLVM that the features name, or says what to install or which feature to pick.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const MAJORS: RangeInclusive<u32> = 15..=22;
/// The parts of LLVM that a static link needs.
const COMPONENTS: [&str; 6] = ["bitwriter", "core", "irreader", "native", "orcjit", "passes"];
/// The libraries that those parts may use. `llvm-config` also lists Z3 and libxml2, which only other parts do.
const SYSTEM_LIBRARIES: [&str; 3] = ["tinfo", "z", "zstd"];

fn main() -> std::io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    match choose() {
        Ok(llvm) => fs::write(out.join("instructions"), llvm.instructions() + &redirect_libstdcxx(&out)?)?,
        Err(message) => message.lines().for_each(|line| println!("cargo::error={line}")),
    }
    Ok(())
}

/// The error is a message of several lines.
fn choose() -> Result<Llvm, String> {
    let majors: Vec<_> = MAJORS.filter(|major| has_feature(&format!("LLVM{major}"))).collect();
    let [major] = majors[..] else {
        return Err(format!(
            "qlpipe needs exactly one of the features llvm{} to llvm{}, and has {}.\n\
             The default features hold one, so any other needs `--no-default-features`.\n{}",
            MAJORS.start(),
            MAJORS.end(),
            majors.len(),
            alternative()
        ));
    };
    println!("cargo::rerun-if-env-changed={}", prefix_variable(major));
    let llvm = Llvm::find(major).ok_or_else(|| missing(major))?;
    // An upgrade of LLVM changes its version, and may change its libraries' names.
    println!("cargo::rerun-if-changed={}/{}", llvm.folder, llvm.files[0]);
    Ok(llvm)
}

struct Llvm {
    version: String,
    /// Where its libraries are.
    folder: String,
    /// The shared library, or else the archives.
    files: Vec<String>,
    /// What the archives need.
    system_libraries: Vec<&'static str>,
}

impl Llvm {
    /// Looks where `scripts/setup` does.
    fn find(major: u32) -> Option<Self> {
        let folder = env::var_os(prefix_variable(major)).map(|prefix| PathBuf::from(prefix).join("bin"));
        let names = [format!("llvm-config-{major}"), format!("llvm-config{major}"), format!("llvm{major}-config")];
        let mut names = names.iter().map(String::as_str).chain(["llvm-config"]);
        names.find_map(|name| Self::described_by(&folder.clone().unwrap_or_default().join(name), major))
    }

    fn described_by(config: &Path, major: u32) -> Option<Self> {
        let ask = |arguments: &[&str]| {
            let output = Command::new(config).args(arguments).output().ok().filter(|output| output.status.success())?;
            Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
        };
        let version = ask(&["--version"]).filter(|version| version.starts_with(&format!("{major}.")))?;
        let folder = ask(&["--libdir"])?;
        // Debian ships `llvm-config` apart from the libraries that it names.
        let files = |linkage| {
            let names = ask(&[&[linkage, "--libnames"][..], &COMPONENTS].concat())?;
            let files: Vec<_> = names.split_whitespace().map(str::to_owned).collect();
            (!files.is_empty() && files.iter().all(|file| Path::new(&folder).join(file).exists())).then_some(files)
        };
        if !has_feature("STATIC_LLVM")
            && let Some(files) = files("--link-shared")
        {
            return Some(Self { version, folder, files, system_libraries: Vec::new() });
        }
        let files = files("--link-static")?;
        // A library is listed as `-lz`, or by its path.
        let listed = ask(&["--link-static", "--system-libs"])?;
        let is_listed = |name: &&str| {
            listed.split_whitespace().any(|word| word == format!("-l{name}") || word.contains(&format!("/lib{name}.")))
        };
        let system_libraries = SYSTEM_LIBRARIES.into_iter().filter(is_listed).chain(["stdc++"]).collect();
        Some(Self { version, folder, files, system_libraries })
    }

    fn instructions(self) -> String {
        let Self { version, folder, mut files, system_libraries } = self;
        let extension = if has_feature("STATIC_LLVM") { "a" } else { "so" };
        files.extend(system_libraries.iter().map(|name| format!("lib{name}.{extension}")));
        // As `dylib`, even an archive is left to the final link, and follows inkwell there, which calls into it too.
        let links = files.iter().map(|file| format!("rustc-link-lib=dylib:+verbatim={file}"));
        let lines = [format!("rustc-env=QLPIPE_LLVM_VERSION={version}"), format!("rustc-link-search=native={folder}")];
        lines.into_iter().chain(links).map(|line| format!("cargo::{line}\n")).collect()
    }
}

/// With `static-llvm`, makes the `-lstdc++` of other crates, such as glslang's, name the archive that LLVM uses too. The
/// linker searches `folder` before the system's, and finds a linker script in place of the shared library.
fn redirect_libstdcxx(folder: &Path) -> std::io::Result<String> {
    if !has_feature("STATIC_LLVM") {
        return Ok(String::new());
    }
    fs::write(folder.join("libstdc++.so"), "INPUT(-l:libstdc++.a)\n")?;
    Ok(format!("cargo::rustc-link-search=native={}\n", folder.display()))
}

fn has_feature(name: &str) -> bool {
    env::var_os(format!("CARGO_FEATURE_{name}")).is_some()
}

/// The variable that names an LLVM's folder, as it does for every crate that builds on llvm-sys.
fn prefix_variable(major: u32) -> String {
    format!("LLVM_SYS_{major}{}_PREFIX", u32::from(major >= 18))
}

fn missing(major: u32) -> String {
    let variable = prefix_variable(major);
    let libraries = if has_feature("STATIC_LLVM") { "static libraries" } else { "development files" };
    match env::var_os(&variable) {
        Some(prefix) => format!(
            "qlpipe needs LLVM {major} with its {libraries}, and there is none in `{}`.\n\
             Set {variable} to the folder that holds bin/llvm-config, or unset it to search PATH.",
            prefix.display()
        ),
        None => format!(
            "qlpipe needs LLVM {major} with its {libraries}, and found none.\n\
             Debian and Ubuntu: apt-get install llvm-{major}-dev (https://apt.llvm.org has every version).\n\
             Fedora: dnf install llvm-devel. Arch: pacman -S llvm.\n\
             If its llvm-config is not on PATH, set {variable} to the folder that holds bin/llvm-config.\n{}",
            alternative()
        ),
    }
}

/// Names the newest LLVM that is installed, if any is.
fn alternative() -> String {
    let options = |version: &str| format!("`--no-default-features --features cli,llvm{version}`");
    match MAJORS.rev().find(|&major| Llvm::find(major).is_some()) {
        Some(major) => format!("LLVM {major} is installed. To use it, build with {}.", options(&major.to_string())),
        None => format!("Any LLVM from {} to {} will do, with {}.", MAJORS.start(), MAJORS.end(), options("NN")),
    }
}
