//! `qlpipe vulkan`: where it finds the driver, and what it gives a program. `make test-clients` runs real programs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::sandbox::{PROGRAM, text};

/// The command in `FOLDER/bin`, with empty files for a driver.
struct Installation {
    root: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Installation {
    fn new(folder: &str, driver: &str) -> Self {
        // A hard link needs the program's own file system.
        let scratch = tempfile::tempdir_in(Path::new(PROGRAM).parent().unwrap()).unwrap();
        let root = scratch.path().canonicalize().unwrap().join(folder);
        ["bin", driver].iter().for_each(|folder| fs::create_dir_all(root.join(folder)).unwrap());
        fs::hard_link(PROGRAM, root.join("bin/qlpipe")).unwrap();
        for name in ["qlpipe_icd.json", "libqlpipe_vulkan.so"] {
            fs::write(root.join(driver).join(name), "").unwrap();
        }
        Self { root, _scratch: scratch }
    }

    #[track_caller]
    fn run_to(&self, status: i32, arguments: &[&str]) -> [String; 2] {
        let mut command = Command::new(self.root.join("bin/qlpipe"));
        command.arg("vulkan").args(arguments).env("VK_DRIVER_FILES", "another.json").env_remove("GALLIUM_DRIVER");
        let Output { status: ended, stdout, stderr } = command.output().unwrap();
        assert_eq!(ended.code(), Some(status), "{arguments:?}: {}", text(&stderr));
        [text(&stdout), text(&stderr)]
    }
}

#[test]
fn it_prints_the_variables_of_a_built_or_an_installed_driver() {
    for driver in ["bin", "lib/qlpipe"] {
        let installation = Installation::new("two words", driver);
        let manifest = installation.root.join(driver).join("qlpipe_icd.json").display().to_string();
        let [plain, _] = installation.run_to(0, &["--env"]);
        assert_eq!(plain, format!("VK_DRIVER_FILES={manifest}\nVK_ICD_FILENAMES={manifest}\nNODEVICE_SELECT=1\n"));
        let [with_gl, _] = installation.run_to(0, &["--gl", "--env"]);
        let zink = "LIBGL_ALWAYS_SOFTWARE=1\nMESA_LOADER_DRIVER_OVERRIDE=zink\nGALLIUM_DRIVER=zink\n";
        assert!(with_gl.starts_with(&(plain + zink)), "{with_gl}");
        let [given, _] = installation.run_to(0, &["--gl", "env"]);
        assert!(with_gl.lines().all(|line| given.lines().any(|other| other == line)), "{given}");
    }
}

#[test]
fn a_program_keeps_its_arguments_and_its_status() {
    let installation = Installation::new("prefix", "bin");
    let script = "printf '%s|' \"$@\" \"$GALLIUM_DRIVER\"; exit 7";
    for separator in [&[][..], &["--"]] {
        let arguments = [separator, &["sh", "-c", script, "sh", "--gl", "--", "--env", "$HOME; *", ""]].concat();
        assert_eq!(installation.run_to(7, &arguments), ["--gl|--|--env|$HOME; *|||", ""]);
    }
}

#[test]
fn it_says_what_it_cannot_run() {
    let installation = Installation::new("prefix", "bin");
    assert!(installation.run_to(127, &["./no-such-program"])[1].contains("cannot run \"./no-such-program\""));
    assert!(installation.run_to(2, &[])[1].contains("COMMAND"));
    assert!(installation.run_to(2, &["--env", "true"])[1].contains("cannot be used with"));
    assert!(Installation::new("a:b", "bin").run_to(1, &["true"])[1].contains("colon"));
    assert!(Installation::new("a\nb", "bin").run_to(1, &["--env"])[1].contains("line break"));
    fs::remove_file(installation.root.join("bin/libqlpipe_vulkan.so")).unwrap();
    let [_, advice] = installation.run_to(1, &["true"]);
    assert!(
        advice.contains("run `make install` in qlpipe's source folder") && advice.contains("`make dist`"),
        "{advice}"
    );
}
