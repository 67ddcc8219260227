// Fragment shaders for frames of many passes or pipelines.

override brightness = 1.0;

@fragment
fn dimmed(in: Varyings) -> @location(0) vec4f {
    return gradient(in) * brightness;
}

@group(0) @binding(0) var shadow_map: texture_depth_2d;
@group(0) @binding(1) var comparison: sampler_comparison;

@fragment
fn shadows(in: Varyings) -> @location(0) vec4f {
    var light = 0.0;
    for (var i = 0; i < 9; i++) {
        light += textureSampleCompare(shadow_map, comparison, in.uv + vec2f(f32(i % 3), f32(i / 3)) / 2048.0, 0.5);
    }
    return vec4f(light / 9.0);
}

@group(0) @binding(0) var larger_level: texture_2d<f32>;
@group(0) @binding(1) var bilinear: sampler;

@fragment
fn downsample(in: Varyings) -> @location(0) vec4f {
    return textureSample(larger_level, bilinear, in.uv);
}
