//! Bad input gets its cause and place, a status, and no output.

use crate::sandbox::{FILL, Sandbox, text};

#[test]
fn bad_shaders() {
    let sandbox = Sandbox::new();
    sandbox.write("syntax.ql", "@fragment\nfn shade() -> Vec4 { vec4(1.0 }");
    sandbox.write("types.ql", "@fragment\nfn shade() -> Vec4 {\n    true\n}");
    sandbox.write("clock.ql", "@uniform static time: I32\n@fragment fn shade() -> Vec4 { vec4(time as F32) }");
    sandbox.write("endless.ql", "@fragment fn shade(@position p: Vec4) -> Vec4 {\nwhile p.x > 0.0 {}\np }");
    sandbox.refuses(1, "render syntax.ql -o out.png", &["syntax.ql:2:"]);
    sandbox.refuses(1, "render types.ql -o out.png", &["types.ql:3:5", "Bool"]);
    sandbox.refuses(1, "render clock.ql -o out.png", &["clock.ql:1:", "F32"]);
    sandbox.refuses(1, "render endless.ql -o out.png --size 8x8 --loop-budget 1000", &["endless.ql:2:", "pixel"]);
    sandbox.refuses(1, "render flat.ql -o out.png", &["flat.ql", "--mesh"]);
    sandbox.refuses(1, "render fill.ql --mesh square.obj -o out.png", &["fill.ql", "@vertex"]);
}

#[test]
fn missing_and_broken_files() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9\n");
    for name in ["absent.ql", "absent.toml", "absent.glb", "notes.txt"] {
        sandbox.refuses(1, &format!("render {name} -o out.png"), &[name]);
    }
    sandbox.write("empty.toml", "").refuses(1, "render empty.toml -o out.png", &["empty.toml", "is empty"]);
    sandbox.refuses(1, "render raymach -o out.png", &["did you mean `raymarch`"]);
    sandbox.refuses(1, "render flat.ql --mesh bad.obj -o out.png", &["bad.obj:4:", "9"]);
    sandbox.refuses(1, "render fill.ql -o out.tiff", &["out.tiff", ".png"]);
    sandbox.refuses(1, "render fill.ql --size 4 -o nowhere/out.png", &["nowhere/out.png"]);
}

#[test]
fn bad_scene_files() {
    let sandbox = Sandbox::new();
    let (fill, flat) = ("[[draw]]\nshader = 'fill.ql'\n", "[[draw]]\nshader = 'flat.ql'\n");
    for (scene, place, phrase) in [
        ("size = [4, 4]\nclaer = 0".to_owned(), "2:1", "did you mean `clear`"),
        ("size = [4, 4\n".to_owned(), "1:", "error"),
        ("size = [0, 4]".to_owned(), "1:9", "from 1 to 16384"),
        ("samples = 3".to_owned(), "1:11", "1, 4 or 8"),
        ("camera = { eye = [1, 2, 3], target = [1, 2, 3] }".to_owned(), "1:10", "same point"),
        ("camera.fov = nan".to_owned(), "1:14", "finite"),
        ("[target.glow]".to_owned(), "1:9", "no pass draws to `glow`"),
        ("[target.glow]\n[[pass]]\ncolor = 'glwo'".to_owned(), "3:9", "did you mean `glow`"),
        ("[target.glow]\n[[pass]]\ndepth = 'glow'".to_owned(), "3:9", "`rgba8`"),
        ("[[draw]]\nshader = 'absent.ql'".to_owned(), "2:10", "absent.ql"),
        ("\n[[draw]]\ncull = 'back'".to_owned(), "2:1", "`shader` is missing"),
        (format!("{fill}blend = 'alhpa'"), "3:9", "did you mean `alpha`"),
        (format!("{fill}uniforms.tnit = 1"), "3:10", "did you mean `tint`"),
        (format!("{fill}uniforms.tint = [1, 2]"), "3:17", "Vec4"),
        (format!("{fill}viewport = [0, 0, -1, 4]"), "1:1", "viewport"),
        (format!("{flat}mesh = 'absent.ply'"), "3:8", "absent.ply"),
        (format!("{flat}attributes.postion = []"), "3:12", "did you mean `position`"),
        (format!("{flat}attributes.position = [[0, 0, 0]]\nindices = [0, 0, 5]"), "1:1", "index 5"),
    ] {
        sandbox.write("scene.toml", scene).refuses(
            1,
            "render scene.toml -o out.png",
            &[&format!("scene.toml:{place}"), phrase],
        );
    }
    sandbox.write("scene.toml", format!("size = {}", "[".repeat(100_000)));
    sandbox.refuses(1, "render scene.toml -o out.png", &["scene.toml:1:"]);
}

#[test]
fn wrong_usage() {
    let sandbox = Sandbox::new();
    for options in ["--size 0x4", "--bits 100", "--threads 0", "--samples 3", "--time nan", "--set tint", "--shard 3/2"]
    {
        sandbox.refuses(2, &format!("render fill.ql -o out.png {options}"), &[options.split(' ').next().unwrap()]);
    }
    sandbox.refuses(2, "render fill.ql", &["--output"]);
    sandbox.refuses(2, "render fill.ql square.obj -o out.png", &["{name}"]);
    sandbox.refuses(2, "render fill.ql --frames 2 -o out.jpg", &["{frame}"]);
    sandbox.refuses(2, "render square.obj -o out.png --depth out.png", &["two outputs"]);
    sandbox.refuses(1, "render fill.ql -o out.png --set tnit=1", &["did you mean `tint`"]);
}

#[test]
fn a_failed_run_leaves_existing_files_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("out.png", "precious").refuses(
        1,
        "render square.obj --size 8 -o out.png --ids nowhere/ids.png",
        &["nowhere"],
    );
    assert_eq!(sandbox.read("out.png"), b"precious");

    sandbox.write("skin.mtl", "newmtl skin\nmap_Kd skin.png\n").write_png("skin.png", 1, &[[1, 2, 3, 255]]);
    sandbox.write("skin.obj", "mtllib skin.mtl\nusemtl skin\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n");
    sandbox.refuses(1, "render skin.obj --size 8 -o skin.png", &["skin.png", "made from"]);
    assert_eq!(sandbox.picture("skin.png").pixels, [[1, 2, 3, 255]]);
}

#[test]
fn files_as_people_save_them() {
    let sandbox = Sandbox::new();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    sandbox.write("café/着色/fill.ql", windows(FILL));
    let scene = "size = [1, 1] # größe\n[[draw]]\nshader = '着色\\fill.ql'\nuniforms.tint = [1, 0, 0.2, 1]\n";
    assert_eq!(sandbox.write("café/Scène.TOML", windows(scene)).render("café/Scène.TOML").pixels, [[255, 0, 51, 255]]);
    for (stored, written) in [("a\u{301}", "á"), ("é", "e\u{301}")] {
        let scene = format!("size = [1, 1]\ndraw.shader = '{written}.ql'");
        assert_eq!(sandbox.write(&format!("{stored}.ql"), FILL).render_scene(&scene).pixels, [[255; 4]]);
    }
    sandbox.write("typo.toml", windows("szie = 1\n")).refuses(1, "render typo.toml -o x.png", &["typo.toml:1:1"]);
    sandbox.write("latin.toml", b"\n# gr\xf6\xdfe\n").refuses(1, "render latin.toml -o x.png", &["line 2", "UTF-8"]);
}

#[test]
fn warnings_and_prints_are_shown() {
    let sandbox = Sandbox::new();
    let shader =
        "@fragment fn shade(@position p: Vec4) -> Vec4 {\nprint(f\"x = {p.x}\")\nmatch p.y as I32 { 0 => p }\n}";
    let said =
        text(&sandbox.write("talk.ql", shader).run("render talk.ql --size 4x1 --print-pixel 2,0 -o out.png").stderr);
    assert!(said.contains("warning") && said.contains("talk.ql:3:1"), "{said}");
    assert!(said.contains("talk.ql:2:1: pixel 2,0: x = 2.5") && !said.contains("x = 1.5"), "{said}");
}
