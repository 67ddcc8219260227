//! Misuse gets an error that names it, and nothing is drawn.

use crate::rig::*;
use qlpipe::glam::{UVec4, Vec2, Vec3, Vec4};
use qlpipe::*;

#[track_caller]
pub fn assert_says<T>(result: Result<T>, words: &[&str]) {
    let message = result.err().expect("there is an error").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
}

const TEXTURED: &str = "struct Lamp { place: Vec3, power: F32 }
@uniform static albedo: Texture2D
@uniform static lamps: [Lamp; 2]
@uniform static gain: F32 = 2
@fragment fn shade() -> Vec4 { gain * lamps[1].power * albedo.sample(vec2(0.5)) }\n";

fn image(format: Format) -> Image {
    Image::new(4, 4, format).unwrap()
}

#[test]
fn a_uniform_takes_only_its_own_type() {
    let pipeline = any_renderer().pipeline(&shader(&[TEXTURED])).build().unwrap();
    let mut draw = Draw::new(&pipeline);
    let lamp = |power: Value| Value::fields([("place", Vec3::ONE.into()), ("power", power)]);
    assert_says(draw.set("gain", 1), &["`gain`", "F32", "I32"]);
    assert_says(draw.set("gain", Vec2::ONE), &["`gain`", "F32", "Vec2"]);
    assert_says(draw.set("gian", 1.0), &["`gian`", "did you mean `gain`"]);
    assert_says(draw.set("lamps", [lamp(1.0.into())]), &["`lamps`", "list of 1"]);
    assert_says(draw.set("lamps", [lamp(1.0.into()), lamp(true.into())]), &["`lamps[1].power`", "F32", "Bool"]);
    assert_says(draw.set("lamps", [Value::fields([]), Value::fields([])]), &["`lamps[0]`", "`place`"]);
    assert_says(draw.set("albedo", 1.0), &["`albedo`", "Texture2D"]);
    assert_says(
        draw.set("albedo", Texture::cube([&image(Format::Rgba8); 6], Mipmaps::None).unwrap()),
        &["`albedo`", "TextureCube"],
    );
    assert_says(
        draw.set("albedo", Texture::new(&image(Format::R32Uint), Mipmaps::None).unwrap()),
        &["`albedo`", "UTexture2D"],
    );
}

#[test]
fn one_wrong_draw_leaves_the_target_untouched() {
    let renderer = any_renderer();
    let plain = shader(&[PLACE, TINT]);
    let pipeline = renderer.pipeline(&plain).build().unwrap();
    let with = |mesh: Mesh| Draw::new(&pipeline).mesh(&mesh);
    let other = |builder: PipelineBuilder<'_>| Draw::new(&builder.build().unwrap());
    let three = || mesh(Topology::Triangles, &[Vec4::W; 3]);
    let cases: [(Draw, &[&str]); 14] = [
        (other(renderer.pipeline(&shader(&[TEXTURED]))), &["`albedo`", "nothing is bound", "test.ql:2:"]),
        (
            with(Mesh::new(Topology::Points).attribute("positon", &[Vec4::W])),
            &["`position`", "`positon`", "test.ql:1:"],
        ),
        (with(Mesh::new(Topology::Points).attribute("position", &[UVec4::W])), &["`position`", "F32", "U32"]),
        (with(Mesh::new(Topology::Points).attribute("position", &[Vec2::X])), &["`position`", "4", "2"]),
        (with(three().indices(&[0u16, 3, 1])), &["draw 1", "index 3", "position 1", "`position`"]),
        (with(three().indices(&[0, 1, u32::MAX])), &["index 4294967295"]),
        (with(three().vertices(4)), &["4 vertices", "`position` has 3"]),
        (
            with(three().instance_attribute("position", &[Vec4::W]).vertices(3)).instances(2),
            &["2 instances", "`position` has 1"],
        ),
        (Draw::new(&pipeline), &["needs a mesh"]),
        (other(renderer.pipeline(&shader(&[TINT]))).mesh(&three()), &["no vertex stage"]),
        (with(three()).viewport(Viewport::new(0.0, 0.0, f32::NAN, 1.0)), &["viewport", "NaN"]),
        (
            with(three()).viewport(Viewport { depth: [0.0, 2.0], ..Viewport::new(0.0, 0.0, 1.0, 1.0) }),
            &["viewport", "depths"],
        ),
        (other(float_pipeline(&renderer, &plain)).mesh(&three()), &["Rgba32Float", "Rgba8"]),
        (other(renderer.pipeline(&plain).samples(Samples::Four)).mesh(&three()), &["4 samples"]),
    ];
    for (wrong, words) in cases {
        let mut target = image(Format::Rgba8);
        let result = renderer.render(Pass::new().color(&mut target, Vec4::ONE), [&with(sheet(0.5)), &wrong]);
        assert!(matches!(result, Err(Error::Draw { draw: 1, .. })), "{words:?}");
        assert_says(result, words);
        assert_eq!(target, image(Format::Rgba8));
    }
}

#[test]
fn a_state_that_cannot_work_is_not_compiled() {
    let (renderer, textured) = (any_renderer(), shader(&[TEXTURED]));
    let builder = || renderer.pipeline(&textured);
    let integers = shader(&["@fragment fn shade() -> U32 { 1 }"]);
    let second_source = Blend::both(BlendComponent::sum(BlendFactor::Source1, BlendFactor::One));
    assert_says(
        renderer.pipeline(&integers).targets([Format::R32Uint]).blend(Blend::ADD).build(),
        &["R32Uint", "cannot blend"],
    );
    assert_says(renderer.pipeline(&integers).build(), &["U32", "Rgba8", "test.ql:1:"]);
    assert_says(builder().targets([Format::Depth32Float]).build(), &["Depth32Float"]);
    assert_says(builder().targets([Format::Rgba8; 2]).build(), &["2 colour targets", "1 output"]);
    assert_says(builder().targets([Format::Rgba8; 9]).build(), &["9 colour targets", "8"]);
    assert_says(builder().blend(second_source).build(), &["second source"]);
    assert_says(builder().depth_bias(DepthBias { slope: f32::NAN, ..DepthBias::default() }).build(), &["depth bias"]);
    assert_says(builder().texture("albedo", Format::R32Uint, Sampler::default()).build(), &["`albedo`", "R32Uint"]);
    assert_says(builder().texture("albeda", Format::Rgba8, Sampler::default()).build(), &["did you mean `albedo`"]);
    assert_says(builder().texture("gain", Format::Rgba8, Sampler::default()).build(), &["`gain`", "no sampler"]);
    assert_says(
        builder().texture("albedo", Format::Rgba8, Sampler::new(Filter::Anisotropic(17), Wrap::Clamp)).build(),
        &["anisotropy", "17"],
    );
    assert_eq!(renderer.compilations(), 0);
}

#[test]
fn targets_must_suit_their_use_and_each_other() {
    let renderer = any_renderer();
    let run = |pass| renderer.render(pass, []);
    assert_says(run(Pass::new()), &["no target"]);
    let [mut a, mut b, mut c, mut d, mut e] = [(); 5].map(|()| image(Format::Rgba8));
    let (mut depth, mut wider) = (image(Format::Depth32Float), Image::new(5, 4, Format::Rgba8).unwrap());
    assert_says(run(Pass::new().color(&mut a, UVec4::ONE)), &["Rgba8", "cannot be cleared"]);
    assert_says(run(Pass::new().color(&mut depth, Vec4::ONE)), &["Depth32Float"]);
    assert_says(run(Pass::new().depth(&mut b, Load::Keep)), &["depth", "Rgba8"]);
    assert_says(run(Pass::new().stencil(&mut c, Load::Keep)), &["stencil", "Rgba8"]);
    assert_says(run(Pass::new().color(&mut d, Vec4::ONE).clear_depth(f32::NAN)), &["depth", "NaN"]);
    assert_says(run(Pass::new().color(&mut e, Vec4::ONE).color(&mut wider, Vec4::ONE)), &["4x4", "5x4"]);
}

#[test]
fn images_buffers_and_textures_must_have_a_possible_size() {
    assert_says(Image::new(0, 4, Format::Rgba8), &["0x4"]);
    assert_says(Image::new(1, MAX_SIZE + 1, Format::Rgba8), &["16385", "16384"]);
    assert_says(Image::from_pixels(2, 2, Format::Rgba8, &[0u8; 15]), &["16 bytes", "15"]);
    assert_says(Target::new(&mut [0u8; 15], 2, 2, Format::Rgba8), &["16 bytes", "15"]);
    assert_says(Target::with_stride(&mut [0u8; 99], 2, 2, Format::Rgba8, 7), &["8 bytes", "7"]);
    assert_says(Target::with_stride(&mut [0u8; 99], 2, 3, Format::Rgba8, usize::MAX), &["99"]);
    assert_says(Texture::new(&image(Format::R32Sint), Mipmaps::Generate), &["R32Sint"]);
    let (square, oblong) = (image(Format::Rgba8), Image::new(4, 3, Format::Rgba8).unwrap());
    assert_says(
        Texture::cube([&square, &square, &oblong, &square, &square, &square], Mipmaps::None),
        &["face 2", "4x3"],
    );
}

#[test]
fn source_errors_have_a_place() {
    assert_says(
        Shader::compile("wrong.ql", "@fragment fn shade() -> Vec4 {\n    missing\n}"),
        &["wrong.ql:2:5", "`missing`"],
    );
    assert_says(Shader::open("no/such.ql"), &["no/such.ql"]);
}

#[test]
fn a_host_function_must_be_bound_with_its_declared_type() {
    let renderer = any_renderer();
    let shader = shader(&["extern \"c\" fn sinf(x: F32) -> F32\n@fragment fn shade() -> Vec4 { vec4(sinf(1.0)) }"]);
    assert_says(renderer.pipeline(&shader).build(), &["`sinf`", "test.ql:1:"]);
    let functions = HostFunctions::new().register("sinf", |x: f64| x);
    assert_says(renderer.pipeline(&shader).host_functions(&functions).build(), &["(F32) -> F32", "(F64) -> F64"]);
}
