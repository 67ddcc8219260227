// Takes the light that leaves a surface to what the target holds: exposure, tone mapping and alpha.
use brdf.max3
use variant.{ENCODES_SRGB, IS_BACKDROP, IS_BLENDED, IS_MASKED}

@uniform @range(0, 4) static exposure: F32 = 1.0
@uniform static tone_mapping: Bool = true
@uniform @range(0, 1) static alpha_cutoff: F32 = 0.5

/// The largest 16-bit float, which is what the backdrop holds.
const BACKDROP_LIMIT: F32 = 65504.0

pub fn exposed(light: Vec3) -> Vec3 {
    exposure * light
}

/// Khronos PBR Neutral. It takes off the 4% that a dielectric reflects, so that under white light a surface shows its
/// base colour. Above a shoulder, colours approach 1 and desaturate, keeping their hue.
fn neutral(light: Vec3) -> Vec3 {
    let (reflectance, shoulder, desaturation) = (0.04, 0.76, 0.15)
    let darkest = min(min(light.r, light.g), min(light.b, 2.0 * reflectance))
    let color = light - darkest * (1.0 - darkest * (0.25 / reflectance))
    let peak = max(max3(color), shoulder)
    let mapped = 1.0 - (1.0 - shoulder) * (1.0 - shoulder) / (peak + 1.0 - 2.0 * shoulder)
    mix(vec3(mapped), color * (mapped / peak), 1.0 / (desaturation * (peak - mapped) + 1.0))
}

pub fn is_tone_mapped() -> Bool {
    if IS_BACKDROP { false } else { tone_mapping }
}

pub fn tone_map(light: Vec3) -> Vec3 {
    if is_tone_mapped() { neutral(light) } else { light }
}

/// A linear colour in the target's terms.
pub fn encode(color: Vec3) -> Vec3 {
    if IS_BACKDROP {
        clamp(color, 0.0, BACKDROP_LIMIT)
    } else if ENCODES_SRGB {
        select(1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, 12.92 * color, less_than(color, vec3(0.0031308)))
    } else {
        color
    }
}

/// The share of a pixel that a surface with this alpha covers. It discards what the alpha test cuts out.
pub fn coverage(alpha: F32) -> F32 {
    if IS_MASKED {
        if alpha < alpha_cutoff { discard() }
    }
    if IS_BLENDED { saturate(alpha) } else { 1.0 }
}
