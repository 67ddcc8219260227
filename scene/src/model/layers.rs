//! What glTF's material extensions add to a metallic-roughness material. Factors are linear.

use glam::{Vec2, Vec3, Vec4};

use super::Texture;

/// Each part is absent if the file leaves it out or gives it no effect.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layers {
    /// The index of refraction, if it is not 1.5. Zero stands for infinity.
    pub ior: Option<f32>,
    /// Changes what a dielectric reflects.
    pub specular: Option<Specular>,
    /// The material as the file gives it. Its metallic-roughness factors are then only an approximation.
    pub specular_glossiness: Option<SpecularGlossiness>,
    /// A varnish over all the rest.
    pub clearcoat: Option<Clearcoat>,
    /// The back-scattering of cloth.
    pub sheen: Option<Sheen>,
    /// Interference in a thin film.
    pub iridescence: Option<Iridescence>,
    /// A stretched specular lobe.
    pub anisotropy: Option<Anisotropy>,
    /// The share of the diffuse light that passes through instead, in red.
    pub transmission: Option<Textured<f32>>,
    /// What lies under a surface that transmits. Without it, that is a thin wall.
    pub volume: Option<Volume>,
}

/// A factor, and a texture that varies it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Textured<T> {
    /// The value where the texture is white or absent.
    pub factor: T,
    /// The field that holds it says which channels are read.
    pub texture: Option<Texture>,
}

/// `KHR_materials_specular`.
#[derive(Clone, Debug, PartialEq)]
pub struct Specular {
    /// Scales the reflection at all angles. In alpha.
    pub strength: Textured<f32>,
    /// Scales it head on. In sRGB.
    pub color: Textured<Vec3>,
}

/// `KHR_materials_pbrSpecularGlossiness`.
#[derive(Clone, Debug, PartialEq)]
pub struct SpecularGlossiness {
    /// Colour and opacity. Its texture is the material's `base_color_texture`.
    pub diffuse: Vec4,
    /// The reflectance head on, in sRGB.
    pub specular: Textured<Vec3>,
    /// One minus the roughness. The alpha of the specular texture multiplies it.
    pub glossiness: f32,
}

/// `KHR_materials_clearcoat`.
#[derive(Clone, Debug, PartialEq)]
pub struct Clearcoat {
    /// In red.
    pub strength: Textured<f32>,
    /// In green.
    pub roughness: Textured<f32>,
    /// Normals in tangent space, and the scale of their x and y.
    pub normal: Textured<f32>,
}

/// `KHR_materials_sheen`.
#[derive(Clone, Debug, PartialEq)]
pub struct Sheen {
    /// In sRGB.
    pub color: Textured<Vec3>,
    /// In alpha.
    pub roughness: Textured<f32>,
}

/// `KHR_materials_iridescence`.
#[derive(Clone, Debug, PartialEq)]
pub struct Iridescence {
    /// In red.
    pub strength: Textured<f32>,
    /// The film's index of refraction.
    pub ior: f32,
    /// In nanometres, where the texture's green is 0 and where it is 1.
    pub thickness: Textured<Vec2>,
}

/// `KHR_materials_anisotropy`.
#[derive(Clone, Debug, PartialEq)]
pub struct Anisotropy {
    /// In blue. Red and green hold a direction in tangent space.
    pub strength: Textured<f32>,
    /// In radians, from the tangent towards the bitangent.
    pub rotation: f32,
}

/// `KHR_materials_volume` and `KHR_materials_dispersion`.
#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    /// In the mesh's units, and in green.
    pub thickness: Textured<f32>,
    /// What is left of white light after `attenuation_distance`.
    pub attenuation_color: Vec3,
    /// In the file's units. It may be infinite.
    pub attenuation_distance: f32,
    /// 20 over the Abbe number.
    pub dispersion: f32,
}
