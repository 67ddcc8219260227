//! Follows `docs/tutorial.md`: saves each block of code under the name in its first line, runs each block of shell, and
//! looks for each block of text in what the commands before it wrote.

use crate::folder::{Folder, project};

#[test]
fn the_tutorial_works() {
    let page = std::fs::read_to_string(project().join("docs/tutorial.md")).unwrap();
    let (folder, mut output) = (Folder::with(&[]), String::new());
    std::fs::copy(project().join("benches/scenes/assets/knot.ply"), folder.path("knot.ply")).unwrap();
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("ql" | "toml", code) => {
                let name = code.lines().next().unwrap().trim_start_matches(['/', '#', ' ']);
                std::fs::write(folder.path(name), code).unwrap();
            }
            ("sh", commands) => {
                let ended = folder.shell(commands).exits(0);
                assert!(!ended.errors.contains("warning"), "{}", ended.errors);
                output = ended.output + &ended.errors;
            }
            ("text", shown) => assert!(output.contains(shown), "{output}"),
            (other, _) => panic!("a block of {other:?}"),
        }
    }
    folder.shell("qlpipe fmt --check .").succeeds();
    for name in ["first.png", "disc.png", "knot.png"] {
        let picture = image::open(folder.path(name)).unwrap().into_rgba8();
        assert!(picture.pixels().collect::<std::collections::HashSet<_>>().len() > 100, "{name} is nearly flat");
    }
}
