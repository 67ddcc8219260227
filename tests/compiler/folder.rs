//! A temporary folder in which a test writes files and runs commands.

use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Folder(tempfile::TempDir);

/// How a command ended. A signal leaves no status.
#[derive(Debug, PartialEq, Eq)]
pub struct Ended {
    pub status: Option<i32>,
    pub output: String,
    pub errors: String,
}

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| std::fs::write(folder.path(name), text).unwrap());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a line of shell, in which `qlpipe` is the program under test.
    pub fn shell(&self, line: &str) -> Ended {
        let own = Path::new(env!("CARGO_BIN_EXE_qlpipe")).parent().unwrap().to_owned();
        let inherited = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths([own].into_iter().chain(std::env::split_paths(&inherited))).unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-ec", line]).env("PATH", path).env("QLPIPE_CACHE", "off").current_dir(&self.0);
        let ended = shell.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ended { status: ended.status.code(), output: text(&ended.stdout), errors: text(&ended.stderr) }
    }

    /// Runs a program with the JIT, as an executable, and in the interpreter.
    pub fn each_way(&self, file: &str) -> [Ended; 3] {
        ["qlpipe run {}", "qlpipe build {} --emit exe -o program; ./program", "qlpipe run --interpret {}"]
            .map(|line| self.shell(&line.replace("{}", file)))
    }
}

impl Ended {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.output, self.errors);
        self
    }

    /// What a command that succeeded wrote to standard output.
    #[track_caller]
    pub fn succeeds(self) -> String {
        self.exits(0).output
    }

    #[track_caller]
    pub fn fails_with(self, parts: &[&str]) -> Self {
        parts.iter().for_each(|part| assert!(self.errors.contains(part), "no {part:?} in:\n{}", self.errors));
        self.exits(1)
    }
}
