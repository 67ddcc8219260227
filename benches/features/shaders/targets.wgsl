// Fragment shaders for several targets, and for several samples.

struct GBuffer {
    @location(0) normal: vec4f,
    @location(1) emission: vec4f,
    @location(2) albedo: vec4f,
    @location(3) depth: f32,
}

@fragment
fn gbuffer(in: Varyings) -> GBuffer {
    let color = gradient(in);
    return GBuffer(color, color * 2.0, color.zyxw, in.position.z);
}

// Reading the sample's index makes the shader run for each sample.
@fragment
fn per_sample(in: Varyings, @builtin(sample_index) index: u32) -> @location(0) vec4f {
    return blinn_phong(in) + f32(index) * 0.01;
}
