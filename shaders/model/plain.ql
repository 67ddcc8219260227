// A model's surface, where its material has no texture and no extension.
use material.{Material, Surface, shade_material}
use transform.{clip_position, eye_direction, facing_sign, point_pixels, safe_normalize}
use transform.{view_direction, view_position, world_normal}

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
    let (to_eye, normal) = (eye_direction(input.view_point), safe_normalize(input.normal))
    let surface = Surface { point: input.view_point, normal: normal * facing_sign(normal, to_eye, is_front), to_eye }
    shade_material(Material.new(input.color, vec4(1.0)), surface)
}
