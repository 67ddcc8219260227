// Metallic-roughness shading under three lamps and a graded backdrop, all fixed to the camera.
use variant.{IS_BLENDED, IS_EMISSIVE, IS_LIT, IS_MASKED}

@uniform static exposure: F32 = 1.0
@uniform static tone_mapping: Bool = true
@uniform static alpha_cutoff: F32 = 0.5

pub struct Material {
    color: Vec4,
    metallic: F32,
    roughness: F32,
    occlusion: F32,
    emissive: Vec3,
}

// Key, fill and rim: the unit vector towards each, and what it gives to a white matt surface that faces it.
const LAMPS: [Vec4; 3] = [
    vec4(-0.48, 0.64, 0.6, 0.8),
    vec4(0.8, 0.0, 0.6, 0.22),
    vec4(0.36, 0.48, -0.8, 0.4),
]

/// The backdrop's brightness along a direction. A horizon gives polished metal something to show, and blurs away
/// as the surface roughens.
fn backdrop(direction: Vec3, roughness: F32) -> F32 {
    let horizon = clamp(direction.y / (0.04 + roughness), -1.0, 1.0)
    0.22 + 0.12 * horizon + 0.06 * direction.z
}

fn fifth_power(x: F32) -> F32 {
    let square = x * x
    square * square * x
}

fn reflected_light(material: Material, normal: Vec3, to_eye: Vec3) -> Vec3 {
    let facing = clamp(dot(normal, to_eye), 1e-3, 1.0)
    let alpha = max(material.roughness * material.roughness, 0.02)

    // Schlick's Fresnel term is linear in the colour at normal incidence, so the lamps sum to three plain numbers:
    // diffuse light, specular light, and the part of that which is white whatever the material.
    var diffuse = backdrop(normal, 1.0) * material.occlusion
    let mirrored = 2.0 * facing * normal - to_eye
    var specular = backdrop(mirrored, material.roughness) * material.occlusion * (2.0 - alpha)
    var white = specular * fifth_power(1.0 - facing) * (1.0 - material.roughness)
    for i in 0..3 {
        let lamp = LAMPS[i]
        let lit = max(dot(normal, lamp.xyz), 0.0)
        let between = lamp.xyz + to_eye
        let halfway = between * inverse_sqrt(max(dot(between, between), 1e-12))
        let aligned = dot(normal, halfway)
        // The GGX distribution, over the usual linear fit to Smith's height-correlated masking.
        let spread = aligned * aligned * (alpha * alpha - 1.0) + 1.0
        let masking = mix(2.0 * lit * facing, lit + facing, alpha)
        let highlight = lamp.w * lit * 0.5 * alpha * alpha / (spread * spread * masking)
        diffuse += lamp.w * lit
        specular += highlight
        white += highlight * fifth_power(1.0 - dot(halfway, to_eye))
    }
    let head_on = mix(vec3(0.04), material.color.rgb, material.metallic)
    material.color.rgb * (0.96 * (1.0 - material.metallic) * diffuse) + head_on * (specular - white) + white
}

/// Leaves colours as they are up to a shoulder, above which they near 1 and fade to white, keeping their hue.
fn tone_map(light: Vec3) -> Vec3 {
    let shoulder = 0.76
    let peak = max(max(light.r, light.g), max(light.b, shoulder))
    let mapped = 1.0 - (1.0 - shoulder) * (1.0 - shoulder) / (peak + 1.0 - 2.0 * shoulder)
    mix(vec3(mapped), light * (mapped / peak), 1.0 / (0.15 * (peak - mapped) + 1.0))
}

/// The linear colour of a surface, weighed by its alpha.
pub fn finish(material: Material, normal: Vec3, to_eye: Vec3) -> Vec4 {
    if IS_MASKED {
        if material.color.a < alpha_cutoff { discard() }
    }
    var color = material.color.rgb
    if IS_LIT {
        color = exposure * (reflected_light(material, normal, to_eye) + material.emissive)
        if tone_mapping { color = tone_map(color) }
    } else if IS_EMISSIVE {
        color += material.emissive
    }
    let alpha = if IS_BLENDED { clamp(material.color.a, 0.0, 1.0) } else { 1.0 }
    vec4(color * alpha, alpha)
}
