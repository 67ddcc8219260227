//! WGSL, and SPIR-V as a file.

use qlpipe::Shader;

use crate::sandbox::{Sandbox, assert_near, text};

const SHADER: &str = "
struct Parameters { time: f32, tint: vec3f }
@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var picture: texture_2d<f32>;
@group(0) @binding(2) var linear: sampler;
override gain = 2.0;
struct Corner { @builtin(position) clip: vec4f, @location(3) uv: vec2f }

@vertex fn place(@builtin(vertex_index) index: u32) -> Corner {
    let uv = vec2f(f32(index & 1), f32(index >> 1)) * 2;
    return Corner(vec4(uv * vec2f(2, -2) + vec2f(-1, 1), 0, 1), uv);
}

@fragment fn shade(corner: Corner) -> @location(0) vec4f {
    var red = gain * textureSample(picture, linear, corner.uv).r;
    return vec4(red, parameters.time, parameters.tint.z, 1);
}";

#[test]
fn wgsl_uses_its_entry_points_and_names() {
    let sandbox = Sandbox::new();
    sandbox.write("a.wgsl", SHADER).write_png("a.png", 1, &[[10, 0, 0, 255], [30, 0, 0, 255]]);
    let arguments = "a.wgsl --size 1x2 --time 0.2 --set tint=0,0,1 --set picture=a.png";
    let picture = sandbox.render(arguments);
    assert_near(picture.at(0, 0), [20, 51, 255, 255]);
    assert_near(picture.at(0, 1), [60, 51, 255, 255]);
    let trace = text(&sandbox.run(&format!("trace {arguments} --pixel 0,0")).stdout);
    assert!(trace.contains("a.wgsl:15:") && trace.contains("red = 0.078"), "{trace}");
}

#[test]
fn a_trace_of_wgsl_has_its_lets_and_calls_at_their_lines() {
    let source = "struct Pair { a: f32, b: f32 }
        fn pair(x: f32) -> Pair { return Pair(x, 2 * x); }
        @fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
            let both = pair(at.x);
            var sum = 0.0;
            for (var i = 0; i < 2; i++) { let term = both.b * f32(i + 3); let to = &sum; *to += term; }
            return vec4(sum);
        }";
    let trace = text(&Sandbox::new().write("a.wgsl", source).run("trace a.wgsl --size 1 --pixel 0,0").stdout);
    let mut rest = &trace[..];
    for step in ["a.wgsl:4:", "call pair", "both = Pair { a: 0.5, b: 1.0 }", "a.wgsl:6:", "term = 3.0", "term = 4.0"] {
        rest = rest.split_once(step).unwrap_or_else(|| panic!("`{step}` is missing or out of order:\n{trace}")).1;
    }
    assert!(!trace.contains("a.wgsl:1:"), "{trace}");
    let after_call = trace.lines().map(str::trim).skip_while(|&line| line != "call pair").nth(1);
    assert_eq!(after_call, Some("x = 0.5"), "a parameter belongs to the line of its call:\n{trace}");
}

#[test]
fn errors_in_wgsl_have_their_place() {
    let sandbox = Sandbox::new();
    sandbox.write("a.wgsl", SHADER.replace("gain *", "gian *")).refuses(1, "check a.wgsl", &["a.wgsl:15:15", "gian"]);
    sandbox.write("a.wgsl", SHADER.replace("corner.uv", "corner.clip")).refuses(1, "check a.wgsl", &["a.wgsl:15:"]);
    sandbox.write("a.wgsl", "").refuses(1, "check a.wgsl", &["a.wgsl", "entry point"]);
    sandbox.write("a.wgsl", format!("{SHADER}\n@fragment fn other() {{}}"));
    assert!(text(&sandbox.run("check a.wgsl").stderr).contains("`shade` is used, and `other` is not"));
}

/// A stage whose one output is the constant `(0, 1, 0, 1)`, with the execution mode and decoration that it needs.
fn module(model: u32, mode: &[&[u32]], decoration: [u32; 2]) -> Vec<u32> {
    let start: [&[u32]; 3] = [&[17, 1], &[14, 0, 1], &[15, model, 1, u32::from_le_bytes(*b"go\0\0"), 2]];
    let rest: [&[u32]; 15] = [
        &[71, 2, decoration[0], decoration[1]], // OpDecorate
        &[19, 3],                               // OpTypeVoid
        &[33, 4, 3],                            // OpTypeFunction
        &[22, 5, 32],                           // OpTypeFloat
        &[23, 6, 5, 4],                         // OpTypeVector
        &[32, 7, 3, 6],                         // OpTypePointer
        &[59, 7, 2, 3],                         // OpVariable
        &[43, 5, 8, 0],                         // OpConstant
        &[43, 5, 9, 1f32.to_bits()],            // OpConstant
        &[44, 6, 10, 8, 9, 8, 9],               // OpConstantComposite
        &[54, 3, 1, 0, 4],                      // OpFunction
        &[248, 11],                             // OpLabel
        &[62, 2, 10],                           // OpStore
        &[253],                                 // OpReturn
        &[56],                                  // OpFunctionEnd
    ];
    let encode = |words: &&[u32]| [&[(words.len() as u32) << 16 | words[0]], &words[1..]].concat();
    [0x0723_0203, 0x1_0000, 0, 12, 0]
        .into_iter()
        .chain([&start, mode, &rest].concat().iter().flat_map(encode))
        .collect()
}

#[test]
fn spirv_is_read_from_words_and_from_a_file_for_each_stage() {
    let (sandbox, fragment, vertex) = (Sandbox::new(), module(4, &[&[16, 1, 7]], [30, 0]), module(0, &[], [11, 0]));
    assert!(!Shader::from_spirv("green", &fragment).unwrap().has_vertex_stage());
    sandbox.write("a.frag.spv", bytemuck::cast_slice(&fragment));
    assert_eq!(sandbox.render("a.frag.spv --size 1").pixels, [[0, 255, 0, 255]]);
    sandbox.write("a.vert.spv", bytemuck::cast_slice(&vertex));
    assert!(Shader::open(sandbox.path("a.frag.spv")).unwrap().has_vertex_stage());
    sandbox.write("a.vert.spv", "text").refuses(1, "check a.frag.spv", &["a.vert.spv"]);
}
