//! Edges and blends have the right alpha in every output format, and `--bit-depth` decides what a file holds.

use qlpipe::scene::image::{self, Samples};

use crate::sandbox::{Sandbox, assert_near};

/// Covers the left half of a picture of one pixel, and so half of the samples of each pattern.
const HALF: &str = "shader = 'flat.ql'\nmesh = 'square.obj'\nmodel.translate = [-1, 0, 0]";
const GLASS: &str = "shader = 'fill.ql'\nblend = 'alpha'\nuniforms.tint = [1, 0.5, 0, 0.5]";

fn samples(sandbox: &Sandbox, name: &str, options: &str) -> Samples<'static> {
    sandbox.run(&format!("render scene.toml -o {name} {options}"));
    image::read(&sandbox.path(name)).unwrap().samples
}

#[track_caller]
fn assert_floats(found: &[f32], wanted: [f32; 4]) {
    assert!(
        found.len() == 4 && found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 0.005),
        "{found:?} is not {wanted:?}"
    );
}

#[test]
fn each_format_has_its_own_alpha_convention() {
    let sandbox = Sandbox::new();
    for draw in [format!("samples = 4\n[[draw]]\n{HALF}\nuniforms.tint = [1, 0.5, 0, 1]"), format!("[[draw]]\n{GLASS}")]
    {
        assert_near(sandbox.render_scene(&format!("size = [1, 1]\n{draw}")).middle(), [255, 128, 0, 128]);
        assert_near(sandbox.render("scene.toml --frames 2").middle(), [255, 128, 0, 128]);
        assert_near(sandbox.run("render scene.toml -o -").stdout.try_into().unwrap(), [255, 128, 0, 128]);
        assert_eq!(samples(&sandbox, "a.png", "--bit-depth 16"), Samples::U16([65535, 32768, 0, 32768][..].into()));
        assert_eq!(samples(&sandbox, "a.exr", ""), Samples::F32([0.5, 0.25, 0.0, 0.5][..].into()));
        let Samples::U8(jpeg) = samples(&sandbox, "a.jpg", "") else { panic!("a JPEG has 8 bits") };
        assert!(jpeg.iter().zip([128, 64, 0]).all(|(found, wanted)| found.abs_diff(wanted) <= 2), "{jpeg:?}");
        sandbox.run("render scene.toml --bit-depth 32 -o a.npy");
        assert_eq!(sandbox.floats("a.npy"), [1.0, 0.5, 0.0, 0.5]);
    }
}

#[test]
fn clear_colours_are_straight() {
    let sandbox = Sandbox::new();
    // Half-opaque orange over half-opaque blue has alpha 0.75, of which two thirds are orange.
    for (clear, wanted) in [
        ("[0, 0, 1, 0.5]", [170, 85, 85, 191]),
        ("[0, 0, 1, 1]", [128, 64, 128, 255]),
        ("[1, 1, 1, 0]", [255, 128, 0, 128]),
    ] {
        let blended = format!("size = [1, 1]\nclear = {clear}\n[[draw]]\n{GLASS}");
        assert_near(sandbox.render_scene(&blended).middle(), wanted);
        let edge = format!("size = [1, 1]\nsamples = 8\n[[draw]]\n{HALF}\nuniforms.tint = [1, 0.5, 0, 1]");
        let options = format!("scene.toml --background {}", clear.replace(' ', ""));
        assert_near(sandbox.write("scene.toml", edge).render(&options).middle(), wanted);
    }
}

#[test]
fn blended_and_unblended_draws_mix_in_any_pass() {
    let solid = "shader = 'fill.ql'\nuniforms.tint = [0, 0.4, 0.8, 0.5]\nscissor = [0, 0, 2, 1]";
    let glass = format!("{GLASS}\nscissor = [1, 0, 2, 1]");
    for draws in [
        format!("[[draw]]\n{solid}\n[[draw]]\n{glass}"),
        format!("[[pass]]\n[[pass.draw]]\n{solid}\n[[draw]]\n{glass}"),
    ] {
        let picture = Sandbox::new().render_scene(&format!("size = [4, 1]\n{draws}"));
        let wanted = [[0, 102, 204, 128], [170, 119, 68, 191], [255, 128, 0, 128], [0; 4]];
        picture.pixels.into_iter().zip(wanted).for_each(|(found, wanted)| assert_near(found, wanted));
    }
}

#[test]
fn an_edge_of_a_translucent_unblended_draw_keeps_its_colour() {
    let scene = format!("size = [1, 1]\nsamples = 4\n[[draw]]\n{HALF}\nuniforms.tint = [0, 1, 0, 0.5]");
    assert_near(Sandbox::new().render_scene(&scene).middle(), [0, 255, 0, 64]);
    let mask = "[[draw]]\nshader = 'fill.ql'\nuniforms.tint = [0, 0.4, 0.8, 1]\n\
                [[draw]]\nshader = 'fill.ql'\nuniforms.tint = [1, 1, 1, 0.5]\nwrite = 'a'";
    assert_near(
        Sandbox::new().render_scene(&format!("size = [1, 1]\nsamples = 4\n{mask}")).middle(),
        [0, 102, 204, 128],
    );
}

#[test]
fn values_with_no_blend_or_resolve_stay_as_written() {
    let sandbox = Sandbox::new();
    let data = "[[pass]]\nclear = 0\n[[pass.draw]]\nshader = 'fill.ql'\nuniforms.tint = [0.2, 0.4, 0.8, 0.125]";
    // What is blended before the last clear makes no difference.
    let scene = format!("size = [1, 1]\n[[pass]]\n[[pass.draw]]\n{GLASS}\n{data}");
    assert_eq!(sandbox.render_scene(&scene).middle(), [51, 102, 204, 32]);
    assert_eq!(samples(&sandbox, "a.exr", ""), Samples::F32([0.2, 0.4, 0.8, 0.125][..].into()));
}

#[test]
fn a_sampled_layer_is_premultiplied_for_shaders_and_straight_in_its_file() {
    let sandbox = Sandbox::new();
    sandbox
        .write("copy.ql", "@uniform static layer: Texture2D\n@fragment fn shade() -> Vec4 { layer.sample(vec2(0.5)) }");
    let scene = format!(
        "size = [1, 1]\ntarget.layer = {{}}\n[[pass]]\ncolor = 'layer'\n[[pass.draw]]\n{GLASS}\n\
         [[draw]]\nshader = 'copy.ql'\nuniforms.layer.target = 'layer'\nblend = 'premultiplied'"
    );
    assert_near(
        sandbox.write("scene.toml", scene).render("scene.toml --save layer=layer.png").middle(),
        [255, 128, 0, 128],
    );
    assert_near(sandbox.picture("layer.png").middle(), [255, 128, 0, 128]);
}

#[test]
fn the_background_of_a_picture_that_feeds_back_is_straight() {
    let sandbox = Sandbox::new();
    sandbox.write("none.ql", "@uniform static before: Texture2D\n@fragment fn shade() -> Vec4 { vec4(0.0) }");
    sandbox.write("scene.toml", "[[draw]]\nshader = 'none.ql'\nblend = 'alpha'\nuniforms.before.target = 'output'");
    assert_near(sandbox.render("scene.toml --size 1 --background 0,0.4,0.8,0.5").middle(), [0, 102, 204, 128]);
}

#[test]
fn added_light_is_never_darkened() {
    let sandbox = Sandbox::new();
    let spark = "[[draw]]\nshader = 'fill.ql'\nblend = 'add'\nuniforms.tint = [0.25, 0, 0, 1]\n";
    sandbox.write("scene.toml", format!("size = [1, 1]\n{spark}{spark}"));
    assert_eq!(samples(&sandbox, "a.png", "--bit-depth 16"), Samples::U16([32768, 0, 0, 65535][..].into()));
}

#[test]
fn bit_depth_overrides_the_format_of_the_picture() {
    let sandbox = Sandbox::new();
    let write = |format: &str| {
        let draw = "[[draw]]\nshader = 'fill.ql'\nuniforms.tint = [0.2, 0.2, 0.2, 1]";
        sandbox.write("scene.toml", format!("size = [1, 1]\nformat = '{format}'\n{draw}"))
    };
    // 0.2 is 51 as a byte, and 124 in sRGB.
    for (format, byte) in [("rgba8", 51), ("rgba8-srgb", 124), ("rgba32-float", 51)] {
        write(format).run("render scene.toml --bit-depth 32 -o a.npy");
        assert_floats(&sandbox.floats("a.npy"), [0.2, 0.2, 0.2, 1.0]);
        let Samples::F32(linear) = samples(&sandbox, "a.exr", "") else { panic!("an EXR has floats") };
        assert_floats(&linear, [0.2, 0.2, 0.2, 1.0]);
        let word = 257 * u16::from(byte);
        assert_eq!(samples(&sandbox, "a.png", "--bit-depth 16"), Samples::U16([word, word, word, 65535][..].into()));
        sandbox.run("render scene.toml --bit-depth 8 -o a.npy");
        assert!(sandbox.read("a.npy").ends_with(&[b'\n', byte, byte, byte, 255]), "{format}");
    }
    for output in ["a.gif", "-", "b.jpg"] {
        sandbox.refuses(2, &format!("render scene.toml --bit-depth 16 -o {output}"), &["cannot have 16 bits"]);
    }
}

#[test]
fn a_models_floats_are_linear_and_not_tone_mapped() {
    let sandbox = Sandbox::new();
    let red = |options: &str| {
        sandbox.run(&format!(
            "render square.obj --size 1 --view front --ortho-height 1 --bit-depth 32 -o a.npy {options}"
        ));
        sandbox.floats("a.npy")[0]
    };
    let (plain, bright) = (red(""), red("--set exposure=16"));
    assert!(bright > 1.0 && bright == 16.0 * plain, "{plain} and {bright}");
    assert!(red("--set exposure=16 --set tone_mapping=true") < 1.0);
    sandbox.run("render square.obj --size 1 --view front --ortho-height 1 --set exposure=16 -o a.exr");
    assert!(matches!(image::read(&sandbox.path("a.exr")).unwrap().samples, Samples::F32(pixel) if pixel[0] == bright));
}

#[test]
fn an_exr_reaches_a_shader_with_straight_alpha() {
    let sandbox = Sandbox::new();
    sandbox
        .write("copy.ql", "@uniform static image: Texture2D\n@fragment fn shade() -> Vec4 { image.sample(vec2(0.5)) }");
    sandbox.write_image("half.exr", 1, Samples::F32([0.5, 0.1, 0.0, 0.5][..].into()), 1);
    assert_near(sandbox.render("copy.ql --size 1 --set image=half.exr").middle(), [255, 51, 0, 128]);
}
