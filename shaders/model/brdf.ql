// The specular lobe of glTF's materials: GGX with Smith's height-correlated masking, and Schlick's Fresnel term.

pub fn max3(color: Vec3) -> F32 {
    max(max(color.r, color.g), color.b)
}

/// The reflectance at an angle with this cosine, given those at 0 and 90 degrees.
pub fn schlick(f0: Vec3, f90: F32, cosine: F32) -> Vec3 {
    let x = 1.0 - cosine
    f0 + (f90 - f0) * (x * x * (x * x) * x)
}

/// The width of the lobe under a lamp. It has a floor, since a point has no reflection in a perfect mirror.
pub fn lobe_width(roughness: F32) -> F32 {
    max(roughness * roughness, 0.002)
}

/// The distribution times the visibility times `n_dot_l`, without Fresnel.
pub fn ggx(alpha: F32, n_dot_v: F32, n_dot_l: F32, n_dot_h: F32) -> F32 {
    let square = alpha * alpha
    let spread = mix(max(1.0 - n_dot_h * n_dot_h, 0.0), 1.0, square)
    let masking = n_dot_l * sqrt(mix(n_dot_v * n_dot_v, 1.0, square)) + n_dot_v * sqrt(mix(n_dot_l * n_dot_l, 1.0, square))
    n_dot_l * square / (TAU * spread * spread * masking)
}

/// The share of uniform light that the lobe reflects: Karis's split sum, with the light that bounces between
/// microfacets put back as in Fdez-Agüera's "A Multiple-Scattering Microfacet Model" (2019).
pub fn specular_albedo(f0: Vec3, f90: F32, n_dot_v: F32, roughness: F32) -> Vec3 {
    let (a, c, x) = (roughness * roughness, n_dot_v, 1.0 - n_dot_v)
    // Least-squares fits to the lobe's two integrals, with a root mean square error under 0.005: the light that
    // masking takes from a white metal, and the weight of the grazing reflectance.
    let lost = a * (a * (0.0239 + 0.0212 * a) + c * (0.1135 + a * (2.3976 * a - 0.1188)))
        / (a * a * (1.133 - 0.2306 * a) + c * (a * (3.8914 * a - 1.1041) + c * (1.0 - 1.2227 * a)))
    let x4 = x * x * (x * x)
    let grazing = max(x4 * x + x * (x * (a * (0.3399 + 0.2041 * a)) - 0.0395 * a) + 0.0118 * a * a, 0.0)
        / (1.0 + a * (35.819 * a - 3.2857) + x4 * (15.0884 * a) - x * (1.7363 * a * a))
    let mean_fresnel = f0 + (f90 - f0) * (1.0 / 21.0)
    (f0 * (1.0 - lost - grazing) + f90 * grazing) / (1.0 - mean_fresnel * lost)
}
