struct Vertex {
    @position clip: Vec4,
    @clip_distance many: [F32; 9], //~ error[stage] must be an `F32`, or an array of 1 to 8 of them
    @sample_index index: I32, //~ error[stage] `@sample_index` cannot be an output of the vertex stage
    @linear id: I32, //~ error[stage] which cannot be interpolated
}

struct Output {
    @sample_mask mask: I32, //~ error[stage] must be a `U32`
}

@vertex
fn place() -> Vertex { Vertex { clip: vec4(0.0), many: [0.0; 9], index: 0, id: 0 } }

@fragment
fn shade() -> Output { Output { mask: 0 } }
