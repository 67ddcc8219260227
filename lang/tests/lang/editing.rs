//! Hover, definitions and references.

use std::path::Path;

use qlpipe_lang::{Analysis, analyze};

const NOISE: &str = "\
/// Layers of noise.
///
/// From 0 to 1.
pub fn fractal(p: Vec2) -> F32 { p.x }
";

const MAIN: &str = "\
use noise
use noise.fractal as clouds

/// Straight from C.
@pure
extern \"c\" fn labs(n: Int) -> Int
extern \"c\" {
    /// Within a block.
    fn llabs(n: Int) -> Int
}

struct Lamp {
    /// In watts.
    power: F32 = 60,
}
enum Light { Off, On { lamp: Lamp } }
impl Lamp { fn dim(var self, by: F32) { self.power /= by } }
@uniform static größe: Vec2

/// Not about the parameter.
fn run(light: Light) {
    var sum = labs(1) + llabs(2)
    let power = noise.fractal(größe.yx) + clouds(größe)
    var bright = Lamp { power }
    bright.dim(by: sin(1))
    match light { Light.On { lamp: lit } => lit.power, Light.Off => 0 }
    bright.dim()
    let broken = +
}
";

fn analysis() -> Analysis {
    analyze(Path::new("main.ql"), MAIN, &|_: &Path| Ok(NOISE.to_owned()))
}

/// The offset of the `|` in a piece of the main file.
fn cursor(marked: &str) -> u32 {
    (MAIN.find(&marked.replace('|', "")).unwrap() + marked.find('|').unwrap()) as u32
}

#[test]
fn hover_and_definition_reach_every_kind_of_name() {
    let analysis = analysis();
    let layers = Some("Layers of noise.\n\nFrom 0 to 1.");
    for (place, signature, documentation, definition) in [
        ("= |labs(1)", "@pure extern \"c\" fn labs(n: Int) -> Int", Some("Straight from C."), Some("main.ql:6:15")),
        ("llabs|(2)", "extern \"c\" fn llabs(n: Int) -> Int", Some("Within a block."), Some("main.ql:9:8")),
        ("noise.fra|ctal(g", "fn fractal(p: Vec2) -> F32", layers, Some("noise.ql:4:8")),
        ("|clouds(", "fn fractal(p: Vec2) -> F32", layers, Some("noise.ql:4:8")),
        ("use |noise\n", "// noise.ql", None, Some("noise.ql:1:1")),
        ("var |sum", "var sum: Int", None, Some("main.ql:22:9")),
        ("match |light", "light: Light", None, Some("main.ql:21:8")),
        ("(|größe)", "@uniform static größe: Vec2", None, Some("main.ql:18:17")),
        ("größe.|yx", "größe.yx: Vec2", None, None),
        ("lit.|power", "power: F32 = 60", Some("In watts."), Some("main.ql:14:5")),
        ("{ |power }", "power: F32", None, Some("main.ql:23:9")),
        ("Light.|On", "Light.On { lamp: Lamp }", None, Some("main.ql:16:19")),
        ("{ |lamp: lit", "lamp: Lamp", None, Some("main.ql:16:24")),
        ("(light: |Light", "enum Light { Off, On { lamp: Lamp } }", None, Some("main.ql:16:6")),
        ("(|by: sin", "by: F32", None, Some("main.ql:17:30")),
        (".|dim()", "fn dim(var self, by: F32)", None, Some("main.ql:17:16")),
    ] {
        let hover = analysis.hover(analysis.root(), cursor(place)).expect(place);
        let found =
            analysis.definition(analysis.root(), cursor(place)).map(|it| analysis.sources().location(it).to_string());
        let found = (hover.signature.as_str(), hover.documentation.as_deref(), found.as_deref());
        assert_eq!(found, (signature, documentation, definition), "{place}");
    }
    assert_eq!(analysis.hover(analysis.root(), cursor("ma|tch")), None);
}

#[test]
fn references_cross_files_and_tell_a_field_from_a_local() {
    let analysis = analysis();
    let lines = |place| -> Vec<u32> {
        analysis
            .references(analysis.root(), cursor(place))
            .into_iter()
            .map(|span| analysis.sources().location(span).line)
            .collect()
    };
    assert_eq!(lines("lit.|power"), [14, 17, 24, 26]);
    assert_eq!(lines("let |power"), [23, 24]);
    assert_eq!(lines("|clouds("), [2, 2, 23, 23, 4]);
}

#[test]
fn a_workgroup_size_refers_to_its_constant() {
    let text = "const SIDE: I32 = 8\n@compute @workgroup_size(SIDE) fn run() {}";
    let analysis = analyze(Path::new("main.ql"), text, &qlpipe_lang::NoFiles);
    let declared = analysis.definition(analysis.root(), text.rfind("SIDE").unwrap() as u32);
    assert_eq!(declared.map(|span| span.range()), Some(6..10));
}
