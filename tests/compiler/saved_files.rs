//! Source with a byte order mark, CRLF, and names and paths beyond ASCII does in each subcommand what clean source does.

use crate::folder::Folder;

const MAIN: &str = "use 色.{größe}

/* A comment
   of two lines. */
fn main() -> Int {
    let zähler = größe(2)
        - 1
    print(f\"é {zähler}\")
    [1, 2][zähler]
}

@test
fn größe_doubles() { assert(größe(3) == 6) }

extern \"c\" pub fn twice(n: I32) -> I32 { größe(n) }
";

const SHADER: &str = "use 色.größe

@uniform static stärke: F32 = 0.25 // of the colour

@fragment
fn färben(@position at: Vec4) -> Vec4 {
    let ñ = größe(at.x as I32) as F32
    vec4(ñ * stärke)
}
";

const USED: &str = "/// Doubles.\npub fn größe(n: I32) -> I32 {\n    2 * n\n}\n";

fn saved(save: impl Fn(&str) -> String) -> Folder {
    let folder = Folder::with(&[]);
    std::fs::create_dir(folder.path("мой café")).unwrap();
    for (name, text) in [("é.ql", MAIN), ("着.ql", SHADER), ("色.ql", USED), ("typo.ql", "fn é() { 1 +\n}\n")] {
        std::fs::write(folder.path("мой café").join(name), save(text)).unwrap();
    }
    folder
}

#[test]
fn every_subcommand_gives_the_same_result() {
    let (clean, windows) = (saved(str::to_owned), saved(|text| format!("\u{feff}{}", text.replace('\n', "\r\n"))));
    for (line, status, part) in [
        ("qlpipe check */é.ql */着.ql", 0, ""),
        ("qlpipe check */typo.ql", 1, "мой café/typo.ql:2:1"),
        ("qlpipe check --json */typo.ql", 1, "\"column\":1"),
        ("qlpipe fmt --check */é.ql */着.ql */色.ql", 0, ""),
        ("qlpipe test */é.ql", 0, "test größe_doubles ... ok"),
        ("qlpipe run */é.ql", 1, "9 |     [1, 2][zähler]\n"),
        ("qlpipe run --interpret */é.ql", 1, "é 3\n"),
        ("qlpipe build */é.ql -o ü; ./ü", 1, "мой café/é.ql:9:5"),
        ("qlpipe build */é.ql --emit header", 0, "twice"),
        ("qlpipe build */着.ql --emit hir", 0, "färben"),
        ("qlpipe build */着.ql --emit llvm-ir", 0, "define"),
        ("qlpipe render */着.ql --size 2x1 --set stärke=0.1 -o ö.png; cksum ö.png", 0, "ö.png"),
        ("qlpipe trace */着.ql --size 2x1 --pixel 1,0", 0, "ñ = 2.0"),
    ] {
        let expected = clean.shell(line).exits(status);
        assert!(format!("{}{}", expected.output, expected.errors).contains(part), "{line}: {expected:?}");
        assert_eq!(windows.shell(line), expected, "{line}");
    }
}

#[test]
fn another_encoding_is_refused_with_its_line() {
    let folder = Folder::with(&[("main.ql", "use latin")]);
    std::fs::write(folder.path("latin.ql"), b"fn main() {}\n// caf\xe9\n").unwrap();
    for command in ["check latin.ql", "fmt latin.ql", "run main.ql", "render latin.ql -o out.png"] {
        folder.shell(&format!("qlpipe {command}")).fails_with(&["latin.ql", "line 2 is not", "UTF-8"]);
    }
}
