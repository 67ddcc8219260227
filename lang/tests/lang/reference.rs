//! What an editor shows for the built-ins, and the manual's tables of them.

use std::fs;
use std::path::{Path, PathBuf};

use qlpipe_lang::builtin::Builtin;
use qlpipe_lang::editor::{CompletionKind, Prototype, complete};
use qlpipe_lang::{NoFiles, analyze};

fn page(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(name)
}

/// The text without its `$`, and where that was.
fn split(marked: &str) -> (String, u32) {
    (marked.replace('$', ""), marked.find('$').unwrap() as u32)
}

#[test]
fn hover_shows_types_and_meaning() {
    for (marked, signature, phrase) in [
        ("fn f() { cl$amp(1, 2, 3) }", "fn clamp(x: T, low: T, high: T) -> T", "`T` stands for numbers"),
        ("fn f() { $frexp(1) }", "fn frexp(x: T) -> (T, IVecN)", "`IVecN` has as many components"),
        ("fn f() { $cross }", "fn cross(a: Vec3, b: Vec3) -> Vec3", "cross product"),
        ("fn f() { $ivec3(1) }", "fn ivec3(components...) -> IVec3", "One scalar fills it"),
        ("fn f(t: TextureCube) { t.$sample(vec3(1)) }", "fn sample(self, uv: Vec3, bias: F32 = 0) -> Vec4", "filtered"),
        ("fn f() { [1].$len() }", "fn len(self) -> I32", "How many"),
        ("fn f() { $TAU }", "const TAU: F32 = 6.2831855", "whole turn"),
        ("fn f(a: $U8) {}", "U8", "from 0 to 255"),
        ("fn f(a: $UTexture2DMS) {}", "UTexture2DMS", "`fetch(self, texel: IVec2, sample: I32) -> UVec4`"),
        ("@uniform @ra$nge(0, 1) static a: F32", "@range", "slider"),
        ("/// Mine.\nconst $A = vec2(1)", "const A: Vec2 = vec2(1)", "Mine."),
    ] {
        let (text, offset) = split(marked);
        let analysis = analyze(Path::new("a.ql"), &text, &NoFiles);
        let hover = analysis.hover(analysis.root(), offset).expect(marked);
        assert_eq!(hover.signature, signature);
        assert!(hover.documentation.as_ref().is_some_and(|text| text.contains(phrase)), "{hover:?}");
    }
}

#[test]
fn every_built_in_name_is_described() {
    let manual = ["language.md", "textures.md"].map(|name| fs::read_to_string(page(name)).unwrap()).concat();
    for (marked, prefix) in [("fn f() { $ }", None), ("fn f(t: Texture2D) { t.$ }", Some("")), ("@$", Some("@"))] {
        let (text, offset) = split(marked);
        let mut offered = complete(Path::new("a.ql"), &text, offset, &NoFiles);
        offered.retain(|completion| completion.kind != CompletionKind::Keyword && completion.text != "f");
        assert!(offered.len() > 5, "{marked}");
        for completion in offered {
            assert!(completion.documentation.is_some_and(|text| text.len() > 8), "{}", completion.text);
            let name = prefix.map(|prefix| format!("{prefix}{}", completion.text));
            assert!(name.is_none_or(|name| manual.contains(&name)), "the manual lacks {}", completion.text);
        }
    }
}

#[test]
fn the_manual_lists_each_function_as_an_editor_shows_it() {
    const HEAD: &str = "| Function | `T` holds | Meaning |\n|---|---|---|\n";
    let row = |builtin: Builtin| {
        let (prototype, summary) = (Prototype::new(builtin, None), builtin.summary().trim_end_matches('.'));
        format!("| `{}` | {} | {summary} |\n", prototype.header(builtin.name()), prototype.scalars.unwrap_or_default())
    };
    let rows: String =
        Builtin::functions().filter(|it| !matches!(it, Builtin::Vector(..) | Builtin::Matrix(_))).map(row).collect();
    let text = fs::read_to_string(page("maths.md")).unwrap();
    let (before, table) = text.split_once(HEAD).unwrap();
    let expected = format!("{before}{HEAD}{rows}\n{}", table.split_once("\n\n").unwrap().1);
    if std::env::var_os("QLPIPE_UPDATE_DOCS").is_some() {
        return fs::write(page("maths.md"), expected).unwrap();
    }
    assert!(text == expected, "docs/maths.md is out of date; run this test with QLPIPE_UPDATE_DOCS=1");
}
