// KHR_materials_iridescence: interference in a thin film, after Belcour and Barla's "A Practical Extension to
// Microfacet Theory for the Modeling of Varying Iridescence" (2017), as the specification simplifies it.
use brdf.schlick
use mapping.Varyings
use material.Fresnel
use variant.{HAS_IRIDESCENCE, IRIDESCENCE_MAP, IRIDESCENCE_THICKNESS_MAP}

@uniform @range(0, 1) static iridescence: F32
@uniform @range(1, 3) static iridescence_ior: F32
/// In nanometres, where the texture is 0 and where it is 1.
@uniform @range(0, 1200) static iridescence_thickness: Vec2
@uniform static iridescence_texture: Texture2D
@uniform static iridescence_thickness_texture: Texture2D

// The CIE's matching functions as Gaussians over wave number: X's main lobe, Y, Z, and X's second lobe.
const AREAS: Vec4 = vec4(0.84659, 1.00022, 1.00112, 0.15387)
/// In radians for each micrometre.
const MEANS: Vec4 = vec4(10.5620, 11.2802, 13.8758, 14.0737)
const DECAYS: Vec4 = vec4(0.170855, 0.367331, 0.261035, 0.178766)

const XYZ_TO_RGB: Mat3 = mat3(
    vec3(3.2404542, -0.969266, 0.0556434),
    vec3(-1.5371385, 1.8760108, -0.2040259),
    vec3(-0.4985314, 0.041556, 1.0572252),
)

pub struct Film {
    strength: F32,
    fresnel: Fresnel,
}

/// How each Gaussian responds to fringes with this path difference, in micrometres.
fn fringes(path: F32) -> Vec4 {
    AREAS * cos(MEANS * path) * exp(-DECAYS * (path * path))
}

fn to_rgb(lobes: Vec4) -> Vec3 {
    XYZ_TO_RGB * vec3(lobes.x + lobes.w, lobes.yz)
}

/// The reflectance of the film over a base that reflects `f0` in air. The Airy sum is cut off after two orders.
fn reflectance(f0: Vec3, n_dot_v: F32, cosine_in_film: F32, first: Vec4, second: Vec4) -> Vec3 {
    let (root, upper) = (sqrt(clamp(f0, 0.0, 0.9999)), (iridescence_ior - 1.0) / (iridescence_ior + 1.0))
    let base_ior = (1.0 + root) / (1.0 - root)
    let lower = (base_ior - iridescence_ior) / (base_ior + iridescence_ior)
    let (top, bottom) = (schlick(vec3(upper * upper), 1.0, n_dot_v), schlick(lower * lower, 1.0, cosine_in_film))
    let (passed, round_trip) = (1.0 - top, clamp(top * bottom, 1e-5, 0.9999))
    let returned = passed * passed * bottom / (1.0 - round_trip)
    // Each phase shift is 0 or π, so it can only change the sign of the odd order.
    let signs = select(vec3(-1.0), vec3(1.0), less_than(lower, vec3(0.0)))
    let colors = sqrt(round_trip) * to_rgb(first * signs.xyzx) + round_trip * to_rgb(second)
    saturate(top + returned + 2.0 * (returned - passed) * colors)
}

impl Film {
    /// `f0` is what the base reflects head on.
    pub fn read(input: Varyings, f0: Fresnel, n_dot_v: F32) -> Self {
        if !HAS_IRIDESCENCE { return Self { strength: 0.0, fresnel: f0 } }
        let share = input.sample(iridescence_thickness_texture, IRIDESCENCE_THICKNESS_MAP).g
        let thickness = mix(iridescence_thickness.x, iridescence_thickness.y, share)
        let cosine = sqrt(saturate(1.0 - (1.0 - n_dot_v * n_dot_v) / (iridescence_ior * iridescence_ior)))
        let path = 0.002 * iridescence_ior * thickness * cosine
        let (first, second) = (fringes(path), fringes(2.0 * path))
        let over = (base: Vec3) => reflectance(base, n_dot_v, cosine, first, second)
        Self {
            strength: if thickness > 0.0 { iridescence * input.sample(iridescence_texture, IRIDESCENCE_MAP).r } else { 0.0 },
            fresnel: Fresnel { dielectric: over(f0.dielectric), metal: over(f0.metal) },
        }
    }

    pub fn over(self, bare: Fresnel) -> Fresnel {
        Fresnel {
            dielectric: mix(bare.dielectric, self.fresnel.dielectric, self.strength),
            metal: mix(bare.metal, self.fresnel.metal, self.strength),
        }
    }
}
