// Metallic-roughness shading under three directional lights and a gradient environment, all fixed to the camera.
use variant.{IS_BLENDED, IS_EMISSIVE, IS_LIT, IS_MASKED}

@uniform @range(0, 4) static exposure: F32 = 1.0
@uniform static tone_mapping: Bool = true
@uniform @range(0, 1) static alpha_cutoff: F32 = 0.5

pub struct Material {
    color: Vec4,
    metallic: F32,
    roughness: F32,
    occlusion: F32,
    emissive: Vec3,
}

// Key, fill and rim: the unit vector towards each, and the radiance of a white matt surface that faces it.
const LIGHTS: [Vec4; 3] = [
    vec4(-0.48, 0.64, 0.6, 0.8),
    vec4(0.8, 0.0, 0.6, 0.22),
    vec4(0.36, 0.48, -0.8, 0.4),
]

/// The environment's radiance in a direction. Its horizon gives polished metal something to reflect, and is blurred
/// by roughness.
fn environment(direction: Vec3, roughness: F32) -> F32 {
    let horizon = clamp(direction.y / (0.04 + roughness), -1.0, 1.0)
    0.22 + 0.12 * horizon + 0.06 * direction.z
}

fn pow5(x: F32) -> F32 {
    let square = x * x
    square * square * x
}

fn reflected_light(material: Material, normal: Vec3, to_eye: Vec3) -> Vec3 {
    let n_dot_v = clamp(dot(normal, to_eye), 1e-3, 1.0)
    let alpha = max(material.roughness * material.roughness, 0.02)

    // Schlick's Fresnel term is linear in the colour at normal incidence, so the lights sum to three scalars:
    // diffuse light, specular light, and the grazing part of the specular light, which no material tints.
    var diffuse = environment(normal, 1.0) * material.occlusion
    let reflected = 2.0 * n_dot_v * normal - to_eye
    var specular = environment(reflected, material.roughness) * material.occlusion * (2.0 - alpha)
    var grazing = specular * pow5(1.0 - n_dot_v) * (1.0 - material.roughness)
    for i in 0..3 {
        let light = LIGHTS[i]
        let n_dot_l = max(dot(normal, light.xyz), 0.0)
        let sum = light.xyz + to_eye
        let halfway = sum * inverse_sqrt(max(dot(sum, sum), 1e-12))
        let n_dot_h = dot(normal, halfway)
        // The GGX distribution, over the usual linear fit to Smith's height-correlated masking.
        let denominator = n_dot_h * n_dot_h * (alpha * alpha - 1.0) + 1.0
        let masking = mix(2.0 * n_dot_l * n_dot_v, n_dot_l + n_dot_v, alpha)
        let highlight = light.w * n_dot_l * 0.5 * alpha * alpha / (denominator * denominator * masking)
        diffuse += light.w * n_dot_l
        specular += highlight
        grazing += highlight * pow5(1.0 - dot(halfway, to_eye))
    }
    let f0 = mix(vec3(0.04), material.color.rgb, material.metallic)
    material.color.rgb * (0.96 * (1.0 - material.metallic) * diffuse) + f0 * (specular - grazing) + grazing
}

/// Linear up to a shoulder. Above it, colours approach 1 and desaturate, keeping their hue.
fn tone_map(light: Vec3) -> Vec3 {
    let shoulder = 0.76
    let peak = max(max(light.r, light.g), max(light.b, shoulder))
    let mapped = 1.0 - (1.0 - shoulder) * (1.0 - shoulder) / (peak + 1.0 - 2.0 * shoulder)
    mix(vec3(mapped), light * (mapped / peak), 1.0 / (0.15 * (peak - mapped) + 1.0))
}

/// The linear colour of a surface, premultiplied by its alpha.
pub fn shade_material(material: Material, normal: Vec3, to_eye: Vec3) -> Vec4 {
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
    let alpha = if IS_BLENDED { saturate(material.color.a) } else { 1.0 }
    vec4(color * alpha, alpha)
}
