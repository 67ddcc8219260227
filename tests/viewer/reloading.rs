//! What saving a file does.

use image::RgbImage;

use crate::desktop::Desktop;
use crate::{SCENE, differences, tetrahedron, with_scene};

const SIZE: (u32, u32) = (480, 320);

fn gradient(blue: &str) -> String {
    format!(
        "use tones.green\n@fragment fn shade(@position at: Vec4) -> Vec4 {{ vec4(at.x / 480.0, green(), {blue}, 1.0) }}\n"
    )
}

fn tones(green: f32) -> String {
    format!("pub fn green() -> F32 {{ {green:?} }}\n")
}

#[test]
fn a_shadertoy_follows_its_include_and_a_new_vertex_stage() {
    let toy = "#include \"tones.glsl\"\nvoid mainImage(out vec4 O, vec2 U) { O = vec4(U / iResolution.xy, BLUE, 1); }";
    let Some(mut desktop) = Desktop::start(&[("a.glsl", toy), ("tones.glsl", "#define BLUE .2")]) else { return };
    desktop.view("a.glsl --size 480x320 --no-panel");
    let follows = |what| desktop.shows(what, &desktop.render("a.glsl --size 480x320"));
    follows("the first picture");
    desktop.write("tones.glsl", "#define BLUE .8");
    follows("a save of an include");
    desktop.write("a.vert", "broken");
    desktop.until("an error in the vertex stage", || desktop.xdotool("getwindowname WINDOW").ends_with("error"));
    desktop.quit();
}

#[test]
fn edits_reload_and_a_broken_one_keeps_the_picture_under_its_error() {
    let Some(mut desktop) = Desktop::start(&[("a.ql", &gradient("0.2")), ("tones.ql", &tones(0.5))]) else { return };
    desktop.view("a.ql --size 480x320 --no-panel");
    let follows = |what| desktop.shows(what, &desktop.render("a.ql --size 480x320"));
    follows("the first picture");
    desktop.write("a.ql", &gradient("0.4"));
    follows("a save in place");
    desktop.write_by_renaming("a.ql", &gradient("0.6"));
    follows("a save by renaming");
    desktop.write_by_renaming("tones.ql", &tones(0.8));
    follows("a save of a module");

    let good = desktop.screenshot(SIZE);
    desktop.write_by_renaming("a.ql", &gradient("blu"));
    desktop.until("the error over the picture", || {
        let screen = desktop.screenshot(SIZE);
        let red = screen.pixels().filter(|pixel| pixel.0 == [255, 107, 107]).count();
        red > 500 && screen.rows().zip(good.rows()).skip(260).all(|(now, before)| now.eq(before))
    });
    assert!(desktop.log().contains("a.ql:2:"), "{}", desktop.log());
    desktop.write("a.ql", &gradient("1.0"));
    follows("the recovery");

    std::fs::remove_file(desktop.path("tones.ql")).unwrap();
    desktop.until("an error about the module", || desktop.xdotool("getwindowname WINDOW").ends_with("error"));
    desktop.write("tones.ql", &tones(0.1));
    follows("the module's return");
    desktop.quit();
}

#[test]
fn a_scene_follows_its_texture_its_mesh_and_itself() {
    let Some(mut desktop) = with_scene() else { return };
    desktop.view("scene.toml --size 320x240 --no-panel");
    let mut last = RgbImage::new(320, 240);
    let mut follows = |what| {
        let picture = desktop.render("scene.toml");
        assert!(differences(&picture, &last) > 1000, "{what} changes too little to be a test");
        desktop.shows(what, &picture);
        last = picture;
    };
    follows("the first picture");
    RgbImage::from_pixel(1, 1, [255, 90, 0].into()).save(desktop.path("paint.png")).unwrap();
    follows("a new texture");
    desktop.write("shape.obj", &tetrahedron("1 2 0"));
    follows("a new mesh");
    desktop.write_by_renaming("scene.toml", &SCENE.replace("0.4", "0.9"));
    follows("a new scene");
    desktop.quit();
}

#[test]
fn an_endless_shader_leaves_the_window_alive() {
    let endless = "
        @fragment fn shade(@position at: Vec4) -> Vec4 {
            var x = at.x
            while x < 1000.0 { x = sin(sin(sin(x))) + 1.0 }
            vec4(x)
        }";
    let Some(mut desktop) = Desktop::start(&[("a.ql", endless), ("tones.ql", &tones(0.5))]) else { return };
    desktop.view("a.ql --size 480x320 --no-panel --loop-budget 2000000000 --threads 1");
    let is_in_the_middle = |screen: RgbImage| screen.get_pixel(240, 160).0 != [30, 32, 38];
    desktop.until("the backdrop", || !is_in_the_middle(desktop.screenshot(SIZE)));
    desktop.until("the shader to be running", || desktop.xdotool("getwindowname WINDOW").contains("LLVM"));
    desktop.xdotool("key h");
    desktop.until("the help", || is_in_the_middle(desktop.screenshot(SIZE)));
    desktop.xdotool("key h");

    desktop.write("a.ql", &gradient("0.2"));
    desktop.shows("the mended shader", &desktop.render("a.ql --size 480x320"));
    let mended = desktop.screenshot(SIZE);
    desktop.write("a.ql", endless);
    desktop.until("a note that it is still rendering", || desktop.screenshot(SIZE) != mended);
    desktop.quit();
}
