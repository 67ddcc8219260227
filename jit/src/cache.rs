//! Keeps object code on disk between processes.
//!
//! The cache is disposable: whatever goes wrong with it, the code is simply generated again. Its entries are run, so a
//! folder is used only if it is this user's alone, and an entry only if its checksum holds. An entry appears by a
//! rename, so any number of processes may share the folder.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest as _, Sha256};
use std::fmt;
use std::fs::{self, DirBuilder, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Beyond this, the entries that were used longest ago are removed.
const LIMIT_BYTES: u64 = 64 << 20;
const TRIM_PERIOD: u8 = 32;
/// Marks the files that are ours to remove.
const SUFFIX: &str = ".qlpipe-code";

type Digest = [u8; 32];

/// Stands for all that shapes some code. It is a cryptographic hash, so that no shader can be made to pass for another.
#[derive(Clone, Copy)]
pub(crate) struct Key(Digest);

struct Digester(Sha256);

impl Hasher for Digester {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|byte| self.0.clone().finalize()[byte]))
    }
}

impl Key {
    /// The key of `input`, for this code generator on this LLVM.
    pub fn of(input: impl Hash) -> Self {
        let mut digester = Digester(Sha256::new());
        (env!("QLPIPE_FINGERPRINT"), qlpipe_mir::FINGERPRINT, crate::llvm_version(), input).hash(&mut digester);
        Self(digester.0.finalize().into())
    }

    fn checksum(self, object: &[u8]) -> Digest {
        Sha256::new().chain_update(self.0).chain_update(object).finalize().into()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0.map(|byte| format!("{byte:02x}")).concat())
    }
}

/// A folder of generated code.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

impl Cache {
    /// A cache in a folder of its own within `parent`. Neither need exist, or be writable.
    pub fn new(parent: &Path) -> Self {
        Self { folder: parent.join("code"), limit: LIMIT_BYTES }
    }

    fn path(&self, key: Key) -> PathBuf {
        self.folder.join(format!("{key}{SUFFIX}"))
    }

    /// What was stored under `key`.
    pub(crate) fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        postcard::from_bytes(&self.read(key).ok()?).ok()
    }

    /// What was stored under `key`, or else what `generate` makes, which is stored.
    pub(crate) fn get_or_insert<T: Serialize + DeserializeOwned, E>(
        &self,
        key: Key,
        generate: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some(code) = self.get(key) {
            return Ok(code);
        }
        let code = generate()?;
        if let Ok(entry) = postcard::to_allocvec(&code) {
            // Trimming reads the whole folder, so of the small entries only one in so many sets it off.
            let trims = key.0[0].is_multiple_of(TRIM_PERIOD) || entry.len() as u64 > self.limit / 256;
            _ = self.write(key, &entry).and_then(|()| if trims { self.trim() } else { Ok(()) });
        }
        Ok(code)
    }

    fn read(&self, key: Key) -> io::Result<Vec<u8>> {
        require_private(&fs::metadata(&self.folder)?)?;
        let mut file = File::open(self.path(key))?;
        // The open file is checked too, in case the folder was swapped meanwhile.
        require_private(&file.metadata()?)?;
        let mut entry = Vec::new();
        io::copy(&mut io::Read::take(&mut file, self.limit), &mut entry)?;
        match entry.split_first_chunk() {
            Some((checksum, object)) if *checksum == key.checksum(object) => {
                _ = file.set_modified(SystemTime::now());
                Ok(object.to_vec())
            }
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    fn write(&self, key: Key, object: &[u8]) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        require_private(&fs::metadata(&self.folder)?)?;
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.folder)?;
        file.write_all(&[&key.checksum(object), object].concat())?;
        file.persist(self.path(key)).map(drop).map_err(|failure| failure.error)
    }

    fn trim(&self) -> io::Result<()> {
        let ours =
            fs::read_dir(&self.folder)?.flatten().filter(|entry| entry.file_name().to_string_lossy().ends_with(SUFFIX));
        let described = |entry: fs::DirEntry| {
            entry.metadata().and_then(|about| Ok((about.modified()?, about.len(), entry.path()))).ok()
        };
        let mut entries: Vec<_> = ours.filter_map(described).collect();
        entries.sort_unstable();
        let mut kept = 0;
        for (_, bytes, path) in entries.into_iter().rev() {
            kept += bytes;
            if kept > self.limit {
                // Another process may have got there first.
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn require_private(about: &fs::Metadata) -> io::Result<()> {
    let is_private = about.uid() == rustix::process::geteuid().as_raw() && about.mode() & 0o077 == 0;
    if is_private { Ok(()) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    /// What the cache gives for `input`, when generating would give `fresh`.
    fn get(cache: &Cache, input: u32, fresh: &str) -> String {
        cache.get_or_insert(Key::of(input), || Ok::<_, ()>(fresh.to_owned())).unwrap()
    }

    #[test]
    fn an_entry_is_reused_until_it_is_damaged_or_misplaced() {
        let parent = tempfile::tempdir().unwrap();
        let cache = Cache::new(parent.path());
        assert_eq!([get(&cache, 1, "one"), get(&cache, 1, "again"), get(&cache, 2, "two")], ["one", "one", "two"]);
        let [first, second] = [1u32, 2].map(|input| cache.path(Key::of(input)));
        fs::copy(&first, &second).unwrap();
        assert_eq!(get(&cache, 2, "moved"), "moved");
        for keep in [0, 10, 34] {
            let entry = fs::read(&first).unwrap();
            fs::write(&first, &entry[..keep]).unwrap();
            assert_eq!([get(&cache, 1, "mended"), get(&cache, 1, "again")], ["mended", "mended"]);
        }
    }

    #[test]
    fn a_folder_that_others_can_reach_or_that_cannot_be_made_is_not_used() {
        let parent = tempfile::tempdir().unwrap();
        let cache = Cache::new(parent.path());
        get(&cache, 1, "one");
        assert_eq!(fs::metadata(&cache.folder).unwrap().mode() & 0o777, 0o700);
        fs::set_permissions(&cache.folder, fs::Permissions::from_mode(0o777)).unwrap();
        assert_eq!([get(&cache, 1, "fresh"), get(&cache, 1, "again")], ["fresh", "again"]);
        assert_eq!(get(&Cache::new(&cache.path(Key::of(1u32))), 1, "under a file"), "under a file");
    }

    #[test]
    fn the_oldest_entries_go_first_and_other_files_stay() {
        let parent = tempfile::tempdir().unwrap();
        let cache = Cache { limit: 100, ..Cache::new(parent.path()) };
        get(&cache, 0, "old");
        File::open(cache.path(Key::of(0u32))).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        fs::write(cache.folder.join("notes"), [0; 500]).unwrap();
        assert_eq!([1, 2].map(|input| get(&cache, input, "new")), ["new"; 2]);
        assert_eq!([0u32, 1, 2].map(|input| cache.path(Key::of(input)).exists()), [false, true, true]);
        assert!(cache.folder.join("notes").exists());
    }
}
