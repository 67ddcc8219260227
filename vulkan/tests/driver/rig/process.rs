//! Runs a test in a process of its own, where it has its own environment, threads and standard error.

use std::process::Command;

/// Set in such a process.
const CHILD: &str = "QLPIPE_TEST_CHILD";

/// Runs the calling test again in a child, which calls `work`. The parent gets what the child printed to standard
/// error, and the child gets `None`.
pub fn in_own_process(variables: &[(&str, &str)], work: impl FnOnce()) -> Option<String> {
    if std::env::var_os(CHILD).is_some() {
        work();
        return None;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--include-ignored", "--nocapture"]);
    let output = command.env(CHILD, "1").envs(variables.iter().copied()).output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && printed.contains("1 passed"), "{}\n{printed}\n{errors}", output.status);
    Some(errors)
}
