// The depth, normal and object of the surface at the centre of each pixel.
use transform.{clip_position, depth_at_centre, eye_direction, facing_sign, point_pixels, safe_normalize}
use transform.{view_direction, view_position, world_normal}
use variant.{BASE_COLOR_MAP, HAS_COLORS, HAS_FACES, IS_MASKED, UV_TRANSFORMS}

@uniform static object_id: U32
/// The length, in the file's units, of one unit here.
@uniform static unit_length: F32
/// Whether normals are in the camera's axes instead of the model's.
@uniform static camera_normals: Bool = false
@uniform static base_color: Vec4
@uniform static alpha_cutoff: F32 = 0.5
@uniform static base_color_texture: Texture2D
@uniform static uv_transforms: [Mat3; UV_TRANSFORMS]

struct Varyings {
    @position clip: Vec4,
    @point_size size: F32,
    view_point: Vec3,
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
fn transform_vertex(position: Vec3, normal: Vec3, color: Vec4, uv0: Vec2) -> Varyings {
    let view_point = view_position(position)
    let alpha = if HAS_COLORS { base_color.a * color.a } else { base_color.a }
    let clip = clip_position(view_point)
    // The base colour's set and transform are always the first.
    let uv = if BASE_COLOR_MAP[1] < 0 { uv0 } else { (uv_transforms[0] * vec3(uv0, 1.0)).xy }
    Varyings { clip, size: point_pixels(), view_point, normal: world_normal(normal), alpha, uv }
}

@fragment
fn write_maps(input: Varyings, @front_facing is_front: Bool, @barycentric weights: Vec3) -> Maps {
    let depth = if HAS_FACES { depth_at_centre(input.view_point, input.clip, weights) } else { -input.view_point.z }
    if IS_MASKED {
        let texel = if BASE_COLOR_MAP[0] >= 0 { base_color_texture.sample(input.uv).a } else { 1.0 }
        if input.alpha * texel < alpha_cutoff { discard() }
    }
    let world = safe_normalize(input.normal)
    let in_view = view_direction(world)
    let flip = facing_sign(in_view, eye_direction(input.view_point), is_front)
    let normal = if camera_normals { in_view } else { world }
    Maps { depth: depth * unit_length, normal: vec4(normal * flip, 1.0), id: object_id }
}
