// A model's surface, where its material has no texture.
use placement.{clip_position, point_side, seen_side, towards_eye, unit, view_direction, view_position, world_normal}
use studio.{Material, finish}
use variant.HAS_COLORS

@uniform static base_color: Vec4
@uniform static metallic: F32
@uniform static roughness: F32
@uniform static emissive: Vec3

struct Surface {
    @position clip: Vec4,
    @point_size side: F32,
    seen: Vec3,
    normal: Vec3,
    color: Vec4,
}

@vertex
fn place(position: Vec3, normal: Vec3, color: Vec4) -> Surface {
    let seen = view_position(position)
    Surface { clip: clip_position(seen), side: point_side(), seen, normal: view_direction(world_normal(normal)), color }
}

@fragment
fn shade(surface: Surface, @front_facing is_front: Bool) -> Vec4 {
    let to_eye = towards_eye(surface.seen)
    let normal = unit(surface.normal)
    let color = if HAS_COLORS { base_color * surface.color } else { base_color }
    let material = Material { color, metallic, roughness, occlusion: 1.0, emissive }
    finish(material, normal * seen_side(normal, to_eye, is_front), to_eye)
}
