// Sprites for a depth prepass, and fragment shaders that decide a sprite's coverage or depth themselves.

struct InvariantVaryings {
    @builtin(position) @invariant position: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat) id: u32,
}

// As `large_sprites`, but with exactly the same depths in every pipeline, as a test for equal depth needs.
@vertex
fn invariant_sprites(@builtin(vertex_index) vertex: u32, @builtin(instance_index) id: u32) -> InvariantVaryings {
    let out = sprite(vertex, id, 0.4);
    return InvariantVaryings(out.position, out.uv, out.id);
}

struct ColorAndDepth {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

// The squared height of the sphere that a sprite bounds. It is negative outside the sphere.
fn squared_height(uv: vec2f) -> f32 {
    return 0.25 - dot(uv - 0.5, uv - 0.5);
}

@fragment
fn disc(in: Varyings) -> @location(0) vec4f {
    if squared_height(in.uv) < 0.0 {
        discard;
    }
    return blinn_phong(in);
}

@fragment
fn sphere(in: Varyings) -> ColorAndDepth {
    if squared_height(in.uv) < 0.0 {
        discard;
    }
    return ColorAndDepth(blinn_phong(in), in.position.z - 0.05 * sqrt(squared_height(in.uv)));
}
