// Particles that flow along Aizawa's attractor. A dispatch moves them, and a draw shows each as a point.

@uniform static positions: Buffer[Vec3]
@uniform static frame: I32
@uniform static iteration: I32
@uniform static time_step: F32
@uniform static view: Mat4
@uniform static projection: Mat4
@uniform @range(0.0, 6.0) static spin: F32 = 3.5

fn velocity(p: Vec3) -> Vec3 {
    let lift = 0.6 + 0.95 * p.y - p.y * p.y * p.y / 3.0 - dot(p.xz, p.xz) * (1.0 + 0.25 * p.y)
    vec3((p.y - 0.7) * p.x - spin * p.z, lift + 0.1 * p.y * p.x * p.x * p.x, spin * p.x + (p.y - 0.7) * p.z)
}

// Evenly spread points in a cube: multiples of three irrational numbers, in 32-bit fixed point.
fn start(id: U32) -> Vec3 {
    let bits = uvec3(3518319155, 2882110345, 2360945575) * id
    vec3(bits) / 4294967296.0 - 0.5
}

@compute @workgroup_size(64)
fn advance(@global_id id: I32) {
    if id >= positions.len() { return }
    let p = if frame == 0 && iteration == 0 { start(id as U32) } else { positions[id] }
    let step = time_step / 2.0
    positions[id] = p + step * velocity(p + 0.5 * step * velocity(p))
}

struct Point {
    @position clip: Vec4,
    speed: F32,
}

@vertex
fn place(@vertex_index id: I32) -> Point {
    Point { clip: projection * view * vec4(positions[id], 1.0), speed: length(velocity(positions[id])) }
}

@fragment
fn glow(speed: F32) -> Vec4 {
    vec4(mix(vec3(0.04, 0.10, 0.22), vec3(0.25, 0.11, 0.03), smoothstep(0.5, 4.5, speed)), 0.0)
}
