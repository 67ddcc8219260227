// A few huge triangles with next to no shading.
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
    let world = vec3(1.5 * position.xy, 0.4 * position.x) + vec3(2.0 * instance as F32 - 1.0, 0.1 * time, 0.0)
    Surface { clip: projection * (view * vec4(world, 1.0)), world, normal }
}

@fragment
fn shade(surface: Surface) -> Vec4 {
    vec4(0.4 + 0.15 * surface.world + 0.1 * surface.normal, 1.0)
}
