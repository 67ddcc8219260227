//! Changes every material of a model: to clay, or to have the extensions whose uniforms the user sets.

use std::collections::BTreeSet;

use glam::{Vec2, Vec3, Vec4};

use crate::load::Look;
use crate::model::{
    AlphaMode, Anisotropy, Clearcoat, Iridescence, Layers, Material, Model, Rig, Sheen, Specular, Textured, Volume,
};

#[derive(PartialEq)]
pub(crate) struct MaterialOverrides {
    is_clay: bool,
    extensions: BTreeSet<Extension>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extension {
    Specular,
    Clearcoat,
    Sheen,
    Iridescence,
    Anisotropy,
    Transmission,
    Volume,
    Dispersion,
}

impl MaterialOverrides {
    /// `uniforms` are the names of those that the user sets in material shaders.
    pub fn new<'a>(look: &Look, uniforms: impl Iterator<Item = &'a str>) -> Self {
        Self { is_clay: look.is_clay, extensions: uniforms.filter_map(Extension::of_uniform).collect() }
    }

    /// Changes the model, and the later poses of its rig.
    pub fn apply(&self, model: &mut Model, rig: Option<&mut Rig>) {
        for material in model.materials.iter_mut().chain(rig.into_iter().flat_map(Rig::materials_mut)) {
            if self.is_clay {
                *material = clay(material);
            }
            if !material.unlit {
                self.extensions.iter().for_each(|extension| extension.enable(&mut material.layers));
            }
        }
    }
}

impl Extension {
    fn of_uniform(name: &str) -> Option<Self> {
        Some(match name {
            "ior" | "specular" | "specular_color" => Self::Specular,
            "clearcoat" | "clearcoat_roughness" => Self::Clearcoat,
            "sheen_color" | "sheen_roughness" => Self::Sheen,
            "iridescence" | "iridescence_ior" | "iridescence_thickness" => Self::Iridescence,
            "anisotropy_strength" | "anisotropy_rotation" => Self::Anisotropy,
            "transmission" => Self::Transmission,
            "thickness" | "attenuation_color" => Self::Volume,
            "dispersion" => Self::Dispersion,
            _ => return None,
        })
    }

    /// Adds the extension with glTF's defaults, unless the material has it.
    fn enable(self, layers: &mut Layers) {
        fn plain<T>(factor: T) -> Textured<T> {
            Textured { factor, texture: None }
        }
        let (zero, one) = (plain(0.0), plain(1.0));
        match self {
            Self::Specular => _ = layers.specular.get_or_insert(Specular { strength: one, color: plain(Vec3::ONE) }),
            Self::Clearcoat => {
                layers.clearcoat.get_or_insert(Clearcoat { strength: zero, roughness: zero, normal: one });
            }
            Self::Sheen => _ = layers.sheen.get_or_insert(Sheen { color: plain(Vec3::ZERO), roughness: zero }),
            Self::Iridescence => {
                let thickness = plain(Vec2::new(100.0, 400.0));
                layers.iridescence.get_or_insert(Iridescence { strength: zero, ior: 1.3, thickness });
            }
            Self::Anisotropy => _ = layers.anisotropy.get_or_insert(Anisotropy { strength: zero, rotation: 0.0 }),
            Self::Transmission => _ = layers.transmission.get_or_insert(zero),
            Self::Volume | Self::Dispersion => {
                let volume = layers.volume.get_or_insert(Volume {
                    thickness: zero,
                    attenuation_color: Vec3::ONE,
                    attenuation_distance: f32::INFINITY,
                    dispersion: 0.0,
                });
                // Any value above zero selects the code for dispersion. The shader gets the user's value.
                if self == Self::Dispersion {
                    volume.dispersion = 1.0;
                }
            }
        }
    }
}

/// Matt grey that keeps the alpha test of `material`. Blending becomes an alpha test, as in a dataset map.
fn clay(material: &Material) -> Material {
    let alpha_mode = if material.alpha_mode == AlphaMode::Blend { AlphaMode::Mask(0.5) } else { material.alpha_mode };
    Material {
        base_color: Vec4::from((Vec3::splat(0.55), material.base_color.w)),
        base_color_texture: material.base_color_texture.filter(|_| alpha_mode != AlphaMode::Opaque),
        roughness: 0.75,
        alpha_mode,
        double_sided: material.double_sided,
        ..Material::default()
    }
}
