// Transforms from a mesh's space to view space, in which surfaces are shaded. A model's radius is about 1 there.
use variant.HAS_FACES

@uniform static model: Mat4
@uniform static normal_matrix: Mat3
@uniform static view: Mat4
@uniform static projection: Mat4
@uniform static resolution: Vec2

/// The side of a point's square in pixels. At zero it is `point_share` of the picture's height.
@uniform @range(0, 16) static point_size: F32 = 0.0
@uniform static point_share: F32 = 0.005

pub fn view_position(position: Vec3) -> Vec3 {
    (view * (model * vec4(position, 1.0))).xyz
}

pub fn clip_position(view_point: Vec3) -> Vec4 {
    projection * vec4(view_point, 1.0)
}

pub fn world_normal(normal: Vec3) -> Vec3 {
    normal_matrix * normal
}

pub fn view_direction(world: Vec3) -> Vec3 {
    (view * vec4(world, 0.0)).xyz
}

pub fn world_to_view(world: Vec4) -> Vec3 {
    (view * world).xyz
}

pub fn view_rotation() -> Mat3 {
    mat3(view[0].xyz, view[1].xyz, view[2].xyz)
}

/// For directions.
pub fn mesh_to_view() -> Mat3 {
    view_rotation() * mat3(model[0].xyz, model[1].xyz, model[2].xyz)
}

pub fn view_tangent(tangent: Vec4) -> Vec4 {
    vec4(safe_normalize(view_direction((model * vec4(tangent.xyz, 0.0)).xyz)), tangent.w)
}

pub fn point_pixels() -> F32 {
    if point_size > 0.0 { point_size } else { max(point_share * resolution.y, 1.0) }
}

/// Like `normalize`, but zero stays zero.
pub fn safe_normalize(direction: Vec3) -> Vec3 {
    direction * inverse_sqrt(max(dot(direction, direction), 1e-36))
}

/// The unit vector from a point in view space to the eye, under a perspective or an orthographic projection.
pub fn eye_direction(view_point: Vec3) -> Vec3 {
    normalize(vec3(0.0, 0.0, projection[3].w) + view_point * projection[2].w)
}

/// The depth of a triangle at the centre of `pixel`. Its vertices were snapped to the sub-pixel grid, so the
/// interpolated position is slightly off centre. On a steep face that is a large error in depth.
///
/// The centre may lie just outside a face that is seen edge-on, and meet its plane far from the model. So the correction
/// stops at the triangle's edge.
pub fn depth_at_centre(view_point: Vec3, pixel: Vec4, barycentric: Vec3) -> F32 {
    let clip = clip_position(view_point)
    let offset = pixel.xy - (vec2(0.5, -0.5) * clip.xy / clip.w + 0.5) * resolution
    let overshoot = -(offset.x * dfdx(barycentric) + offset.y * dfdy(barycentric)) / max(barycentric, 1e-30)
    let within = offset / max(max(overshoot.x, overshoot.y), max(overshoot.z, 1.0))
    // Depth is linear in screen space under an orthographic projection, and its reciprocal is under perspective.
    let is_orthographic = projection[3].w != 0.0
    let linear = if is_orthographic { -view_point.z } else { pixel.w }
    let change = dot(within, vec2(dfdx(linear), dfdy(linear)))
    if is_orthographic { change - view_point.z } else { -view_point.z / (1.0 - view_point.z * change) }
}

/// -1 if a normal must be flipped for two-sided lighting, else 1. That of a point or line is made to face the eye.
pub fn facing_sign(normal: Vec3, to_eye: Vec3, is_front: Bool) -> F32 {
    let is_facing = if HAS_FACES { is_front } else { dot(normal, to_eye) >= 0.0 }
    if is_facing { 1.0 } else { -1.0 }
}
