// A mesh that a texture displaces, in the vertex stage.
@uniform static view: Mat4
@uniform static projection: Mat4
@uniform static time: F32
@uniform static grain: Texture2D

struct Surface {
    @position clip: Vec4,
    world: Vec3,
    normal: Vec3,
}

@vertex
fn place(position: Vec3, normal: Vec3, @instance_index instance: I32) -> Surface {
    let height = grain.sample_level(0.1 * position.xy + 0.01 * time, 0.0).x
    let world = position + 0.04 * height * normal + vec3(instance as F32, 0.0, -0.5 * instance as F32)
    Surface { clip: projection * (view * vec4(world, 1.0)), world, normal }
}

@fragment
fn shade(surface: Surface) -> Vec4 {
    vec4(vec3(0.8, 0.6, 0.4) * (0.6 + 0.4 * normalize(surface.normal).y) + 0.05 * surface.world, 1.0)
}
