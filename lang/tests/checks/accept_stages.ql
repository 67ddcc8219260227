// A shader that uses every attribute.
@uniform @range(0, 2 * LIMIT) static gain: F32 = 1.0
@uniform @color static tint: Vec3 = vec3(1.0)
const LIMIT: F32 = 1.5

@pure extern "c" fn height(x: F32) -> F32

struct Mesh { position: Vec3, uv: Vec2 }
struct Surface { @position clip: Vec4, @point_size size: F32, corners: [Vec2; 2], @flat id: (U32, Bool) }
struct Targets { color: Vec4, object: U32, @depth depth: F32 }

@vertex
fn place(mesh: Mesh, @vertex_index vertex: U32, @instance_index instance: I32) -> Surface {
    Surface { clip: vec4(mesh.position, height(gain)), size: 2.0, corners: [mesh.uv; 2], id: (vertex, instance > 0) }
}

@fragment
fn shade(surface: Surface, @front_facing outside: Bool, @primitive_index primitive: U32, @point_coord at: Vec2) -> Targets {
    if !outside { discard() }
    Targets { color: vec4(tint, surface.size), object: surface.id[0] + primitive, depth: fwidth(at.x) }
}

@test
fn limit_is_positive() { assert(LIMIT > 0.0) }
