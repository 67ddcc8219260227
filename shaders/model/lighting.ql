// The light that reaches a surface, in view space: from the studio or an environment map, and from a model's lamps.
use studio.studio_radiance
use transform.{view_direction, view_rotation, world_to_view}
use variant.{HAS_ENVIRONMENT, HAS_LAMPS}

/// Each level is blurred for one roughness, by `prefilter/convolve.ql`.
@uniform static environment: TextureCube
/// Its last level. At roughness 1 the lobe is a cosine, as a matt surface's is.
@uniform static diffuse_environment: TextureCube
/// From the world to the map's axes.
@uniform static environment_rotation: Mat3

struct Lamp {
    /// Where it is, with w = 1. For a directional lamp, the unit vector towards it, with w = 0.
    place: Vec4,
    /// The illuminance at a distance of 1.
    color: Vec3,
    /// Zero for no limit.
    inverse_range: F32,
    /// A spot fades by the dot product of this with the vector towards the lamp and 1.
    cone: Vec4,
}

@uniform static lamps: Slice[Lamp]
@uniform @range(0, 1) static lamp_scale: F32 = 1.0

fn in_map(direction: Vec3) -> Vec3 {
    (environment_rotation * transpose(view_rotation())) * direction
}

/// The mean radiance over the specular lobe around a direction.
pub fn radiance(direction: Vec3, roughness: F32) -> Vec3 {
    if HAS_ENVIRONMENT {
        let level = (environment.levels() - 1) as F32 * roughness * (2.0 - roughness)
        environment.sample_level(in_map(direction), level).rgb
    } else {
        vec3(studio_radiance(direction, roughness))
    }
}

/// The radiance of a white matt surface with this normal.
pub fn diffuse_radiance(normal: Vec3) -> Vec3 {
    if HAS_ENVIRONMENT { diffuse_environment.sample_level(in_map(normal), 0.0).rgb } else { radiance(normal, 1.0) }
}

/// The sum over the lamps. `response` takes the unit vector towards one, and gives the BSDF times the cosine.
pub fn lamp_light(point: Vec3, response: (Vec3) -> Vec3) -> Vec3 {
    var sum = vec3(0.0)
    if HAS_LAMPS {
        for lamp in lamps {
            let offset = world_to_view(lamp.place) - point * lamp.place.w
            let square = max(dot(offset, offset), 1e-12)
            let to_light = offset * inverse_sqrt(square)
            let reach = square * (lamp.inverse_range * lamp.inverse_range)
            let spot = saturate(dot(view_direction(lamp.cone.xyz), to_light) + lamp.cone.w)
            sum += lamp.color * (lamp_scale * spot * spot * saturate(1.0 - reach * reach) / square) * response(to_light)
        }
    }
    sum
}
