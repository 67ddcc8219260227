// A model's surface, where its material has no texture.
use lighting.{Material, shade_material}
use transform.{clip_position, eye_direction, facing_sign, point_pixels, safe_normalize}
use transform.{view_direction, view_position, world_normal}
use variant.HAS_COLORS

@uniform @linear_color static base_color: Vec4
@uniform @range(0, 1) static metallic: F32
@uniform @range(0, 1) static roughness: F32
@uniform @linear_color static emissive: Vec3

struct Varyings {
    @position clip: Vec4,
    @point_size size: F32,
    view_point: Vec3,
    normal: Vec3,
    @centroid color: Vec4,
}

@vertex
fn transform_vertex(position: Vec3, normal: Vec3, color: Vec4) -> Varyings {
    let view_point = view_position(position)
    let view_normal = view_direction(world_normal(normal))
    Varyings { clip: clip_position(view_point), size: point_pixels(), view_point, normal: view_normal, color }
}

@fragment
fn shade(input: Varyings, @front_facing is_front: Bool) -> Vec4 {
    let to_eye = eye_direction(input.view_point)
    let normal = safe_normalize(input.normal)
    let color = if HAS_COLORS { base_color * input.color } else { base_color }
    let material = Material { color, metallic, roughness, occlusion: 1.0, emissive }
    shade_material(material, normal * facing_sign(normal, to_eye, is_front), to_eye)
}
