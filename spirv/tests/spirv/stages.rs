//! Vertex and fragment stages: their interfaces, both ways of binding, discards and traces.

use std::path::Path;

use qlpipe_mir::arena::Handle;
use qlpipe_mir::interpret::{Host, Interpreter, Isolated, Lane, Outcome};
use qlpipe_mir::{FragmentInput, FragmentOutput, Interpolation, Literal, Shader, VertexInput, VertexOutput};
use qlpipe_spirv::{Bindings, Descriptor, DrawParameter, Module, Options, ResourceSlot, Stage, sources, translate};

use crate::rig::{assemble, both_forms, glsl, options, translated};

const VERTEX: &str = "layout(binding = 0) uniform Camera { mat2 turn; float shared_scale; };
    layout(location = 1) in vec2 corner;
    layout(location = 4) in mat2 skew;
    layout(location = 0) out Block { vec2 uv; flat int id; } block;
    layout(location = 3, component = 2) out float fog;
    layout(location = 5) out float unread;
    void main() {
        gl_Position = vec4(corner, 0, 1);
        block.uv = skew[1]; block.id = gl_InstanceIndex + gl_BaseInstance; fog = 0.5; unread = 9;
    }";
const FRAGMENT: &str = "layout(binding = 0) uniform Camera { mat2 turn; float shared_scale; };
    layout(push_constant) uniform Push { vec3 tints[2]; };
    layout(set = 1, binding = 2) uniform texture2D maps[2];
    layout(set = 1, binding = 3) uniform sampler smooth_sampler;
    layout(set = 1, binding = 4) uniform samplerCube unused;
    layout(location = 0) in vec2 uv;
    layout(location = 1) flat in int id;
    layout(location = 3, component = 2) noperspective in float fog;
    layout(location = 7) in float unwritten;
    layout(location = 2) out vec4 color;
    layout(location = 0) out ivec2 ids;
    void main() {
        color = texture(sampler2D(maps[1], smooth_sampler), uv) * shared_scale;
        ids = ivec2(id, fog + unwritten) + textureSize(sampler2D(maps[1], smooth_sampler), 0);
    }";

#[test]
fn stages_meet_by_location() {
    let translation = translated(&[&glsl("vert", VERTEX), &glsl("frag", FRAGMENT)], Bindings::BySlot);
    let (shader, slots) = (&translation.shader, &translation.slots);
    let stage = shader.vertex.as_ref().unwrap();
    let argument = |input: &VertexInput| match *input {
        VertexInput::Attribute(id, component) => {
            Literal::from((10 * slots.attributes[id] + u32::from(component)) as f32)
        }
        _ => Literal::from(3_u32),
    };
    let mut uniforms = shader.uniform_defaults.clone();
    uniforms[DrawParameter::BaseInstance.word() as usize] = 100;
    let arguments: Vec<_> = stage.inputs.iter().map(argument).collect();
    let interpreter = Interpreter { uniforms: &uniforms, ..Interpreter::new(&shader.module) };
    let results = interpreter.run(stage.function, &arguments, &mut Isolated).unwrap().scalars;
    let float = |number: f32| Literal::from(number);
    assert_eq!(results[..4], [10.0, 11.0, 0.0, 1.0].map(float));
    assert_eq!(results[4..], [float(50.0), float(51.0), 103.into(), float(0.5), float(0.0)]);
    assert!(!stage.outputs.contains(&VertexOutput::PointSize));
    use Interpolation::*;
    let interpolations: Vec<_> = shader.varyings.values().map(|it| it.interpolation).collect();
    assert_eq!(interpolations, [Perspective, Perspective, Flat, Linear, Perspective]);
    assert_eq!(slots.outputs.values().map(|it| it.location).collect::<Vec<_>>(), [0, 2]);

    let at = |set, binding, element| Descriptor { set, binding, element };
    let image = |sampler| ResourceSlot::Image { image: at(1, 2, 1), sampler };
    let expected = [image(Some(at(1, 3, 0))), ResourceSlot::UniformBuffer(at(0, 0, 0)), image(None)];
    assert_eq!(slots.resources.values().copied().collect::<Vec<_>>(), expected);
}

#[test]
fn stages_share_uniforms_by_name() {
    let shader = translated(&[&glsl("vert", VERTEX), &glsl("frag", FRAGMENT)], Bindings::ByName).shader;
    let uniforms: Vec<_> = shader.uniforms.iter().map(|it| format!("{}: {}", it.name, it.ty)).collect();
    assert_eq!(uniforms, ["turn: Mat2", "shared_scale: F32", "tints: [Vec3; 2]"]);
    let resources: Vec<_> = shader.resources.values().map(|it| format!("{}: {}", it.name, it.ty)).collect();
    assert_eq!(resources, ["maps_1: Texture2D"]);
    let attributes: Vec<_> = shader.attributes.values().map(|it| (it.name.as_str(), it.components)).collect();
    assert_eq!(attributes, [("corner", 2), ("skew", 4)]);
}

/// Runs the quad at the image's corner, where w is 1 + x and varying `n` is `(n + 1) * (x + 10 * y) / w`.
fn run_quad(shader: &Shader, uniforms: &[u32], host: &mut dyn Host) -> [Option<Vec<f32>>; 4] {
    let stage = shader.fragment.as_ref().unwrap();
    let arguments = [(0.5, 0.5), (1.5, 0.5), (0.5, 1.5), (1.5, 1.5)].map(|(x, y): (f32, f32)| {
        let argument = |input: &FragmentInput| match *input {
            FragmentInput::Position(axis) => Literal::from([x, y, 0.0, 1.0 + x][usize::from(axis)]),
            FragmentInput::Varying(id) => Literal::from((id.index() + 1) as f32 * (x + 10.0 * y) / (1.0 + x)),
            _ => Literal::from(1_u32),
        };
        stage.inputs.iter().map(argument).collect::<Vec<_>>()
    });
    let lanes = arguments.each_ref().map(|arguments| Lane { arguments, helper: false });
    let interpreter = Interpreter { uniforms, loop_budget: Some(1000), ..Interpreter::new(&shader.module) };
    interpreter.run_quad(stage.function, lanes, host).unwrap().map(|outcome| match outcome {
        Outcome::Returned(scalars) => Some(scalars.iter().map(|it| f32::from_bits(it.bits() as u32)).collect()),
        Outcome::Helper => None,
        Outcome::Faulted(fault) => panic!("{fault:?}"),
    })
}

#[test]
fn a_discarded_fragment_still_serves_derivatives() {
    let source = "layout(binding = 0) uniform U { vec2 pairs[2]; };
        layout(location = 0) out vec2 color;
        void main() {
            if (gl_FragCoord.x + gl_FragCoord.y < 1.5) discard;
            float square = gl_FragCoord.x * gl_FragCoord.x;
            color = vec2(dFdx(square), pairs[int(gl_FragCoord.x)].y);
            while (gl_FragCoord.x + gl_FragCoord.y > 2.5) if (color.x > 0) discard;
        }";
    for module in both_forms("frag", source) {
        let uniforms = [1.0, 2.0, 3.0, 4.0].map(f32::to_bits);
        let found = run_quad(&translated(&[&module], Bindings::ByName).shader, &uniforms, &mut Isolated);
        assert_eq!(found, [None, Some(vec![2.0, 4.0]), Some(vec![2.0, 3.0]), None]);
    }
}

#[test]
fn interpolation_at_an_offset_is_perspective_correct() {
    let source = "layout(location = 0) in float v; layout(location = 0) out vec2 color;
        void main() { color = vec2(interpolateAtOffset(v, vec2(0.5, -0.25)), interpolateAtSample(v, 1)); }";
    let modules = [&glsl("vert", "void main() {}")[..], &glsl("frag", source)];
    let options = Options { sample_positions: &[[0.75, 0.75], [0.25, 0.25]], ..options(Bindings::ByName) };
    let shader = crate::rig::try_translate(&modules, &options, &[]).unwrap().shader;
    let [found, ..] = run_quad(&shader, &[], &mut Isolated);
    for (found, expected) in found.unwrap().into_iter().zip([3.5 / 2.0, 2.75 / 1.25]) {
        assert!((found - expected).abs() < 1e-5, "{found} is not {expected}");
    }
}

#[test]
fn a_depth_and_a_mask_that_are_only_initialised_to_zero_are_outputs() {
    let text = r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %depth %mask
        OpExecutionMode %main OriginUpperLeft
        OpExecutionMode %main DepthReplacing
        OpDecorate %depth BuiltIn FragDepth
        OpDecorate %mask BuiltIn SampleMask
        %void = OpTypeVoid
        %float = OpTypeFloat 32
        %int = OpTypeInt 32 1
        %one = OpConstant %int 1
        %words = OpTypeArray %int %one
        %to_float = OpTypePointer Output %float
        %to_words = OpTypePointer Output %words
        %zero = OpConstantNull %float
        %none = OpConstantNull %words
        %depth = OpVariable %to_float Output %zero
        %mask = OpVariable %to_words Output %none
        %signature = OpTypeFunction %void
        %main = OpFunction %void None %signature
        %entry = OpLabel
        OpReturn
        OpFunctionEnd"#;
    let shader = translated(&[&assemble(text)], Bindings::BySlot).shader;
    assert_eq!(shader.fragment.as_ref().unwrap().outputs, [FragmentOutput::Depth, FragmentOutput::SampleMask]);
    assert_eq!(run_quad(&shader, &[], &mut Isolated)[0], Some(vec![0.0; 2]));
}

#[test]
fn a_trace_has_the_names_and_lines_of_the_source() {
    struct Lines(Vec<String>);
    impl Host for Lines {
        fn print(&mut self, lane: usize, line: String) {
            self.0.extend((lane == 1).then_some(line));
        }
    }
    let source = "layout(location = 0) out vec2 color;
        float halve(float x) { return x / 2; }
        void main() {
            vec2 points[2];
            points[int(gl_FragCoord.x)].y = halve(gl_FragCoord.x);
            if (points[1].y > 0) color = points[1];
        }";
    let module = Module::from_bytes(&glsl("frag", source)).unwrap();
    let stages = [Stage::new(&module, &module.entry_points()[0])];
    let sources = sources(Path::new("a.spv"), &stages);
    let plain = translate(&stages, &options(Bindings::ByName)).unwrap().shader;
    let traced = translate(&stages, &Options { trace: Some(&sources), ..options(Bindings::ByName) }).unwrap().shader;
    let mut lines = Lines(Vec::new());
    assert_eq!(run_quad(&traced, &[], &mut lines), run_quad(&plain, &[], &mut Isolated));
    let expected = [
        "call main",
        "call halve",
        "x = 1.5",
        "halve returns 0.75",
        "points[1].y = 0.75",
        "condition: true",
        "color = vec2(0.0, 0.75)",
        "output color = vec2(0.0, 0.75)",
    ];
    assert_eq!(lines.0, expected);
    let store = traced.module.formats.values().nth(4).unwrap().span;
    assert_eq!(sources.location(store).line, 6);
    assert!(sources.text(store).starts_with("points[int("));
}
