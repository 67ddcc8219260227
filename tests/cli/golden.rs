//! Pictures whose bits are pinned by the hashes in `golden.txt`, on every LLVM, at every width and in both tiers.

use std::collections::HashSet;
use std::fs;
use std::io::Write;

use qlpipe::Width;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::sandbox::{PROGRAM, Sandbox, project, text};

const LIST: &str = "tests/cli/golden.txt";

/// The start of the picture's SHA-256. An NPY file is not compressed, so it depends on the pixels alone.
fn hash(arguments: &str, width: Width, is_optimized: bool) -> String {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(PROGRAM, &format!("render {arguments} --size 99x57 --bits {}", width.bits()));
    command.env("QLPIPE_OPTIMIZE", u8::from(is_optimized).to_string());
    let output = command.arg("-o").arg(sandbox.path("out.npy")).current_dir(project("")).output().unwrap();
    assert!(output.status.success(), "{arguments}\n{}", text(&output.stderr));
    let bytes = sandbox.read("out.npy");
    assert!(bytes.chunks(4).collect::<HashSet<_>>().len() > 100, "{arguments} is nearly blank");
    format!("{:.16x}", Sha256::digest(bytes))
}

/// A line of the list, with the hash that its picture has now.
fn refreshed(line: &str) -> String {
    let Some((_, arguments)) = line.split_once(' ').filter(|_| !line.starts_with('#')) else { return line.to_owned() };
    let widths = Width::ALL.into_iter().filter(|&width| width <= Width::widest());
    // The widths take turns at the tiers, and each picture has both.
    let hashes: Vec<_> =
        widths.map(|width| hash(arguments, width, (width as usize + arguments.len()) % 2 == 1)).collect();
    assert!(hashes.iter().all(|hash| *hash == hashes[0]), "{arguments} differs between widths: {hashes:?}");
    format!("{} {arguments}", hashes[0])
}

#[test]
fn pictures_have_their_hashes() {
    for width in Width::ALL.into_iter().filter(|&width| width > Width::widest()) {
        _ = writeln!(std::io::stderr(), "skipped {width}: this CPU lacks them");
    }
    let list = fs::read_to_string(project(LIST)).unwrap();
    let lines: Vec<_> = list.par_lines().map(refreshed).collect();
    if std::env::var_os("QLPIPE_UPDATE_GOLDEN").is_some() {
        return fs::write(project(LIST), lines.join("\n") + "\n").unwrap();
    }
    let changed: Vec<_> = lines.iter().zip(list.lines()).filter(|(now, old)| now != old).map(|(now, _)| now).collect();
    assert!(changed.is_empty(), "these pictures changed; if they should have, run `make golden-update`: {changed:#?}");
}

#[test]
fn the_renderer_string_names_the_llvm_that_was_asked_for() {
    let features = [
        (15, cfg!(feature = "llvm15")),
        (16, cfg!(feature = "llvm16")),
        (17, cfg!(feature = "llvm17")),
        (18, cfg!(feature = "llvm18")),
        (19, cfg!(feature = "llvm19")),
        (20, cfg!(feature = "llvm20")),
        (21, cfg!(feature = "llvm21")),
        (22, cfg!(feature = "llvm22")),
    ];
    let (major, _) = features.into_iter().find(|&(_, is_on)| is_on).unwrap();
    let info = text(&Sandbox::new().run("info").stdout);
    assert!(info.starts_with(&format!("qlpipe (LLVM {major}.")), "{info}");
}
