//! The file that each input is written to, in a folder that holds the samples that it may name.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/samples");

/// One file of a folder beside the fuzzer's executable.
pub struct Input {
    path: PathBuf,
    file: File,
}

impl Input {
    /// Makes the folder, in which `name` takes the place of any sample of that name.
    pub fn named(name: &str) -> Self {
        let folder = std::env::current_exe().unwrap().with_extension("files").join(std::process::id().to_string());
        fs::create_dir_all(&folder).unwrap();
        for sample in fs::read_dir(SAMPLES).unwrap().map(Result::unwrap) {
            fs::copy(sample.path(), folder.join(sample.file_name())).unwrap();
        }
        let path = folder.join(name);
        Self { file: File::create(&path).unwrap(), path }
    }

    /// Replaces the contents. Reopening the file would take longer than most readers do.
    pub fn holding(&self, bytes: &[u8]) -> &Path {
        self.file.write_all_at(bytes, 0).unwrap();
        self.file.set_len(bytes.len() as u64).unwrap();
        &self.path
    }
}
