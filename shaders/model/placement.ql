// From a mesh to the camera's space, where the studio's lights stand still. A model is about one unit large here.
use variant.HAS_FACES

@uniform static model: Mat4
@uniform static normal_matrix: Mat3
@uniform static view: Mat4
@uniform static projection: Mat4
@uniform static resolution: Vec2

/// The side of a point's square in pixels. At zero it is `point_share` of the picture's height.
@uniform static point_size: F32 = 0.0
@uniform static point_share: F32 = 0.005

pub fn view_position(position: Vec3) -> Vec3 {
    (view * (model * vec4(position, 1.0))).xyz
}

pub fn clip_position(seen: Vec3) -> Vec4 {
    projection * vec4(seen, 1.0)
}

pub fn world_normal(normal: Vec3) -> Vec3 {
    normal_matrix * normal
}

pub fn view_direction(world: Vec3) -> Vec3 {
    (view * vec4(world, 0.0)).xyz
}

pub fn view_tangent(tangent: Vec4) -> Vec4 {
    vec4(unit(view_direction((model * vec4(tangent.xyz, 0.0)).xyz)), tangent.w)
}

pub fn point_side() -> F32 {
    if point_size > 0.0 { point_size } else { max(point_share * resolution.y, 1.0) }
}

/// Like `normalize`, but zero stays zero.
pub fn unit(direction: Vec3) -> Vec3 {
    direction * inverse_sqrt(max(dot(direction, direction), 1e-36))
}

/// The unit vector from a point back along its ray, under either kind of projection.
pub fn towards_eye(seen: Vec3) -> Vec3 {
    normalize(vec3(0.0, 0.0, projection[3].w) + seen * projection[2].w)
}

/// The depth of a triangle at the centre of `pixel`. Its corners were snapped to a grid, so the point that was
/// interpolated lies a little aside, which on a steep face is a long way in depth.
pub fn depth_at_centre(seen: Vec3, pixel: Vec4) -> F32 {
    let clip = clip_position(seen)
    let aside = pixel.xy - (vec2(0.5, -0.5) * clip.xy / clip.w + 0.5) * resolution
    // What changes evenly across the picture: the depth under parallel rays, and else its reciprocal.
    let is_parallel = projection[3].w != 0.0
    let even = if is_parallel { -seen.z } else { pixel.w }
    let change = dot(aside, vec2(dfdx(even), dfdy(even)))
    if is_parallel { change - seen.z } else { -seen.z / (1.0 - seen.z * change) }
}

/// 1 or -1: what turns a normal to the side that is seen. Points and lines are seen from the eye's side.
pub fn seen_side(normal: Vec3, to_eye: Vec3, is_front: Bool) -> F32 {
    let is_outside = if HAS_FACES { is_front } else { dot(normal, to_eye) >= 0.0 }
    if is_outside { 1.0 } else { -1.0 }
}
