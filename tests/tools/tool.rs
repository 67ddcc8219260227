//! What a test does without a program that it needs: it says that it skipped, except in CI, where it fails.

#![allow(dead_code, reason = "several test programs share this file")]

use std::io::Write;

pub fn report_missing(tool: &str) {
    let message = format!("{tool} is not installed; `scripts/setup --test` installs it");
    assert!(std::env::var_os("CI").is_none(), "{message}");
    // Straight to the stream, since the harness hides what a passing test prints.
    _ = writeln!(std::io::stderr(), "skipped: {message}");
}

/// Whether a program is on the path. If not, that is reported.
pub fn is_installed(tool: &str) -> bool {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let is_found = std::env::split_paths(&folders).any(|folder| folder.join(tool).is_file());
    if !is_found {
        report_missing(tool);
    }
    is_found
}
