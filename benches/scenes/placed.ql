// A small mesh that each of many draws puts in a place of its own.
@uniform static view: Mat4
@uniform static projection: Mat4
@uniform static time: F32
@uniform static offset: Vec3

struct Surface {
    @position clip: Vec4,
    normal: Vec3,
}

@vertex
fn place(position: Vec3, normal: Vec3) -> Surface {
    Surface { clip: projection * (view * vec4(position + offset + vec3(time, 0.0, 0.0), 1.0)), normal }
}

@fragment
fn shade(surface: Surface) -> Vec4 {
    let paint = 0.6 + 0.4 * cos(vec3(0.0, 2.0, 4.0) + 0.05 * offset.x + offset.z)
    vec4(paint * (0.2 + 0.8 * max(dot(normalize(surface.normal), vec3(0.36, 0.48, 0.8)), 0.0)), 1.0)
}
