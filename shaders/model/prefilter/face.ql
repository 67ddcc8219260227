// The face of a cube map that a pass draws.

/// From 0 to 5: +x, -x, +y, -y, +z, -z.
@uniform static face: I32
/// In texels.
@uniform static side: F32

/// The unit vector through a point of the face, which is given in texels.
pub fn direction_at(texel: Vec2) -> Vec3 {
    let at = texel * (2.0 / side) - 1.0
    let way = if face & 1 == 0 { 1.0 } else { -1.0 }
    normalize(match face / 2 {
        0 => vec3(way, -at.y, -way * at.x),
        1 => vec3(at.x, way, way * at.y),
        _ => vec3(way * at.x, -at.y, way),
    })
}
