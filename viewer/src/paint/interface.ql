// Draws egui's triangles. Its colours and its atlas are premultiplied, and it expects them to be blended as they are,
// without being made linear.

/// The window's size in egui's points.
@uniform static points: Vec2
@uniform static atlas: Texture2D

struct Corner {
    @position clip: Vec4,
    uv: Vec2,
    color: Vec4,
}

@vertex
fn place(position: Vec2, uv: Vec2, color: Vec4) -> Corner {
    Corner { clip: vec4((2.0 * position / points - 1.0) * vec2(1.0, -1.0), 0.0, 1.0), uv, color }
}

@fragment
fn shade(corner: Corner) -> Vec4 {
    corner.color * atlas.sample_level(corner.uv, 0.0)
}
