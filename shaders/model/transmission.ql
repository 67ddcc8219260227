// KHR_materials_transmission, volume and dispersion. Glass shows the backdrop: a picture of the model without its glass.
use brdf.max3
use display.{encode, exposed, is_tone_mapped, tone_map}
use lighting.radiance
use mapping.Varyings
use material.Surface
use transform.{clip_position, mesh_to_view}
use variant.{HAS_BACKDROP, HAS_DISPERSION, HAS_TRANSMISSION, HAS_VOLUME, THICKNESS_MAP, TRANSMISSION_MAP}

@uniform @range(0, 1) static transmission: F32
@uniform static transmission_texture: Texture2D
/// In the mesh's units.
@uniform @range(0, 4) static thickness: F32
@uniform static thickness_texture: Texture2D
/// What is left of white light after one attenuation distance.
@uniform @linear_color static attenuation_color: Vec3
/// How many of those distances make one unit of view space.
@uniform static attenuation_density: F32
/// 20 over the Abbe number.
@uniform @range(0, 2) static dispersion: F32

/// Exposed linear light, premultiplied by its alpha.
@uniform static backdrop: Texture2D
/// What the picture was cleared to. It is not light, so it is kept out of the backdrop and of tone mapping.
@uniform static backdrop_color: Vec4

/// An index of refraction that stands for infinity.
const OPAQUE_IOR: F32 = 1e4

/// The share of rays that the roughest glass scatters out of the picture.
const FULL_HAZE: F32 = 0.8

pub struct Glass {
    transmission: F32,
    ior: F32,
    /// How far light travels within the volume, in view space.
    distance: F32,
    attenuation: Vec3,
}

/// The mean of the backdrop over a square of this share of its height, where a point of view space lies.
fn blurred_backdrop(point: Vec3, blur: F32) -> Vec4 {
    let (clip, size) = (clip_position(point), vec2(backdrop.size()))
    let uv = 0.5 + vec2(0.5, -0.5) * clip.xy / max(clip.w, 1e-20)
    // Four samples of the next finer level hide the blocks of a mipmap.
    let half_side = 0.5 * blur * size.y
    let level = log2(max(half_side, 1.0))
    var sum = vec4(0.0)
    for corner in 0..4 {
        sum += backdrop.sample_level(uv + (vec2(corner & 1, corner >> 1) - 0.5) * half_side / size, level)
    }
    0.25 * sum
}

impl Glass {
    pub fn read(input: Varyings, surface: Surface, given_ior: F32) -> Self {
        let ior = if given_ior > 0.0 { max(given_ior, 1.0) } else { OPAQUE_IOR }
        var glass = Self { transmission: 0.0, ior, distance: 0.0, attenuation: vec3(1.0) }
        if HAS_TRANSMISSION {
            glass.transmission = transmission * input.sample(transmission_texture, TRANSMISSION_MAP).r
        }
        if HAS_VOLUME {
            let in_mesh = inverse(mesh_to_view()) * refract(-surface.to_eye, surface.normal, 1.0 / ior)
            // `max` takes the NaN of a flattened mesh to zero.
            glass.distance = max(thickness * input.sample(thickness_texture, THICKNESS_MAP).g / length(in_mesh), 0.0)
            glass.attenuation = pow(attenuation_color, vec3(glass.distance * attenuation_density))
        }
        glass
    }

    /// The roughness that transmitted light meets. Microfacets bend nothing at an index of 1.
    pub fn scattering(self, roughness: F32) -> F32 {
        roughness * sqrt(saturate(2.0 * (self.ior - 1.0)))
    }

    /// What lies behind, in each channel, and the share of that channel that nothing covers.
    fn behind(self, surface: Surface, roughness: F32) -> (Vec3, Vec3) {
        if !HAS_BACKDROP { return (vec3(0.0), vec3(1.0)) }
        // How far away things are is not known, so a lobe's width stands for a share of the picture.
        let alpha = self.scattering(roughness) * self.scattering(roughness)
        let blur = alpha * (0.06 + 0.4 * alpha)
        let seen = (ior: F32) => {
            let path = if HAS_VOLUME { self.distance * refract(-surface.to_eye, surface.normal, 1.0 / ior) } else { vec3(0.0) }
            blurred_backdrop(surface.point + path, blur)
        }
        if !HAS_DISPERSION {
            let color = seen(self.ior)
            return (color.rgb, vec3(1.0 - color.a))
        }
        var (light, uncovered) = (vec3(0.0), vec3(0.0))
        for channel in 0..3 {
            let color = seen(max(self.ior + (channel - 1) as F32 * (self.ior - 1.0) * dispersion / 40.0, 1.0))
            let is_own = equal(ivec3(0, 1, 2), ivec3(channel))
            light = select(light, color.rgb, is_own)
            uncovered = select(uncovered, vec3(1.0 - color.a), is_own)
        }
        (light, uncovered)
    }

    /// The premultiplied colour of glass that gives off `light`, and lets this share through.
    pub fn composite(self, surface: Surface, roughness: F32, light: Vec3, transmittance: Vec3) -> Vec4 {
        var (behind, uncovered) = self.behind(surface, roughness)
        // Some rays leave the picture and meet the surroundings. No alpha can blur what the picture is laid over, so
        // this is also what tells frosted glass from clear.
        let spread = self.scattering(roughness)
        var (scattered, direction) = (FULL_HAZE * spread * spread, -surface.to_eye)
        if HAS_VOLUME {
            // A solid bends them most near its outline. Leaving it is taken to bend them as much again as entering did.
            let slant = 1.0 - surface.n_dot_v()
            scattered = mix(scattered, 1.0, slant * slant * (2.0 - slant) * self.scattering(1.0))
            direction = reflect(surface.to_eye, refract(-surface.to_eye, surface.normal, 1.0 / self.ior))
        }
        behind += scattered * uncovered * exposed(radiance(direction, spread))
        uncovered *= 1.0 - scattered
        var (color, open) = (encode(tone_map(light + transmittance * behind)), transmittance * uncovered)
        if HAS_BACKDROP {
            color += open * backdrop_color.rgb
            open *= 1.0 - backdrop_color.a
        }
        // One alpha must stand for three channels. What the clearest passes beyond it is added as if white lay behind,
        // and the others get their share of that, which keeps the hue.
        let clarity = saturate((open.r + open.g + open.b) / 3.0)
        let tint = open - min(open.r, min(open.g, open.b))
        color += tint * (max(max3(open) - clarity, 0.0) / max(max3(tint), 1e-6))
        // A file with straight alpha holds no colour that is brighter than its alpha.
        vec4(color, if is_tone_mapped() { clamp(max3(color), 1.0 - clarity, 1.0) } else { 1.0 - clarity })
    }
}
