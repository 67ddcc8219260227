//! When no window opens.

use std::process::Command;

use crate::desktop::Desktop;

fn refusal(input: &str) -> String {
    let mut viewer = Command::new(env!("CARGO_BIN_EXE_qlpipe"));
    viewer.args(["view", input]).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    let ended = viewer.output().unwrap();
    assert_eq!(ended.status.code(), Some(1));
    String::from_utf8(ended.stderr).unwrap()
}

#[test]
fn with_no_display_it_points_to_render() {
    let message = refusal("raymarch");
    assert!(message.contains("there is no display") && message.contains("qlpipe render"), "{message}");
}

#[test]
fn an_input_that_is_not_there_is_named() {
    assert!(refusal("absent.ql").contains("cannot read absent.ql"));
    assert!(refusal("raymarc").contains("did you mean `raymarch`?"));
}

#[test]
fn a_window_library_that_does_not_load_is_named() {
    let Some(desktop) = Desktop::start(&[]) else { return };
    for (library, version) in [("libXcursor.so", 1), ("libxkbcommon-x11.so", 0), ("libxkbcommon.so", 0)] {
        // The loader finds these empty files first, and gives up.
        desktop.write(library, "");
        desktop.write(&format!("{library}.{version}"), "");
        let ended = desktop.qlpipe("view").env("LD_LIBRARY_PATH", desktop.path("")).output().unwrap();
        let message = String::from_utf8(ended.stderr).unwrap();
        assert!(message.contains(library) && message.contains("qlpipe render"), "{message}");
        assert_eq!(ended.status.code(), Some(1));
    }
}
