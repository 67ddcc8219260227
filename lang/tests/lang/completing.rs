//! Completion and help with calls, in text that is still being typed. `$` marks the cursor.

use std::io::ErrorKind;
use std::path::Path;

use qlpipe_lang::editor::{call_help, complete};

const PRELUDE: &str = "\
use noise
struct Lamp { place: Vec3, `type`: I32 }
enum Light { Off, Bulb(F32) }
trait Weigh { fn weight(self) -> F32 }
impl Lamp { fn new() -> Lamp { Lamp.new() } fn dim(self, by: F32, floor: F32 = 0) -> F32 { by } }
@uniform static albedo: Texture2D
";

fn load(path: &Path) -> std::io::Result<String> {
    let text = "pub fn fractal(at: Vec2) -> F32 { 0 }\nfn hash() {}\n";
    (path == Path::new("noise.ql")).then(|| text.to_owned()).ok_or(ErrorKind::NotFound.into())
}

fn split(code: &str) -> (String, u32) {
    let text = format!("{PRELUDE}{code}");
    (text.replace('$', ""), text.find('$').unwrap() as u32)
}

fn in_body(line: &str) -> String {
    format!("fn f[T: Weigh](lamp: Lamp, thing: T) {{\n    let uv = vec2(1)\n    {line}\n    let later = 1\n}}\n")
}

fn offered(code: &str) -> Vec<String> {
    let (text, offset) = split(code);
    complete(Path::new("main.ql"), &text, offset, &load).into_iter().map(|completion| completion.text).collect()
}

/// The signature, with the active parameter between `<` and `>`.
fn help(line: &str) -> Option<String> {
    let (text, offset) = split(&in_body(line));
    let mut help = call_help(Path::new("main.ql"), &text, offset, &load)?;
    if let Some(range) = help.active.map(|active| &help.parameters[active]) {
        help.signature.insert(range.end, '>');
        help.signature.insert(range.start, '<');
    }
    Some(help.signature)
}

#[test]
fn members_follow_a_dot_however_unfinished_the_line() {
    for line in ["lamp.$", "lamp.pl$", "let a = lamp.$", "max(1, [lamp.$", "if lamp.$", "Lamp.new().$", "lamp.$ + 1"] {
        assert_eq!(offered(&in_body(line)), ["place", "`type`", "dim"], "{line}");
    }
    assert_eq!(offered(&in_body("uv.$")), ["x", "y", "xy", "r", "g", "rg", "len"]);
    assert_eq!(offered(&in_body("lamp.place.zy$"))[..4], ["zy", "zyx", "zyy", "zyz"]);
    assert_eq!(offered(&in_body("Light.$")), ["Off", "Bulb"]);
    assert_eq!(offered(&in_body("Lamp.$")), ["new", "dim"]);
    assert_eq!(offered(&in_body("noise.$")), ["fractal"]);
    assert_eq!(offered(&in_body("thing.$")), ["weight"]);
    assert!(offered(&in_body("albedo.$")).contains(&"sample_level".to_owned()));
}

#[test]
fn names_are_those_in_scope_with_the_nearest_first() {
    let names = offered(&in_body("{ let gone = 1 }; for (i, j) in [(1, 2)] { let own = $ }"));
    assert_eq!(names[..6], ["j", "i", "uv", "thing", "lamp", "T"]);
    let has = |name: &str| names.iter().any(|own| own == name);
    assert!(["albedo", "noise", "f", "smoothstep", "Vec3", "match"].into_iter().all(has));
    assert!(!["gone", "own", "later", "hash", "raw_bits"].into_iter().any(has));
}

#[test]
fn the_place_decides_what_fits() {
    let types = offered("fn g(a: $) {}");
    assert!(types.contains(&"Lamp".to_owned()) && !types.contains(&"sin".to_owned()));
    assert_eq!(offered(&in_body("Lamp { place: vec3(0), $ }")), ["`type`"]);
    assert_eq!(offered("use noise.{$}"), ["fractal"]);
    assert!(offered("use std.$").contains(&"math".to_owned()));
    assert!(offered("@$").contains(&"fragment".to_owned()));
    assert!(offered("st$").contains(&"struct".to_owned()));
    for line in ["// lamp.$", "print(\"lamp.$\")", "let a$ = 1"] {
        assert_eq!(offered(&in_body(line)), [""; 0], "{line}");
    }
}

#[test]
fn a_call_shows_the_parameter_at_the_cursor() {
    assert_eq!(help("mix(1, max(2, 3), $").as_deref(), Some("mix(x: T, y: T, <a: T>) -> T"));
    assert_eq!(help("mix(1, max([2, 4$], 3), 5)").as_deref(), Some("max(<x: T>, y: T) -> T"));
    assert_eq!(help("lamp.dim($)").as_deref(), Some("dim(<by: F32>, floor: F32 = 0) -> F32"));
    assert_eq!(help("lamp.dim(floor: $").as_deref(), Some("dim(by: F32, <floor: F32 = 0>) -> F32"));
    assert_eq!(help("Lamp.dim($").as_deref(), Some("dim(<self>, by: F32, floor: F32 = 0) -> F32"));
    assert_eq!(help("if noise.fractal($").as_deref(), Some("fractal(<at: Vec2>) -> F32"));
    assert_eq!(
        help("albedo.sample_level(uv, $)").as_deref(),
        Some("sample_level(uv: Vec2, <level: F32>, offset: IVec2 = 0) -> Vec4")
    );
    assert_eq!(help("Light.Bulb(1$)").as_deref(), Some("Bulb(<F32>)"));
    assert_eq!(help("sin(1)$"), None);
}

#[test]
fn no_offset_of_a_broken_text_panics() {
    let text = "\u{feff}use a.{b\nenum É { A { x: I32 } }\nfn f(é: É) { g(É.A { x: é. }, f\"{é.}\", [1,\n/* ";
    for offset in 0..text.len() as u32 + 2 {
        let found = complete(Path::new("main.ql"), text, offset, &load);
        assert!(found.iter().all(|completion| !completion.text.contains("cursor")));
        let help = call_help(Path::new("main.ql"), text, offset, &load);
        assert!(help.is_none_or(|help| help.signature.starts_with(['g', 'f'])));
    }
}

#[test]
fn compute_has_its_attributes_types_and_functions() {
    let offers = |code: &str, wanted: &str| offered(code).iter().any(|text| text == wanted);
    assert!(offers("@$\nfn run() {}", "workgroup_size") && offers("@compute fn run(@$ id: U32) {}", "global_id"));
    assert!(offers("fn f(items: B$) {}", "Buffer") && offers(&in_body("at$"), "atomic_add"));
    assert_eq!(offered("fn f(lamps: Buffer[Lamp]) { lamps.$ }"), ["len"]);
    assert!(offers("fn f(lamps: Buffer[Lamp]) { lamps[0].$ }", "place"));
    assert_eq!(help("atomic_add(uv, $").unwrap(), "atomic_add(place: Integer, <value: Integer>) -> Integer");
}
