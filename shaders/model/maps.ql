// The depth, normal and object of the surface at the centre of each pixel.
use placement.{clip_position, depth_at_centre, point_side, seen_side, towards_eye, unit}
use placement.{view_direction, view_position, world_normal}
use variant.{BASE_COLOR_UV, HAS_COLORS, HAS_FACES, IS_MASKED}

@uniform static object_id: U32
/// The length, in the file's units, of one unit here.
@uniform static unit_length: F32
/// Whether normals are in the camera's axes instead of the model's.
@uniform static camera_normals: Bool = false
@uniform static base_color: Vec4
@uniform static alpha_cutoff: F32 = 0.5
@uniform static base_color_texture: Texture2D

struct Surface {
    @position clip: Vec4,
    @point_size side: F32,
    seen: Vec3,
    normal: Vec3,
    alpha: F32,
    uv: Vec2,
}

struct Maps {
    depth: F32,
    normal: Vec4,
    id: U32,
}

@vertex
fn place(position: Vec3, normal: Vec3, color: Vec4, uv0: Vec2) -> Surface {
    let seen = view_position(position)
    let alpha = if HAS_COLORS { base_color.a * color.a } else { base_color.a }
    Surface { clip: clip_position(seen), side: point_side(), seen, normal: world_normal(normal), alpha, uv: uv0 }
}

@fragment
fn measure(surface: Surface, @front_facing is_front: Bool) -> Maps {
    let depth = if HAS_FACES { depth_at_centre(surface.seen, surface.clip) } else { -surface.seen.z }
    if IS_MASKED {
        let texel = if BASE_COLOR_UV >= 0 { base_color_texture.sample(surface.uv).a } else { 1.0 }
        if surface.alpha * texel < alpha_cutoff { discard() }
    }
    let world = unit(surface.normal)
    let seen = view_direction(world)
    let side = seen_side(seen, towards_eye(surface.seen), is_front)
    let normal = if camera_normals { seen } else { world }
    Maps { depth: depth * unit_length, normal: vec4(normal * side, 1.0), id: object_id }
}
