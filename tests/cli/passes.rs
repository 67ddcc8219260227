//! Several targets, several passes, and frames that read earlier frames.

use qlpipe::Renderer;
use qlpipe::scene::{Frame, Loader, Settings};

use crate::sandbox::{Sandbox, assert_near};

const COUNTER: &str = "
    @uniform static before: Texture2D
    @uniform static time: F32
    @fragment fn shade() -> Vec4 { before.fetch(ivec2(0), 0) + vec4(1.0, time, 0.0, 0.0) }";

const FEEDBACK: &str =
    "size = [1, 1]\nformat = 'rgba32-float'\n[[draw]]\nshader = 'count.ql'\nuniforms.before.target = 'output'";

#[test]
fn several_targets_in_several_formats() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "many.ql",
        "struct Results { color: Vec4, id: U32, height: F32 }
        @fragment fn shade() -> Results { Results { color: vec4(0.5), id: 4000000000, height: -2.5 } }",
    );
    sandbox.write(
        "scene.toml",
        "size = [2, 1]\nformat = 'rgba8-srgb'\ncolor = ['output', 'ids', 'heights']\nclear = [[1, 0, 0], 7, 0.25]
        target = { ids.format = 'r32-uint', heights.format = 'r32-float' }
        [[draw]]\nshader = 'many.ql'\nscissor = [0, 0, 1, 1]",
    );
    let picture = sandbox.render("scene.toml --save ids=ids.npy --save heights=heights.npy");
    assert_eq!(picture.pixels, [[188, 188, 188, 128], [255, 0, 0, 255]]);
    assert_eq!(sandbox.words("ids.npy", "<u4"), [4_000_000_000, 7]);
    assert_eq!(sandbox.floats("heights.npy"), [-2.5, 0.25]);
}

#[test]
fn post_processing_reads_an_earlier_pass_and_later_passes_keep_the_picture() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "post.ql",
        "@uniform static small: Texture2D
        @fragment fn shade() -> Vec4 { vec4(1.0 - small.sample(vec2(0.5)).r, vec2(small.size()) / 255.0, 1.0) }",
    );
    let picture = sandbox.render_scene(
        "size = [8, 4]\nclear = [0, 0, 1]\ntarget.small.scale = 0.5
        [[pass]]\ncolor = 'small'\ndraw = [{ shader = 'fill.ql', uniforms.tint = [0.2, 0, 0, 1] }]
        [[pass]]\ndraw = [{ shader = 'post.ql', uniforms.small.target = 'small', scissor = [0, 0, 1, 1] }]
        [[draw]]\nshader = 'fill.ql'\nscissor = [1, 0, 1, 1]",
    );
    assert_near(picture.at(0, 0), [204, 4, 2, 255]);
    assert_eq!([picture.at(1, 0), picture.at(2, 0)], [[255; 4], [0, 0, 255, 255]]);
}

#[test]
fn a_shadow_map() {
    let sandbox = Sandbox::new();
    let stage = "@uniform static model: Mat4\n@uniform static view: Mat4\n@uniform static projection: Mat4
        struct Corner { @position clip: Vec4, world: Vec4 }
        @vertex fn place(position: Vec3) -> Corner {
            let world = model * vec4(position, 1.0)
            Corner { clip: projection * (view * world), world }
        }\n";
    let ground = "@uniform static sun: Mat4\n@uniform static shadow: Texture2D
        @fragment fn shade(corner: Corner) -> Vec4 {
            let lit = sun * corner.world
            vec4(1.0 - shadow.sample_compare(vec2(0.5, -0.5) * lit.xy + 0.5, lit.z))
        }";
    sandbox.write("caster.ql", stage).write("ground.ql", format!("{stage}{ground}"));
    // The sun shines down at 45 degrees from +x, so a square 0.5 above the ground shades it 0.5 to the left.
    let picture = sandbox.render_scene(
        "size = [4, 4]\ncamera = { eye = [0, 0, 5], target = [0, 0, 0], height = 2 }
        target.shadow = { format = 'depth', size = [64, 64] }
        [[pass]]\ndepth = 'shadow'
        camera = { eye = [3, 0, 3], target = [0, 0, 0], orthographic = true, height = 3, near = 1, far = 9 }
        draw = [{ shader = 'caster.ql', mesh = 'square.obj', model = { scale = 0.5, translate = [0, 0.5, 0.5] } }]
        [[draw]]\nshader = 'ground.ql'\nmesh = 'square.obj'
        uniforms = { sun.camera_of = 'shadow', shadow = { target = 'shadow', filter = 'nearest' } }",
    );
    assert_eq!(picture.shape(), ["##..", "##..", "....", "...."]);
}

#[test]
fn feedback_runs_the_frames_before() {
    let sandbox = Sandbox::new();
    sandbox.write("count.ql", COUNTER).write("scene.toml", FEEDBACK);
    for options in ["--frame 4", "--time 2", "--frames 4..5"] {
        sandbox.run(&format!("render scene.toml --fps 2 {options} -o %d.npy"));
        let name = if options == "--time 2" { "0.npy" } else { "4.npy" };
        assert_eq!(sandbox.floats(name)[..2], [5.0, 0.5 + 1.0 + 1.5 + 2.0], "{options}");
    }
}

#[test]
fn a_scene_repeats_skips_and_rewinds_without_compiling() {
    let sandbox = Sandbox::new();
    sandbox.write("count.ql", COUNTER).write("scene.toml", FEEDBACK);
    let loader = Loader::new(Renderer::new().unwrap());
    let mut scene = loader.load(&sandbox.path("scene.toml"), &Settings::default()).unwrap();
    assert_eq!(scene.files(), [sandbox.path("count.ql"), sandbox.path("scene.toml")]);
    for number in [0, 1, 1, 5, 2] {
        scene.render(&Frame { number, ..Frame::new([1 + number, 3].into()) }).unwrap();
        assert_eq!(scene.image("output").unwrap().floats()[0], number as f32 + 1.0);
    }
    loader.load(&sandbox.path("scene.toml"), &Settings::default()).unwrap();
    assert_eq!(loader.renderer().compilations(), 1);

    sandbox.write("count.ql", COUNTER.replace("vec4(1.0", "vec4(9.0"));
    let mut edited = loader.load(&sandbox.path("scene.toml"), &Settings::default()).unwrap();
    edited.render(&Frame::new(edited.size())).unwrap();
    assert_eq!(edited.image("output").unwrap().floats()[0], 9.0);
}

#[test]
fn progress_rises_through_passes_and_the_frames_that_feedback_needs() {
    use qlpipe::scene::{Frame, Loader, Progress};
    let sandbox = Sandbox::new();
    sandbox.write(
        "echo.ql",
        "@uniform static before: Texture2D\n@fragment fn shade() -> Vec4 { before.sample(vec2(0.5)) }",
    );
    sandbox.write(
        "scene.toml",
        "pass = [{ draw = { shader = 'echo.ql', uniforms.before.target = 'output' } }, { draw.shader = 'fill.ql' }]",
    );
    let loader = Loader::new(qlpipe::Renderer::new().unwrap());
    let mut scene = loader.load(&sandbox.path("scene.toml"), &Default::default()).unwrap();
    let (sender, shares) = std::sync::mpsc::channel();
    let progress = Some(Progress::new(move |share| sender.send(share).unwrap()));
    scene.render(&Frame { number: 1, progress, ..Frame::new([1, 1].into()) }).unwrap();
    assert_eq!(shares.try_iter().collect::<Vec<_>>(), [0.25, 0.5, 0.75, 1.0]);
}

#[test]
fn a_scene_needs_a_picture_only_when_one_is_asked_for() {
    let sandbox = Sandbox::new();
    let scene =
        "target.sky = { format = 'rgba32-float', size = [1, 1] }\npass = { color = 'sky', draw.shader = 'fill.ql' }";
    sandbox.write("scene.toml", scene).run("render scene.toml --save sky=sky.npy");
    assert_eq!(sandbox.floats("sky.npy"), [1.0; 4]);
    sandbox.refuses(1, "render scene.toml -o a.png", &["draws no picture", "--save"]);
}
