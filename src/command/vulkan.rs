//! `qlpipe vulkan`

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use qlpipe::scene::Error;

use crate::console::{self, Outcome, Stop};

const MANIFEST: &str = "qlpipe_icd.json";
const LIBRARY: &str = "libqlpipe_vulkan.so";

/// Where `make install` puts those two, under its prefix. Vulkan's loader never looks there by itself.
const INSTALLED: &str = "lib/qlpipe";

/// These make Mesa run OpenGL on zink, and zink accept a device of type CPU. The last picks Mesa among GLX's vendors.
const ZINK: [(&str, &str); 4] = [
    ("LIBGL_ALWAYS_SOFTWARE", "1"),
    ("MESA_LOADER_DRIVER_OVERRIDE", "zink"),
    ("GALLIUM_DRIVER", "zink"),
    ("__GLX_VENDOR_LIBRARY_NAME", "mesa"),
];

/// Run a program on qlpipe's Vulkan driver
#[derive(clap::Args)]
pub struct Arguments {
    /// Run its OpenGL on the driver too, through Mesa's zink
    #[arg(long)]
    gl: bool,
    /// Run nothing, and print the variables as NAME=VALUE lines
    #[arg(long, conflicts_with = "command")]
    env: bool,
    /// The program and its arguments
    #[arg(required_unless_present = "env", trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

/// The manifest of the driver that was built or installed with this program.
fn find_manifest() -> Outcome<PathBuf> {
    let program = std::env::current_exe()
        .map_err(|error| Stop::failed(format_args!("cannot tell where qlpipe is installed: {error}")))?;
    let beside = program.parent().unwrap_or(&program);
    let installed = beside.parent().unwrap_or(beside).join(INSTALLED);
    let has_driver = |folder: &&std::path::Path| [MANIFEST, LIBRARY].iter().all(|name| folder.join(name).is_file());
    let folder = [beside, &installed].into_iter().find(has_driver).ok_or_else(|| {
        Stop::failed(format_args!(
            "the Vulkan driver, {LIBRARY} with {MANIFEST}, is in neither {beside:?} nor {installed:?}; \
             `cargo install` does not build it. To get it, run `make install` in qlpipe's source folder and use the \
             `qlpipe` that it installs, or unpack the whole archive from `make dist` and use the one in there"
        ))
    })?;
    Ok(folder.join(MANIFEST))
}

pub fn run(arguments: Arguments) -> Outcome {
    let manifest = find_manifest()?;
    let refuse = |byte: u8, reason: &str| match manifest.as_os_str().as_bytes().contains(&byte) {
        true => Err(Stop::failed(format_args!("the driver cannot be used from {manifest:?}: {reason}"))),
        false => Ok(()),
    };
    refuse(b':', "Vulkan's loader splits a path at a colon")?;
    // Loaders before 1.3.207 know only the second name.
    let mut variables = vec![("VK_DRIVER_FILES", manifest.as_os_str()), ("VK_ICD_FILENAMES", manifest.as_os_str())];
    // Mesa's layer for choosing among devices has no choice to make, and complains where there is no desktop.
    variables.push(("NODEVICE_SELECT", OsStr::new("1")));
    if arguments.gl {
        variables.extend(ZINK.map(|(name, value)| (name, OsStr::new(value))));
    }
    let Some((program, rest)) = arguments.command.split_first() else {
        refuse(b'\n', "a line break would end the variable")?;
        let lines = variables.iter().flat_map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes(), b"\n"]);
        return console::write(&lines.collect::<Vec<_>>().concat());
    };
    // The program takes this process's place, so its signals and its status are its own.
    let error = Command::new(program).args(rest).envs(variables).exec();
    console::report(&Error::msg(format!("cannot run {program:?}: {error}")));
    // The statuses that a shell gives.
    Err(Stop::Status(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
}
