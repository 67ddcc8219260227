//! The values that a material gives to a shader's uniforms.

use qlpipe_api::Value;

use crate::model::{AlphaMode, Layers, Material, Mesh};

pub(super) type Factors = Vec<(&'static str, Value)>;

/// What any shader may take.
pub(super) fn core(mesh: &Mesh, material: &Material) -> Factors {
    // At this share of the picture's height, the points of a scanned surface roughly touch.
    let point_share = (1.5 / (mesh.indices.len() as f32).sqrt()).min(0.008);
    vec![
        ("base_color", material.base_color.into()),
        ("metallic", material.metallic.into()),
        ("roughness", material.roughness.into()),
        ("emissive", material.emissive.into()),
        ("normal_scale", material.normal_scale.into()),
        ("occlusion_strength", material.occlusion_strength.into()),
        ("alpha_cutoff", if let AlphaMode::Mask(cutoff) = material.alpha_mode { cutoff } else { 0.5 }.into()),
        ("point_share", point_share.into()),
    ]
}

/// What a material shader takes after [`core`], and partly in its place. `scale` is the length of the file's unit.
pub(super) fn layers(layers: &Layers, scale: f64) -> Factors {
    let mut factors = Factors::new();
    factors.extend(layers.ior.map(|ior| ("ior", ior.into())));
    if let Some(specular) = &layers.specular {
        factors
            .extend([("specular", specular.strength.factor.into()), ("specular_color", specular.color.factor.into())]);
    }
    // As KHR_materials_specular has it, this is a dielectric whose index of refraction is infinite.
    if let Some(spec_gloss) = &layers.specular_glossiness {
        factors.extend([
            ("base_color", spec_gloss.diffuse.into()),
            ("metallic", 0.0.into()),
            ("roughness", (1.0 - spec_gloss.glossiness).into()),
            ("ior", 0.0.into()),
            ("specular_color", spec_gloss.specular.factor.into()),
        ]);
    }
    if let Some(clearcoat) = &layers.clearcoat {
        factors.extend([
            ("clearcoat", clearcoat.strength.factor.into()),
            ("clearcoat_roughness", clearcoat.roughness.factor.into()),
            ("clearcoat_normal_scale", clearcoat.normal.factor.into()),
        ]);
    }
    if let Some(sheen) = &layers.sheen {
        factors
            .extend([("sheen_color", sheen.color.factor.into()), ("sheen_roughness", sheen.roughness.factor.into())]);
    }
    if let Some(iridescence) = &layers.iridescence {
        factors.extend([
            ("iridescence", iridescence.strength.factor.into()),
            ("iridescence_ior", iridescence.ior.into()),
            ("iridescence_thickness", iridescence.thickness.factor.into()),
        ]);
    }
    if let Some(anisotropy) = &layers.anisotropy {
        factors.extend([
            ("anisotropy_strength", anisotropy.strength.factor.into()),
            ("anisotropy_rotation", anisotropy.rotation.into()),
        ]);
    }
    factors.extend(layers.transmission.map(|transmission| ("transmission", transmission.factor.into())));
    if let Some(volume) = &layers.volume {
        let density = (f64::from(volume.attenuation_distance) * scale).recip() as f32;
        factors.extend([
            ("thickness", volume.thickness.factor.into()),
            ("attenuation_color", volume.attenuation_color.into()),
            ("attenuation_density", density.min(f32::MAX).into()),
            ("dispersion", volume.dispersion.into()),
        ]);
    }
    factors
}
