// Draws egui's triangles. Its colours and its atlas are premultiplied, and it expects them to be blended as they are,
// without being made linear.

/// The window's size in egui's points.
@uniform static points: Vec2
@uniform static atlas: Texture2D

struct Varyings {
    @position clip: Vec4,
    uv: Vec2,
    color: Vec4,
}

@vertex
fn transform(position: Vec2, uv: Vec2, color: Vec4) -> Varyings {
    Varyings { clip: vec4((2.0 * position / points - 1.0) * vec2(1.0, -1.0), 0.0, 1.0), uv, color }
}

@fragment
fn shade(input: Varyings) -> Vec4 {
    input.color * atlas.sample_level(input.uv, 0.0)
}
