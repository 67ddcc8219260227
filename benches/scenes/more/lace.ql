// Holes cut in a fine mesh by `discard`.
@uniform static view: Mat4
@uniform static projection: Mat4
@uniform static time: F32

struct Surface {
    @position clip: Vec4,
    world: Vec3,
    normal: Vec3,
}

@vertex
fn place(position: Vec3, normal: Vec3, @instance_index instance: I32) -> Surface {
    let world = position + vec3(instance as F32, 0.0, -0.5 * instance as F32)
    Surface { clip: projection * (view * vec4(world, 1.0)), world, normal }
}

@fragment
fn shade(surface: Surface) -> Vec4 {
    if length(fract(6.0 * surface.world + 0.1 * time) - 0.5) < 0.45 {
        discard()
    }
    vec4(0.5 + 0.5 * normalize(surface.normal), 1.0)
}
