//! Reads a material's extensions. Factors are clamped to the ranges that their specifications allow.

use std::ops::RangeInclusive;

use glam::{Vec2, Vec3, Vec4};
use gltf_json::texture::Info;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::document::Item;
use crate::error::Result;
use crate::model::{
    Anisotropy, Clearcoat, Iridescence, Layers, Material, Sheen, Specular, SpecularGlossiness, Texture, Textured,
    Volume,
};

/// The share of light that a dielectric reflects head on.
const DIELECTRIC_REFLECTANCE: f32 = 0.04;

const UNIT: RangeInclusive<f32> = 0.0..=1.0;
const POSITIVE: RangeInclusive<f32> = 0.0..=f32::MAX;

/// Keeps the squares that shaders take of an index of refraction finite.
const MAX_IOR: f32 = 1e4;

pub(super) struct LayerReader<'a> {
    pub item: Item,
    pub extensions: Option<&'a Map<String, Value>>,
    /// Decodes a texture's image. It is not called for an extension that has no effect.
    pub texture: &'a mut dyn FnMut(Info) -> Option<Texture>,
}

/// The properties of one extension. All have their defaults if the material lacks it.
struct Properties<'a> {
    item: Item,
    /// Without `KHR_materials_`.
    name: &'static str,
    json: Option<&'a Value>,
}

impl Properties<'_> {
    fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let parsed = self.json.and_then(|json| json.get(key)).map_or(Ok(None), serde::Deserialize::deserialize);
        parsed.map_err(|error| self.item.error(format_args!("KHR_materials_{}: {key}: {error}", self.name)))
    }

    fn number(&self, key: &str, default: f32, range: RangeInclusive<f32>) -> Result<f32> {
        Ok(self.get(key)?.unwrap_or(default).clamp(*range.start(), *range.end()))
    }

    fn color(&self, key: &str, default: f32, range: RangeInclusive<f32>) -> Result<Vec3> {
        Ok(Vec3::from(self.get(key)?.unwrap_or([default; 3]))
            .map(|channel| channel.clamp(*range.start(), *range.end())))
    }
}

impl<'a> LayerReader<'a> {
    fn properties(&self, name: &'static str) -> Properties<'a> {
        let json = self.extensions.and_then(|all| all.get(&format!("KHR_materials_{name}")));
        Properties { item: self.item, name, json }
    }

    fn textured<T>(&mut self, factor: T, properties: &Properties<'_>, key: &str) -> Result<Textured<T>> {
        Ok(Textured { factor, texture: properties.get(key)?.and_then(&mut *self.texture) })
    }

    pub fn read(&mut self) -> Result<Layers> {
        let (ior, transmission) = (self.properties("ior").number("ior", 1.5, 0.0..=MAX_IOR)?, self.transmission()?);
        Ok(Layers {
            ior: Some(if ior == 0.0 { ior } else { ior.max(1.0) }).filter(|&ior| ior != 1.5),
            specular: self.specular()?,
            specular_glossiness: None,
            clearcoat: self.clearcoat()?,
            sheen: self.sheen()?,
            iridescence: self.iridescence()?,
            anisotropy: self.anisotropy()?,
            volume: if transmission.is_some() { self.volume()? } else { None },
            transmission,
        })
    }

    fn specular(&mut self) -> Result<Option<Specular>> {
        let json = self.properties("specular");
        let strength = self.textured(json.number("specularFactor", 1.0, UNIT)?, &json, "specularTexture")?;
        let color = self.textured(json.color("specularColorFactor", 1.0, POSITIVE)?, &json, "specularColorTexture")?;
        let is_default = strength == Textured { factor: 1.0, texture: None }
            && color == Textured { factor: Vec3::ONE, texture: None };
        Ok((!is_default).then_some(Specular { strength, color }))
    }

    /// The factor and the texture of an extension that does nothing while the factor is zero.
    fn strength(&mut self, json: &Properties<'_>, factor: &str, texture: &str) -> Result<Option<Textured<f32>>> {
        let factor = json.number(factor, 0.0, UNIT)?;
        (factor > 0.0).then(|| self.textured(factor, json, texture)).transpose()
    }

    fn clearcoat(&mut self) -> Result<Option<Clearcoat>> {
        let json = self.properties("clearcoat");
        let Some(strength) = self.strength(&json, "clearcoatFactor", "clearcoatTexture")? else { return Ok(None) };
        let roughness = json.number("clearcoatRoughnessFactor", 0.0, UNIT)?;
        let normal = json.get::<gltf_json::material::NormalTexture>("clearcoatNormalTexture")?;
        Ok(Some(Clearcoat {
            strength,
            roughness: self.textured(roughness, &json, "clearcoatRoughnessTexture")?,
            normal: self.textured(normal.map_or(1.0, |normal| normal.scale), &json, "clearcoatNormalTexture")?,
        }))
    }

    fn sheen(&mut self) -> Result<Option<Sheen>> {
        let json = self.properties("sheen");
        let color = json.color("sheenColorFactor", 0.0, UNIT)?;
        if color == Vec3::ZERO {
            return Ok(None);
        }
        Ok(Some(Sheen {
            color: self.textured(color, &json, "sheenColorTexture")?,
            roughness: self.textured(
                json.number("sheenRoughnessFactor", 0.0, UNIT)?,
                &json,
                "sheenRoughnessTexture",
            )?,
        }))
    }

    fn iridescence(&mut self) -> Result<Option<Iridescence>> {
        let json = self.properties("iridescence");
        let Some(strength) = self.strength(&json, "iridescenceFactor", "iridescenceTexture")? else { return Ok(None) };
        let thickness = Vec2::new(
            json.number("iridescenceThicknessMinimum", 100.0, POSITIVE)?,
            json.number("iridescenceThicknessMaximum", 400.0, POSITIVE)?,
        );
        Ok(Some(Iridescence {
            strength,
            ior: json.number("iridescenceIor", 1.3, 1.0..=MAX_IOR)?,
            thickness: self.textured(thickness, &json, "iridescenceThicknessTexture")?,
        }))
    }

    fn anisotropy(&mut self) -> Result<Option<Anisotropy>> {
        let json = self.properties("anisotropy");
        let rotation = json.number("anisotropyRotation", 0.0, f32::MIN..=f32::MAX)?;
        let strength = self.strength(&json, "anisotropyStrength", "anisotropyTexture")?;
        Ok(strength.map(|strength| Anisotropy { strength, rotation }))
    }

    fn transmission(&mut self) -> Result<Option<Textured<f32>>> {
        self.strength(&self.properties("transmission"), "transmissionFactor", "transmissionTexture")
    }

    fn volume(&mut self) -> Result<Option<Volume>> {
        let json = self.properties("volume");
        let thickness = json.number("thicknessFactor", 0.0, POSITIVE)?;
        if thickness == 0.0 {
            return Ok(None);
        }
        // Some exporters write zero for a medium that absorbs nothing.
        let distance = json.get::<f32>("attenuationDistance")?.filter(|&distance| distance > 0.0);
        Ok(Some(Volume {
            thickness: self.textured(thickness, &json, "thicknessTexture")?,
            attenuation_color: json.color("attenuationColor", 1.0, UNIT)?,
            attenuation_distance: distance.unwrap_or(f32::INFINITY),
            dispersion: self.properties("dispersion").number("dispersion", 0.0, POSITIVE)?,
        }))
    }

    /// Gives `material` its colours from `KHR_materials_pbrSpecularGlossiness`. Returns whether it has that extension.
    pub fn read_specular_glossiness(&mut self, material: &mut Material) -> Result<bool> {
        let json = self.properties("pbrSpecularGlossiness");
        if json.json.is_none() {
            return Ok(false);
        }
        let diffuse =
            self.textured(json.get("diffuseFactor")?.map_or(Vec4::ONE, Vec4::from_array), &json, "diffuseTexture")?;
        let spec_gloss = SpecularGlossiness {
            diffuse: diffuse.factor,
            specular: self.textured(json.color("specularFactor", 1.0, UNIT)?, &json, "specularGlossinessTexture")?,
            glossiness: json.number("glossinessFactor", 1.0, UNIT)?,
        };
        material.base_color_texture = diffuse.texture;
        approximate(&spec_gloss, material);
        material.layers =
            Layers { ior: None, specular: None, specular_glossiness: Some(spec_gloss), ..material.layers.clone() };
        Ok(true)
    }
}

/// Sets the metallic-roughness factors, which are all that a user's shader sees. A strong specular colour is taken for
/// metal. Where a texture varies it, a dielectric is the safer guess.
fn approximate(spec_gloss: &SpecularGlossiness, material: &mut Material) {
    let &SpecularGlossiness { diffuse, specular, glossiness } = spec_gloss;
    material.base_color = diffuse;
    if specular.texture.is_some() {
        material.roughness = 1.0 - 0.5 * glossiness;
        return;
    }
    material.roughness = 1.0 - glossiness;
    let excess = specular.factor.max_element() - DIELECTRIC_REFLECTANCE;
    if excess > 0.0 {
        material.metallic = excess / (excess + diffuse.truncate().max_element().max(0.0));
        material.base_color = diffuse.truncate().lerp(specular.factor, material.metallic).extend(diffuse.w);
    }
}
