//! Output files appear whole or not at all.
#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use qlpipe_scene::AtomicFile;
use qlpipe_scene::image::Format;

use crate::folder::Folder;

#[test]
fn nothing_changes_before_the_commit() {
    let folder = Folder::new();
    let path = folder.put("a", "old");
    for name in ["a", "b"] {
        let mut file = AtomicFile::create(&folder.path(name)).unwrap();
        file.write_all(b"new").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert!(!folder.path("b").exists());
    }
    assert_eq!(folder.names(), ["a"]);
    AtomicFile::save(&path, b"new").unwrap();
    assert_eq!((fs::read(&path).unwrap(), folder.names()), (b"new".to_vec(), vec!["a".to_owned()]));
}

#[test]
fn permissions_are_those_of_an_ordinary_write() {
    let folder = Folder::new();
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    let old = folder.put("old", "");
    AtomicFile::save(&folder.path("new"), b"").unwrap();
    assert_eq!(mode("new"), mode("old"));
    fs::set_permissions(&old, Permissions::from_mode(0o640)).unwrap();
    AtomicFile::save(&old, b"").unwrap();
    assert_eq!(mode("old"), 0o640);
}

#[test]
fn a_link_is_kept_and_its_target_written() {
    let folder = Folder::new();
    let link = folder.path("link");
    symlink("target", &link).unwrap();
    for contents in [b"made", b"anew"] {
        AtomicFile::save(&link, contents).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(folder.path("target")).unwrap(), contents);
    }
}

#[test]
fn descriptors_are_written_in_place() {
    let descriptor = |file: &dyn AsRawFd| PathBuf::from(format!("/dev/fd/{}", file.as_raw_fd()));
    let (mut reader, writer) = std::io::pipe().unwrap();
    assert_eq!(Format::of(&descriptor(&writer)), Ok(Format::Png));
    AtomicFile::save(&descriptor(&writer), b"piped").unwrap();
    let mut received = [0; 5];
    reader.read_exact(&mut received).unwrap();
    assert_eq!(&received, b"piped");

    let folder = Folder::new();
    let log = File::options().append(true).open(folder.put("log", "one ")).unwrap();
    AtomicFile::save(&descriptor(&log), b"two").unwrap();
    assert_eq!(fs::read(folder.path("log")).unwrap(), b"one two");
}

#[test]
fn impossible_targets_are_errors() {
    let folder = Folder::new();
    symlink("loop", folder.path("loop")).unwrap();
    for name in ["absent/a.png", ".", "loop"] {
        assert!(AtomicFile::save(&folder.path(name), b"").unwrap_err().cause.starts_with("cannot write"), "{name}");
    }
    assert_eq!(folder.names(), ["loop"]);
}
