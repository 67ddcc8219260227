//! Makes modules with Khronos's tools.

use std::io::Write;
use std::process::{Command, Stdio};

/// Runs a tool that reads standard input, and gives the file that it writes.
fn tool(program: &str, arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let output = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(program);
    command.args(arguments).arg("-o").arg(output.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{program}: {error}; scripts/setup installs it"));
    child.stdin.take().unwrap().write_all(input).unwrap();
    let finished = child.wait_with_output().unwrap();
    assert!(finished.status.success(), "{program}: {}", String::from_utf8_lossy(&finished.stdout));
    std::fs::read(output.path()).unwrap()
}

/// `stage` is `vert`, `frag` or `comp`. The source is embedded, and its first line is line 2.
pub fn glsl(stage: &str, source: &str) -> Vec<u8> {
    let arguments = ["--stdin", "-S", stage, "-g", "--target-env", "vulkan1.1"];
    tool("glslangValidator", &arguments, format!("#version 460\n{source}").as_bytes())
}

pub fn optimized(module: &[u8]) -> Vec<u8> {
    tool("spirv-opt", &["-O", "-"], module)
}

pub fn assemble(text: &str) -> Vec<u8> {
    tool("spirv-as", &["--target-env", "vulkan1.1", "-"], text.as_bytes())
}

/// A module as glslang writes it, and then optimised.
pub fn both_forms(stage: &str, source: &str) -> [Vec<u8>; 2] {
    let plain = glsl(stage, source);
    let second = optimized(&plain);
    [plain, second]
}
