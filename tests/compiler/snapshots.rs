//! Each `snapshots/NAME.sh` runs beside the other files there, and must write exactly what `NAME.expected` holds.

use crate::folder::{Folder, project};

fn compare(name: &str) {
    let (folder, snapshots) = (Folder::with(&[]), project().join("tests/compiler/snapshots"));
    for entry in std::fs::read_dir(snapshots).unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), folder.path(entry.file_name().to_str().unwrap())).unwrap();
    }
    let transcript = folder.shell(&format!("sh {name}.sh 2>&1")).succeeds();
    assert_eq!(transcript, folder.read(&format!("{name}.expected")), "it wrote:\n{transcript}");
}

#[test]
fn a_direct_extern_call_is_a_declare_and_a_call() {
    compare("extern_call");
}

#[test]
fn a_static_library_calls_into_the_c_program_that_links_it() {
    compare("static_library");
}

#[test]
fn a_wrong_argument_to_a_member_of_an_extern_block_is_an_error() {
    compare("wrong_argument");
}

#[test]
fn an_abi_other_than_c_is_an_error() {
    compare("other_abi");
}
