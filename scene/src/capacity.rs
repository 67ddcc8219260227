//! Refuses what is too large before the memory for it is taken.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The largest model or image file. It keeps every count of vertices and indices within 32 bits.
pub(crate) const MAX_FILE_BYTES: u64 = 1 << 32;

/// A smaller allocation is assumed to succeed.
const MIN_PROBED_BYTES: u64 = 16 << 20;

/// The contents of a file, a pipe or a device that has fewer than `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    check_length(length, limit)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize)?;
    file.take(limit).read_to_end(&mut bytes)?;
    check_length(bytes.len() as u64, limit).map(|()| bytes)
}

/// The same, unless the contents are `held` in memory.
pub(crate) fn read_unless_held<'a>(path: &Path, held: Option<&'a [u8]>, limit: u64) -> io::Result<Cow<'a, [u8]>> {
    match held {
        Some(bytes) => check_length(bytes.len() as u64, limit).map(|()| bytes.into()),
        None => read(path, limit).map(Cow::Owned),
    }
}

pub(crate) fn check_length(length: u64, limit: u64) -> io::Result<()> {
    match length < limit {
        true => Ok(()),
        false => Err(io::Error::other(format!("the file is over the limit of {} MiB", limit >> 20))),
    }
}

/// Whether the system would give this much memory now. Call it before code that aborts on a failed allocation, so that
/// the error can name its file and a batch goes on.
pub(crate) fn has_room(bytes: u64) -> bool {
    let mut probe = Vec::<u8>::new();
    let is_given = bytes < MIN_PROBED_BYTES || probe.try_reserve_exact(bytes as usize).is_ok();
    // An allocation that nothing looks at may be optimised away.
    std::hint::black_box(&probe);
    is_given
}
