// The shadow on a ground that is itself invisible. It is drawn before the model, which lies wholly above it.

@uniform static view: Mat4
@uniform static projection: Mat4
@uniform static resolution: Vec2
@uniform static from_ground: Mat4
/// From `occlusion.ql`.
@uniform static ground_occlusion: Texture2D
@uniform @range(0, 1) static shadow_opacity: F32 = 0.85

/// The shadow fades within this share of the picture from its edges, so that they never cut it off.
const EDGE: F32 = 0.04

struct Varyings {
    @position clip: Vec4,
    uv: Vec2,
}

@vertex
fn transform_vertex(corner: Vec2) -> Varyings {
    let clip = projection * (view * (from_ground * vec4(corner, 0.0, 1.0)))
    // The clipping planes fit the model alone, so the depth is kept between them.
    Varyings { clip: vec4(clip.xy, 0.5 * clip.w, clip.w), uv: 0.5 + vec2(0.5, -0.5) * corner }
}

@fragment
fn shade(input: Varyings) -> Vec4 {
    let texel = 1.0 / vec2(ground_occlusion.size())
    var hidden = 0.0
    for cell in 0..16 {
        hidden += ground_occlusion.sample_level(input.uv + (vec2(cell & 3, cell >> 2) - 1.5) * texel, 0.0).r
    }
    let margins = min(input.clip.xy, resolution - input.clip.xy) / (EDGE * min(resolution.x, resolution.y))
    let fade = smoothstep(vec2(0.0), vec2(1.0), margins)
    vec4(0.0, 0.0, 0.0, shadow_opacity * hidden / 16.0 * fade.x * fade.y)
}
