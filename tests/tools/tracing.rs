//! `qlpipe trace`, and `print` in `qlpipe render`.

use qlpipe::glam::UVec2;
use qlpipe::scene::{Frame, Loader, OUTPUT, Settings};
use qlpipe::{Fate, Renderer, Samples};

use crate::folder::{Folder, project};

const FLAT: &str = "\
@uniform static depth: F32
@uniform static tint: Vec4
@vertex fn place(position: Vec2) -> Vec4 { vec4(position, depth, 1) }
@fragment fn shade() -> Vec4 {
    if tint.a == 0 { discard() }
    tint
}
";

const FRONT: &str = "[[-1, -1], [3, -1], [-1, 3]]";

fn flat(corners: &str, depth: f32, tint: &str, more: &str) -> String {
    let uniforms = format!("uniforms = {{ depth = {depth:?}, tint = [{tint}] }}");
    format!("[[draw]]\nshader = 'flat.ql'\nattributes.position = {corners}\n{uniforms}\n{more}\n")
}

/// Traces pixels of a scene, checks each result against the rendered picture, and returns the fates that occurred.
fn fates_after_comparing(path: &std::path::Path, samples: Samples, pixels: &[[u32; 2]]) -> Vec<Vec<Fate>> {
    let settings = Settings { size: Some([96, 72].into()), samples: Some(samples), ..Settings::default() };
    let mut scene = Loader::new(Renderer::new().unwrap()).load(path, &settings).unwrap();
    let frame = Frame { time: 0.7, ..Frame::new(scene.size()) };
    scene.render(&frame).unwrap();
    let rendered = scene.image(OUTPUT).unwrap().clone();
    let mut fates = Vec::new();
    for pixel in pixels.iter().copied().map(UVec2::from) {
        let trace = scene.trace(&frame, pixel, 1000).unwrap();
        let pass = trace.passes.last().unwrap();
        let expected = rendered.texel(pixel).unwrap();
        assert_eq!(pass.results[0], (OUTPUT.to_owned(), expected), "{} at {pixel}", path.display());
        let mut visible = pass.fragments.iter().filter(|fragment| fragment.is_visible());
        assert!(visible.clone().all(|fragment| !fragment.steps.is_empty()));
        if let (Samples::One, Some(last)) = (samples, visible.next_back()) {
            assert_eq!(last.samples[0].colors, [expected]);
        }
        fates.extend(pass.fragments.iter().map(|it| it.samples.iter().map(|sample| sample.fate).collect()));
    }
    fates
}

#[test]
fn the_colour_is_the_rendered_one() {
    let bench = |name: &str| project().join("benches/scenes").join(name);
    let textured = fates_after_comparing(&bench("floor.toml"), Samples::One, &[[5, 70], [64, 40], [95, 25]]);
    assert_eq!(textured, [[Fate::Visible]; 3]);

    let pixels = [[48, 22], [36, 44], [60, 44], [48, 36]];
    let mesh = fates_after_comparing(&bench("layers.toml"), Samples::One, &pixels).concat();
    assert!(mesh.contains(&Fate::Culled) && mesh.iter().any(|fate| matches!(fate, Fate::Replaced(_))));

    let multisampled = fates_after_comparing(&bench("knot.toml"), Samples::Four, &pixels);
    assert!(multisampled.iter().any(|samples| samples.len() < 4 && samples.contains(&Fate::Visible)));

    let blended = fates_after_comparing(&bench("sparks.toml"), Samples::One, &pixels[2..]);
    assert!(blended.iter().filter(|samples| samples[0] == Fate::Visible).count() > 2);
}

#[test]
fn a_translucent_model_is_traced_in_the_order_that_it_is_drawn() {
    // The nearer triangle comes first in the file.
    let model = "mtllib a.mtl\nv -9 -9 1\nv 9 -9 1\nv 0 9 1\nv -9 -9 0\nv 9 -9 0\nv 0 9 0\n\
        usemtl red\nf 1 2 3\nusemtl blue\nf 4 5 6\n";
    let materials = "newmtl red\nKd 1 0 0\nd 0.5\nnewmtl blue\nKd 0 0 1\nd 0.5\n";
    let folder = Folder::with(&[("a.obj", model), ("a.mtl", materials)]);
    assert_eq!(fates_after_comparing(&folder.path("a.obj"), Samples::One, &[[48, 36]]), [[Fate::Visible]; 2]);

    let output =
        folder.shell("qlpipe render a.obj --size 32x32 -o a.png; qlpipe trace a.obj --size 32x32 --pixel 16,16");
    let [r, g, b, a] = image::open(folder.path("a.png")).unwrap().into_rgba8()[(16, 16)].0;
    assert!(r > b && output.succeeds().ends_with(&format!("({r}, {g}, {b}, {a})\n")));
}

#[test]
fn each_fragment_says_why_it_lost() {
    let draws = [
        flat(FRONT, 0.75, "1, 0, 0, 1", ""),
        flat(FRONT, 0.5, "0, 1, 0, 1", ""),
        flat(FRONT, 0.625, "0, 0, 1, 1", ""),
        flat("[[-1, -1], [-1, 3], [3, -1]]", 0.25, "1, 1, 1, 1", "cull = 'back'"),
        flat(FRONT, 0.25, "1, 1, 1, 0", ""),
        flat(FRONT, 0.25, "1, 1, 1, 1", "stencil = { compare = 'equal', reference = 1 }"),
        flat(FRONT, 0.25, "1, 1, 1, 1", "scissor = [0, 0, 2, 2]"),
        flat(FRONT, 0.25, "1, 0, 1, 0.2", "blend = 'alpha'"),
    ];
    let folder = Folder::with(&[("flat.ql", FLAT), ("scene.toml", &format!("size = [8, 8]\n{}", draws.concat()))]);
    let output = folder.shell("qlpipe trace scene.toml --pixel 3,5 --steps 0").succeeds();
    let verdicts: Vec<_> = output.lines().filter_map(|line| line.strip_prefix("  depth ")).collect();
    let expected = [
        "0.75: left (255, 0, 0, 255), then replaced by #2",
        "0.5: visible, left (0, 255, 0, 255)",
        "0.625: failed the depth test against 0.5",
        "0.25: culled",
        "0.25: discarded",
        "0.25: failed the stencil test against 0",
        "0.25: visible, left (51, 204, 51, 255)",
    ];
    assert_eq!(verdicts, expected, "{output}");
    assert!(output.contains("#7 draw 7 (flat.ql), instance 0, front of triangle 0"), "{output}");

    folder.shell("qlpipe render scene.toml -o out.png").succeeds();
    let [r, g, b, a] = image::open(folder.path("out.png")).unwrap().into_rgba8()[(3, 5)].0;
    assert!(output.ends_with(&format!("result: output = ({r}, {g}, {b}, {a})\n")), "{output}");
}

#[test]
fn the_steps_show_each_binding_assignment_and_branch() {
    let shader = "\
fn half(x: F32) -> F32 { x / 2 }
@fragment fn shade(@position pixel: Vec4) -> Vec4 {
    var color = vec2(dfdx(pixel.x * pixel.x), 0)
    for i in 0..2 {
        if i > 0 { color.y += half(pixel.y) }
    }
    match pixel.x as I32 { 0 => {}, n => print(n) }
    vec4(color / 8, 0, 1)
}
";
    let expected = "\
pass 0, pixel 3,1

#1 draw 0 (a.ql), the whole image
  depth 0.0: visible, left (191, 24, 0, 255)
    a.ql:2:14 | @fragment fn shade(@position pixel: Vec4) -> Vec4 {
        call shade
        pixel = vec4(3.5, 1.5, 0.0, 1.0)
    a.ql:3:9 | var color = vec2(dfdx(pixel.x * pixel.x), 0)
        color = vec2(6.0, 0.0)
    a.ql:4:9 | for i in 0..2 {
        i = 0
    a.ql:5:12 | if i > 0 { color.y += half(pixel.y) }
        if i > 0: false
    a.ql:4:9 | for i in 0..2 {
        i = 1
    a.ql:5:12 | if i > 0 { color.y += half(pixel.y) }
        if i > 0: true
    a.ql:1:4 | fn half(x: F32) -> F32 { x / 2 }
        call half
        x = 1.5
        half returns 0.75
    a.ql:5:20 | if i > 0 { color.y += half(pixel.y) }
        color.y = 0.75
    a.ql:7:37 | match pixel.x as I32 { 0 => {}, n => print(n) }
        match: n
        n = 3
        printed: 3
    a.ql:2:46 | @fragment fn shade(@position pixel: Vec4) -> Vec4 {
        output = vec4(0.75, 0.09375, 0.0, 1.0)

result: output = (191, 24, 0, 255)
";
    assert_eq!(
        Folder::with(&[("a.ql", shader)]).shell("qlpipe trace a.ql --size 8x8 --pixel 3,1").succeeds(),
        expected
    );
}

#[test]
fn the_first_nan_is_pointed_out_even_past_the_limit_on_steps() {
    let shader = "\
fn root(x: F32) -> F32 {
    if x > 5000 { return 0 }
    sqrt(x)
}
@fragment fn shade(@position pixel: Vec4) -> Vec4 {
    var sum = 0.0
    for i in 0..2000 { sum += root(pixel.x * 1000 - i as F32) }
    vec4(sum)
}
";
    let folder = Folder::with(&[("a.ql", shader)]);
    let trace = |options: &str| folder.shell(&format!("qlpipe trace a.ql --size 8x8 {options}")).succeeds();
    // Three steps come before the loop, and each iteration has six, of which the fifth is the return.
    let summary =
        format!("the first NaN is in step {}:\n    a.ql:3:5 | sqrt(x)\n        root returns NaN\n", 3 + 501 * 6 + 5);
    let (cut, whole) = (trace("--pixel 0,0"), trace("--pixel 0,0 --steps 4000"));
    assert!(cut.contains(&summary) && cut.contains("11004 more steps") && !cut.contains("<-"), "{cut}");
    assert!(whole.contains(&summary) && whole.contains("root returns NaN    <- the first NaN\n"));
    assert_eq!(whole.matches("<-").count(), 1);
    let sound = trace("--pixel 7,0");
    assert!(!sound.contains("NaN") && sound.contains("root returns 0.0"));
}

#[test]
fn a_failed_assertion_gives_its_message_in_a_shader_and_in_a_program() {
    let source = r#"fn check(x: F32) { assert(x < 3, "%s is \"far\"") }
        @fragment fn shade(@position pixel: Vec4) -> Vec4 { check(pixel.x); pixel }
        fn main() { check(4) }"#;
    let folder = Folder::with(&[("a.ql", source)]);
    for command in ["render a.ql --size 8x8 -o a.png", "run a.ql"] {
        let errors = folder.shell(&format!("qlpipe {command}")).errors;
        assert!(errors.contains("assertion failed: %s is \"far\"") && errors.contains("a.ql:1:20"), "{errors}");
    }
}

#[test]
fn a_fault_is_traced_up_to_where_it_happened() {
    let shader =
        "@fragment fn shade(@position pixel: Vec4) -> Vec4 {\n    let at = pixel.x as I32\n    vec4([1.0; 2][at])\n}";
    let folder = Folder::with(&[("a.ql", shader)]);
    let output = folder.shell("qlpipe trace a.ql --size 8x8 --pixel 5,0").fails_with(&["a.ql:3:10"]).output;
    assert!(
        output.contains("faulted") && output.contains("at = 5") && output.contains("pixel 5,0 of draw 0"),
        "{output}"
    );
    folder.shell("qlpipe trace a.ql --size 8x8 --pixel 8,0").fails_with(&["no pixel 8,0", "8x8"]);
}

#[test]
fn a_later_pass_sees_what_an_earlier_one_drew() {
    let scene = "size = [8, 8]\n[target.first]\n[[pass]]\ncolor = 'first'\n[[pass.draw]]\nshader = 'a.ql'\n\
        [[pass]]\n[[pass.draw]]\nshader = 'b.ql'\nuniforms.first = { target = 'first' }\n";
    let first = "@fragment fn shade(@position pixel: Vec4) -> Vec4 { floor(pixel) / 255 }";
    let second = "@uniform static first: Texture2D\n@fragment fn shade() -> Vec4 { first.fetch(ivec2(7, 6)) }";
    let folder = Folder::with(&[("scene.toml", scene), ("a.ql", first), ("b.ql", second)]);
    let output = folder.shell("qlpipe trace scene.toml --pixel 1,2").succeeds();
    let results: Vec<_> = output.lines().filter(|line| line.starts_with("result")).collect();
    assert_eq!(results, ["result: first = (1, 2, 0, 1)", "result: output = (7, 6, 0, 1)"]);
}

#[test]
fn print_is_capped_or_kept_to_chosen_pixels() {
    let folder = Folder::with(&[("a.ql", "@fragment fn shade(@position p: Vec4) -> Vec4 { print(p.xy); p }")]);
    let printed =
        |options| folder.shell(&format!("qlpipe render a.ql --size 99x99 -o a.png {options}")).exits(0).errors;
    let line = |x, y| format!("a.ql:1:49: pixel {x},{y}: vec2({x}.5, {y}.5)\n");
    assert_eq!(printed("--print-pixel 70,80 --print-pixel 3,4"), line(3, 4) + &line(70, 80));
    assert!(printed("--print-limit 2").starts_with(&(line(0, 0) + &line(1, 0) + "... and 9799 more lines")));
}

#[test]
fn an_invocation_is_traced_beside_its_workgroup_and_changes_nothing() {
    let shader = "@uniform static cells: Buffer[U32]
@workgroup static shared: [U32; 4]
@compute @workgroup_size(2, 2)
fn swap(@global_id id: UVec2, @local_index lane: U32, @workgroup_count count: UVec2) {
    let at = 4 * id.y + id.x
    shared[lane] = cells[at]
    barrier()
    cells[at] = shared[3 - lane] + 100 * count.x
}";
    let scene = "buffer.cells = [0, 1, 2, 3, 4, 5, 6, 7]\n[[pass]]\nrepeat = 2
dispatch = { shader = 'swap.ql', workgroups = 2 }";
    let folder = Folder::with(&[("swap.ql", shader), ("a.toml", scene)]);
    let trace = |options: &str| folder.shell(&format!("qlpipe trace a.toml {options}"));
    let first = trace("--invocation 2,1 --iteration 0").succeeds();
    assert!(first.starts_with("pass 0, iteration 0, dispatch 0 (swap.ql), invocation 2,1,0\n"), "{first}");
    assert!(
        ["lane = 2\n", "shared[lane] = 6\n", "cells[at] = 203\n"].iter().all(|step| first.contains(step)),
        "{first}"
    );
    assert!(trace("--invocation 2,1").succeeds().contains("cells[at] = 406\n"));
    assert!(trace("--invocation 2,1 --steps 2").succeeds().contains("and 5 more steps"));
    trace("--invocation 4").fails_with(&["no dispatch has an invocation 4,0,0"]);
}
