//! `qlpipe fmt`. The style itself is tested with the front end.

use crate::folder::{Folder, project};

const UNTIDY: &str = "fn main(){\nlet a=1 // one\n}";
const TIDY: &str = "fn main() {\n    let a = 1 // one\n}\n";

#[test]
fn formats_files_folders_and_standard_input() {
    let folder = Folder::with(&[("a.ql", UNTIDY), ("notes.txt", UNTIDY)]);
    assert_eq!(folder.shell("qlpipe fmt - < a.ql").succeeds(), TIDY);
    folder.shell("mkdir -p lib/.hidden; cp a.ql lib/b.ql; cp a.ql lib/.hidden/c.ql; chmod 640 a.ql").succeeds();

    assert_eq!(
        folder.shell("qlpipe fmt --check .").exits(1).output,
        "./a.ql:1:1: not formatted\n./lib/b.ql:1:1: not formatted\n"
    );
    assert_eq!(folder.read("a.ql"), UNTIDY);
    folder
        .shell("qlpipe fmt .; qlpipe fmt --check .; qlpipe fmt --check - < a.ql; ls -l a.ql | grep -e -rw-r-----")
        .succeeds();
    let texts = ["a.ql", "lib/b.ql", "lib/.hidden/c.ql", "notes.txt"].map(|name| folder.read(name));
    assert_eq!(texts, [TIDY, TIDY, UNTIDY, UNTIDY]);
}

#[test]
fn a_broken_file_is_left_alone_and_the_others_are_formatted() {
    let broken = "fn main(){\n  let = 1\n}";
    let folder = Folder::with(&[("a.ql", broken), ("z.ql", UNTIDY)]);
    std::fs::write(folder.path("latin.ql"), b"// \xe9").unwrap();
    folder.shell("qlpipe fmt a.ql gone.ql latin.ql z.ql").fails_with(&["a.ql:2:7", "gone.ql", "latin.ql"]);
    assert_eq!([folder.read("a.ql"), folder.read("z.ql")], [broken, TIDY]);
    assert_eq!(folder.shell("qlpipe fmt - < a.ql").fails_with(&["<stdin>:2:7"]).output, "");
}

#[test]
fn the_gallery_and_the_benchmarks_can_be_formatted() {
    let folder = Folder::with(&[]);
    let copy = format!("cp -r '{0}/shaders/gallery' '{0}/benches/scenes/lit.ql' .", project().display());
    folder
        .shell(&format!("{copy}; qlpipe fmt .; qlpipe fmt --check .; qlpipe check lit.ql gallery/raymarch.ql"))
        .succeeds();
}

#[test]
fn a_source_file_reaches_the_disk_before_it_replaces_the_old_one() {
    if !crate::tool::is_installed("strace") {
        return;
    }
    if !std::process::Command::new("strace").arg("true").output().is_ok_and(|output| output.status.success()) {
        _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            b"skipped the order of system calls: tracing is not allowed here\n",
        );
        return;
    }
    let folder = Folder::with(&[("a.ql", UNTIDY)]);
    folder.shell("strace -o calls -e trace=/sync,/rename qlpipe fmt a.ql").succeeds();
    let calls = folder.read("calls");
    assert!(calls.find("fsync(").zip(calls.find("rename")).is_some_and(|(sync, rename)| sync < rename), "{calls}");
}
