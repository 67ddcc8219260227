// Shows each aspect of a texture as a picture of the same size.

@group(0) @binding(0) var colors: texture_2d<f32>;
@group(0) @binding(0) var depths: texture_depth_2d;
@group(0) @binding(0) var stencils: texture_2d<u32>;

@fragment
fn show_color(in: Varyings) -> @location(0) vec4f {
    return textureLoad(colors, vec2i(in.position.xy), 0);
}

// The far plane is black. Green repeats sixteen times over the range, to show small errors.
@fragment
fn show_depth(in: Varyings) -> @location(0) vec4f {
    let nearness = 1.0 - textureLoad(depths, vec2i(in.position.xy), 0);
    return vec4f(nearness, 1.0 - abs(2.0 * fract(nearness * 16.0) - 1.0), 0.0, 1.0);
}

// The bits are spread over three channels, so that any two values differ by more than the tolerance.
@fragment
fn show_stencil(in: Varyings) -> @location(0) vec4f {
    let value = textureLoad(stencils, vec2i(in.position.xy), 0).x;
    return vec4f(vec3f((vec3u(value) >> vec3u(0u, 3u, 6u)) & vec3u(7u)) / 7.0, 1.0);
}
