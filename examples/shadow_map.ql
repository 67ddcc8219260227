// Coloured boxes, lit by a sun whose view of them is in `shadows`.
@uniform static camera: Mat4
@uniform static sun_camera: Mat4
@uniform static toward_sun: Vec3
@uniform static shadows: Texture2D

struct Surface { @position clip: Vec4, world: Vec3, normal: Vec3, color: Vec3 }

@vertex
fn place(position: Vec3, normal: Vec3, model: Mat4, color: Vec3) -> Surface {
    let world = model * vec4(position, 1.0)
    Surface { clip: camera * world, world: world.xyz, normal: mat3(model) * normal, color }
}

// The share of the sun that reaches a point, from nine filtered comparisons.
fn sunlight(world: Vec3) -> F32 {
    let seen = sun_camera * vec4(world, 1.0)
    let uv = vec2(0.5, -0.5) * seen.xy + 0.5
    var sum = 0.0
    for y in -1..=1 {
        for x in -1..=1 {
            sum += shadows.sample_compare(uv + vec2(x, y) / vec2(shadows.size()), seen.z)
        }
    }
    sum / 9.0
}

@fragment
fn shade(surface: Surface) -> Vec4 {
    let normal = normalize(surface.normal)
    let sun = vec3(1.2, 1.05, 0.85) * max(dot(normal, toward_sun), 0.0) * sunlight(surface.world)
    let sky = vec3(0.14, 0.19, 0.3) * (0.7 + 0.3 * normal.y)
    vec4(surface.color * (sun + sky), 1.0)
}
