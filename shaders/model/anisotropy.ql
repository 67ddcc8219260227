// KHR_materials_anisotropy: a specular lobe that is stretched along one direction of the surface.
use brdf.lobe_width
use mapping.Varyings
use material.Surface
use transform.safe_normalize
use variant.{ANISOTROPY_MAP, HAS_ANISOTROPY, TANGENT_MAP}

@uniform @range(0, 1) static anisotropy_strength: F32
/// In radians, from the tangent towards the bitangent.
@uniform @range(0, 6.2832) static anisotropy_rotation: F32
@uniform static anisotropy_texture: Texture2D

pub struct Anisotropy {
    strength: F32,
    /// The unit vector along the grooves, at right angles to the stretch.
    grooves: Vec3,
}

impl Anisotropy {
    pub fn read(input: Varyings, normal: Vec3) -> Self {
        if !HAS_ANISOTROPY { return Self { strength: 0.0, grooves: vec3(0.0) } }
        let texel = input.sample(anisotropy_texture, ANISOTROPY_MAP)
        let (cosine, sine) = (cos(anisotropy_rotation), sin(anisotropy_rotation))
        let unturned = if ANISOTROPY_MAP[0] < 0 { vec2(1.0, 0.0) } else { 2.0 * texel.rg - 1.0 }
        let stretch = input.tangent_frame(TANGENT_MAP) * vec3(mat2(cosine, sine, -sine, cosine) * unturned, 0.0)
        let grooves = safe_normalize(cross(normal, stretch))
        // A mesh with neither tangents nor texture coordinates has no direction, and stays isotropic.
        Self { strength: anisotropy_strength * texel.b * dot(grooves, grooves), grooves }
    }

    /// The surface with its normal bent as a groove's would be, so that one sample of the surroundings stands for the
    /// stretched lobe. This is the specification's heuristic.
    pub fn bent(self, surface: Surface, roughness: F32) -> Surface {
        let facing = safe_normalize(surface.to_eye - self.grooves * dot(surface.to_eye, self.grooves))
        let kept = 1.0 - self.strength * (1.0 - roughness)
        let normal = safe_normalize(mix(facing, surface.normal, kept * kept * (kept * kept)))
        Surface { point: surface.point, normal, to_eye: surface.to_eye }
    }

    /// Anisotropic GGX times the cosine, without Fresnel.
    pub fn highlight(self, surface: Surface, roughness: F32, to_light: Vec3) -> F32 {
        if self.strength == 0.0 { return surface.highlight(roughness, to_light) }
        let alpha = lobe_width(roughness)
        let widths = vec3(mix(alpha, 1.0, self.strength * self.strength), alpha, 1.0)
        let to_local = transpose(mat3(cross(self.grooves, surface.normal), self.grooves, surface.normal))
        let slopes = to_local * surface.halfway(to_light) / widths
        let spread = max(dot(slopes, slopes), 1e-6)
        let n_dot_l = saturate(dot(surface.normal, to_light))
        let masking = n_dot_l * length(widths * (to_local * surface.to_eye))
            + surface.n_dot_v() * length(widths * (to_local * to_light))
        n_dot_l / (TAU * widths.x * widths.y * spread * spread * masking)
    }
}
