//! The arguments that each image instruction gives to its texture routine. The routines have tests of their own.

use qlpipe_mir::{Operand, Statement, eval, statements};
use qlpipe_spirv::Bindings;

use crate::rig::{glsl, translated};

/// Each expression with its calls. The arguments follow the resource, and `_` is one that is not a constant.
const CASES: &[(&str, &str)] = &[
    ("textureOffset(flat_map, vec2(1, 2), ivec2(3, 4), 5)", "sample_grad 1 2 0 0 _ _ 0 _ _ 0 5 3 4 0"),
    ("textureLod(row_layers, vec2(1, 2), 3)", "sample_level 1 0 0 2 3 0 0 0"),
    ("textureGrad(cubes, vec4(1, 2, 3, 4), vec3(5, 6, 7), vec3(8))", "sample_grad 1 2 3 4 5 6 7 8 8 8 0 0 0 0"),
    ("textureProjLod(flat_map, vec4(2, 4, 9, 2), 3)", "sample_level 1 2 0 0 3 0 0 0"),
    ("textureProjLod(shadow, vec4(2, 4, 6, 2), 7)", "sample_compare 1 2 0 0 3 7 0 0 0"),
    ("textureProj(shadow, vec4(2, 4, 6, 2))", "sample_compare_grad 1 2 0 0 3 _ _ 0 _ _ 0 0 0 0 0"),
    ("texture(shadow_layers, vec4(1, 2, 3, 4))", "sample_compare_grad 1 2 0 3 4 _ _ 0 _ _ 0 0 0 0 0"),
    ("textureGatherOffset(flat_map, vec2(1, 2), ivec2(4, 5), 3)", "gather 1 2 0 0 3 4 5 0"),
    ("textureGather(shadow, vec2(1, 2), 3)", "gather_compare 1 2 0 0 3 0 0 0"),
    (
        "textureGatherOffsets(flat_map, vec2(9), ivec2[](ivec2(1, 2), ivec2(3), ivec2(4), ivec2(5)))",
        "gather 9 9 0 0 0 1 2 0, gather 9 9 0 0 0 3 3 0, gather 9 9 0 0 0 4 4 0, gather 9 9 0 0 0 5 5 0",
    ),
    ("texelFetchOffset(row_layers, ivec2(1, 2), 3, 4)", "size 3, fetch 5 0 0 2 3 0"),
    ("texelFetch(samples, ivec2(1, 2), 3)", "size 0, fetch 1 2 0 0 0 3"),
    ("texelFetch(list, 7)", "load 7 0 0 0 0"),
    ("textureQueryLod(flat_map, vec2(1, 2)).x", "query_lod 1 2 0 0 _ _ 0 _ _ 0"),
    ("textureSize(cubes, 2).z", "size 2"),
    ("imageLoad(faces, ivec3(1, 2, 9))", "load 1 2 0 9 0"),
    ("(imageStore(volume, ivec3(1, 2, 3), vec4(4, 5, 6, 7)), 0)", "store 1 2 3 0 0 4 5 6 7"),
    ("imageAtomicAdd(faces, ivec3(1, 2, 3), 4)", "address 1 2 0 3 0"),
    ("subpassLoad(behind, 3)", "fetch _ _ 0 _ 0 3"),
];

#[test]
fn operands_reach_the_routines() {
    let body: String = CASES.iter().map(|(expression, _)| format!("color += vec4({expression});\n")).collect();
    let source = format!(
        "layout(binding = 0) uniform sampler2D flat_map;
        layout(binding = 1) uniform sampler1DArray row_layers;
        layout(binding = 2) uniform samplerCubeArray cubes;
        layout(binding = 3) uniform sampler2DShadow shadow;
        layout(binding = 4) uniform sampler2DArrayShadow shadow_layers;
        layout(binding = 5) uniform isampler2DMS samples;
        layout(binding = 6) uniform usamplerBuffer list;
        layout(binding = 7, r32i) uniform iimageCubeArray faces;
        layout(binding = 8, rgba8) uniform image3D volume;
        layout(binding = 9, input_attachment_index = 0) uniform subpassInputMS behind;
        layout(location = 0) out vec4 color;
        void main() {{ {body} }}"
    );
    let shader = translated(&[&glsl("frag", &source)], Bindings::BySlot).shader;
    let show = |operand: &Operand| match *operand {
        Operand::Constant(literal) if literal.ty().is_float() => eval::float(literal).to_string(),
        Operand::Constant(literal) => literal.to_string(),
        Operand::Value(_) => "_".into(),
    };
    let functions = &shader.module.functions;
    let calls =
        statements(&functions[shader.fragment.unwrap().function].body.as_ref().unwrap().block).filter_map(|it| {
            let Statement::Call { callee, arguments, .. } = it else { return None };
            Some(format!(
                "{} {}",
                functions[*callee].name,
                arguments[1..].iter().map(show).collect::<Vec<_>>().join(" ")
            ))
        });
    assert_eq!(calls.collect::<Vec<_>>(), CASES.iter().flat_map(|(_, calls)| calls.split(", ")).collect::<Vec<_>>());
}
