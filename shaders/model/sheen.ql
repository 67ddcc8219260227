// KHR_materials_sheen: the back-scattering of cloth, after Conty and Kulla's "Production Friendly Microfacet Sheen
// BRDF" (2017).
use brdf.max3
use mapping.Varyings
use material.Surface
use variant.{HAS_SHEEN, SHEEN_COLOR_MAP, SHEEN_ROUGHNESS_MAP}

@uniform @linear_color static sheen_color: Vec3
@uniform @range(0, 1) static sheen_roughness: F32
@uniform static sheen_color_texture: Texture2D
@uniform static sheen_roughness_texture: Texture2D

/// Below this the lobe is a line along the silhouette, and it is no longer energy-conserving.
const MIN_ROUGHNESS: F32 = 0.1

/// A least-squares fit to the square root of the lobe's albedo. It is bicubic in the square roots of the cosine, down
/// each column, and of the roughness.
const ALBEDO_FIT: Mat4 = mat4(
    vec4(2.147, -1.726, -11.528, 12.191),
    vec4(-3.378, 1.16, 38.371, -41.591),
    vec4(2.932, 1.272, -41.915, 46.24),
    vec4(-0.619, -1.389, 15.088, -16.85),
)

pub struct Sheen {
    color: Vec3,
    roughness: F32,
    /// The share of uniform light that a white sheen reflects.
    albedo: F32,
}

fn powers(x: F32) -> Vec4 {
    vec4(1.0, x, x * x, x * x * x)
}

/// The paper's fit to Smith's Λ for its distribution.
fn shadowing(cosine: F32, alpha: F32) -> F32 {
    let smooth = (1.0 - alpha) * (1.0 - alpha)
    let curve = (x: F32) => {
        mix(21.5473, 25.3245, smooth) / (1.0 + mix(3.82987, 3.32435, smooth) * pow(x, mix(0.19823, 0.16801, smooth)))
            + mix(-1.9776, -1.27393, smooth) * x
            + mix(-4.32054, -4.85967, smooth)
    }
    let near = curve(min(cosine, 1.0 - cosine))
    exp(if cosine < 0.5 { near } else { 2.0 * curve(0.5) - near })
}

impl Sheen {
    pub fn read(input: Varyings, n_dot_v: F32) -> Self {
        if !HAS_SHEEN { return Self { color: vec3(0.0), roughness: 1.0, albedo: 0.0 } }
        let given = sheen_roughness * input.sample(sheen_roughness_texture, SHEEN_ROUGHNESS_MAP).a
        let roughness = clamp(given, MIN_ROUGHNESS, 1.0)
        let root = saturate(dot(powers(sqrt(n_dot_v)), ALBEDO_FIT * powers(sqrt(roughness))))
        Self { color: sheen_color * input.sample(sheen_color_texture, SHEEN_COLOR_MAP).rgb, roughness, albedo: root * root }
    }

    /// The lobe times the cosine.
    pub fn highlight(self, surface: Surface, to_light: Vec3) -> F32 {
        let (alpha, n_dot_v) = (self.roughness * self.roughness, surface.n_dot_v())
        let (n_dot_l, n_dot_h) = (saturate(dot(surface.normal, to_light)), dot(surface.normal, surface.halfway(to_light)))
        let distribution = (2.0 + 1.0 / alpha) * pow(saturate(1.0 - n_dot_h * n_dot_h), 0.5 / alpha) / TAU
        let masking = 1.0 + shadowing(n_dot_v, alpha) + shadowing(n_dot_l, alpha)
        if n_dot_l > 0.0 { distribution / (4.0 * n_dot_v * masking) } else { 0.0 }
    }

    /// Adds the light in its lobe, and takes as much from what lies under it.
    pub fn over(self, under: Vec3, lobe: Vec3) -> Vec3 {
        under * (1.0 - max3(self.color) * self.albedo) + self.color * lobe
    }
}
