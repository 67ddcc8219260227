//! An output file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::Error;

/// The number of symbolic links that Linux follows before it reports a loop.
const MAX_LINKS: usize = 40;

/// A file that is written beside its target and takes the target's name on [`commit`](Self::commit).
///
/// Dropping it uncommitted leaves nothing behind and leaves an existing file as it was. So does killing the process,
/// where the file system has files with no name. A symbolic link is kept and its target replaced. A device, a pipe or
/// a descriptor such as `/dev/stdout` is written directly. Writes are not buffered.
#[derive(Debug)]
pub struct AtomicFile {
    path: PathBuf,
    file: File,
    /// The temporary name, if it has one yet, and the final one; none when writing directly.
    rename: Option<(Option<TempPath>, PathBuf)>,
}

enum Target {
    /// A regular file, which may not exist yet.
    File(PathBuf),
    StandardOutput,
    Stream,
}

impl AtomicFile {
    /// Starts a file that will be called `path`.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let opened = Target::of(path).and_then(|target| match target {
            Target::File(target) => create_beside(&target).map(|(file, temporary)| (file, Some((temporary, target)))),
            Target::StandardOutput => Ok((standard_output()?, None)),
            Target::Stream => Ok((File::options().append(true).open(path)?, None)),
        });
        let (file, rename) = opened.map_err(|error| cannot_write(path, error))?;
        Ok(Self { path: path.to_owned(), file, rename })
    }

    /// Writes a whole file at once.
    pub fn save(path: &Path, contents: &[u8]) -> Result<(), Error> {
        Self::holding(path, contents)?.commit()
    }

    /// Starts a file with its whole contents, so that only the [`commit`](Self::commit) is left.
    pub fn holding(path: &Path, contents: &[u8]) -> Result<Self, Error> {
        let mut file = Self::create(path)?;
        file.write_all(contents).map_err(|error| cannot_write(path, error))?;
        Ok(file)
    }

    /// Writes a whole file at once, with execute permission wherever it has read permission.
    #[cfg(unix)]
    pub fn save_executable(path: &Path, contents: &[u8]) -> Result<(), Error> {
        use std::os::unix::fs::PermissionsExt;
        let file = Self::holding(path, contents)?;
        if file.rename.is_some() {
            let mode = file.file.metadata().map(|metadata| metadata.permissions().mode());
            mode.and_then(|mode| file.file.set_permissions(fs::Permissions::from_mode(mode | (mode & 0o444) >> 2)))
                .map_err(|error| cannot_write(path, error))?;
        }
        file.commit()
    }

    /// Replaces a file that cannot be made again, such as source code. The new contents reach the disk before they
    /// take the name, so a power cut leaves either the old file or the new one.
    pub fn save_synced(path: &Path, contents: &[u8]) -> Result<(), Error> {
        let file = Self::holding(path, contents)?;
        if file.rename.is_some() {
            file.file.sync_all().map_err(|error| cannot_write(path, error))?;
        }
        file.commit()
    }

    /// Gives the finished file its name.
    pub fn commit(self) -> Result<(), Error> {
        let Some((temporary, target)) = self.rename else { return Ok(()) };
        let temporary = match temporary {
            // This is likely a network file system, which may report a full disk only on a sync.
            Some(named) => self.file.sync_data().map(|()| named),
            None => with_temporary_name(&target, |name| unnamed::link(&self.file, name)).map(|((), name)| name),
        };
        temporary.and_then(|name| Ok(name.persist(target)?)).map_err(|error| cannot_write(&self.path, error))
    }

    /// Whether `path` is a device, a pipe or a descriptor, which is written directly.
    pub fn is_stream(path: &Path) -> bool {
        matches!(Target::of(path), Ok(Target::Stream | Target::StandardOutput))
    }

    /// The name that it will take.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A second handle, for an encoder that must own its sink.
    pub(crate) fn handle(&self) -> io::Result<File> {
        self.file.try_clone()
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

pub(crate) fn cannot_write(path: &Path, error: impl std::fmt::Display) -> Error {
    Error::new(path, format_args!("cannot write: {error}"))
}

impl Target {
    /// Follows links one at a time, because the last may dangle, and because a descriptor's link leads to
    /// the file that a shell has open, which must not be replaced.
    fn of(path: &Path) -> io::Result<Self> {
        let descriptors = fs::canonicalize("/dev/fd").ok();
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let folder = fs::canonicalize(path.parent().unwrap_or(&path))?;
            if descriptors.as_ref() == Some(&folder) {
                return Ok(if path.ends_with("1") { Self::StandardOutput } else { Self::Stream });
            }
            match fs::symlink_metadata(&path) {
                Ok(found) if found.is_symlink() => path = folder.join(fs::read_link(&path)?),
                Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
                Ok(found) if !found.is_file() => return Ok(Self::Stream),
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => return Ok(Self::File(path)),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }
}

fn create_beside(target: &Path) -> io::Result<(File, Option<TempPath>)> {
    // Opening the old file for writing makes a write-protected one an error, which a rename alone would not.
    let permissions = match File::options().write(true).open(target) {
        Ok(old) => Some(old.metadata()?.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let (file, temporary) = match unnamed::create(target.parent().unwrap_or(target)) {
        Some(file) => (file, None),
        None => with_temporary_name(target, |name| File::create_new(name)).map(|(file, name)| (file, Some(name)))?,
    };
    if let Some(permissions) = permissions {
        file.set_permissions(permissions)?;
    }
    Ok((file, temporary))
}

/// Calls `make` to create a file under an unused name in the folder of `target`.
fn with_temporary_name<T>(target: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    let folder = target.parent().unwrap_or(target);
    Ok(tempfile::Builder::new().prefix(".qlpipe-").suffix(".part").make_in(folder, make)?.into_parts())
}

/// `O_TMPFILE` files, which the system removes when the process ends unless they have been linked into a folder.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        // Without `/proc` it could never be named.
        Path::new(&handle(&file)).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// A duplicate shares its offset with the shell's descriptor, which reopening `/dev/stdout` does not.
#[cfg(unix)]
fn standard_output() -> io::Result<File> {
    use std::os::fd::AsFd;
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

#[cfg(not(unix))]
fn standard_output() -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}
