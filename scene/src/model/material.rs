//! Materials, in the terms of glTF's metallic-roughness model.

use glam::{Affine2, Vec3, Vec4};

use super::{ImageId, Layers};

/// A surface. Factors are linear, and each multiplies its texture.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// Empty if the file gives none.
    pub name: String,
    /// Colour and opacity, which vertex colours multiply too.
    pub base_color: Vec4,
    /// sRGB colour and linear alpha.
    pub base_color_texture: Option<Texture>,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: f32,
    /// 0 for a mirror, 1 for chalk.
    pub roughness: f32,
    /// Roughness in green and metalness in blue.
    pub metallic_roughness_texture: Option<Texture>,
    /// Normals in tangent space.
    pub normal_texture: Option<Texture>,
    /// Scales the x and y of the normal texture.
    pub normal_scale: f32,
    /// Ambient occlusion in red.
    pub occlusion_texture: Option<Texture>,
    /// 0 ignores the occlusion texture, 1 applies it fully.
    pub occlusion_strength: f32,
    /// Light given off, which may exceed 1.
    pub emissive: Vec3,
    /// sRGB colour.
    pub emissive_texture: Option<Texture>,
    /// What alpha does.
    pub alpha_mode: AlphaMode,
    /// Whether back faces are drawn, lit with the normal reversed.
    pub double_sided: bool,
    /// Whether the base colour is shown as it is.
    pub unlit: bool,
    /// What glTF's material extensions add.
    pub layers: Layers,
}

/// What the base colour's alpha does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// Nothing: the surface is solid.
    Opaque,
    /// The surface is solid where alpha is at least this, and absent elsewhere.
    Mask(f32),
    /// The surface is laid over what is behind it.
    Blend,
}

/// An image as one material uses it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Texture {
    /// The pixels.
    pub image: ImageId,
    /// How they are filtered and repeated.
    pub sampler: Sampler,
    /// Which of the mesh's uv sets is used.
    pub uv_set: usize,
    /// From the mesh's coordinates to the image's.
    pub transform: Affine2,
}

/// How an image is filtered and repeated. The default is trilinear and repeating.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Where a texel is larger than a pixel.
    pub magnify: Filter,
    /// Where a texel is smaller than a pixel.
    pub minify: Filter,
    /// Between mipmap levels; `None` uses the full image only.
    pub mipmap: Option<Filter>,
    /// Along u and along v.
    pub wrap: [Wrap; 2],
}

/// How neighbouring texels or levels are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The closest one.
    Nearest,
    /// A weighted mean.
    Linear,
}

/// What lies outside coordinates 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The image again.
    Repeat,
    /// The image again, reflected each time.
    Mirror,
    /// The edge's texels.
    Clamp,
}

impl Default for Sampler {
    fn default() -> Self {
        Self { magnify: Filter::Linear, minify: Filter::Linear, mipmap: Some(Filter::Linear), wrap: [Wrap::Repeat; 2] }
    }
}

impl Texture {
    pub(super) fn new(image: ImageId) -> Self {
        Self { image, sampler: Sampler::default(), uv_set: 0, transform: Affine2::IDENTITY }
    }
}

/// Light grey plastic with two sides, for geometry that has no material.
impl Default for Material {
    fn default() -> Self {
        Self { base_color: Vec4::new(0.6, 0.6, 0.6, 1.0), ..Self::white() }
    }
}

impl Material {
    /// The default for geometry whose vertices or texture give the colour.
    pub(super) fn white() -> Self {
        Self {
            name: String::new(),
            base_color: Vec4::ONE,
            base_color_texture: None,
            metallic: 0.0,
            roughness: 0.5,
            metallic_roughness_texture: None,
            normal_texture: None,
            normal_scale: 1.0,
            occlusion_texture: None,
            occlusion_strength: 1.0,
            emissive: Vec3::ZERO,
            emissive_texture: None,
            alpha_mode: AlphaMode::Opaque,
            double_sided: true,
            unlit: false,
            layers: Layers::default(),
        }
    }

    /// The material for geometry that has none.
    pub(super) fn fallback(has_vertex_colors: bool) -> Self {
        if has_vertex_colors { Self::white() } else { Self::default() }
    }

    /// The textures that are present.
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        TextureSlot::ALL.into_iter().filter_map(|slot| self.texture(slot))
    }

    pub(crate) fn texture(&self, slot: TextureSlot) -> Option<&Texture> {
        let Layers { specular, specular_glossiness, clearcoat, sheen, iridescence, anisotropy, .. } = &self.layers;
        match slot {
            TextureSlot::BaseColor => &self.base_color_texture,
            TextureSlot::MetallicRoughness => &self.metallic_roughness_texture,
            TextureSlot::Normal => &self.normal_texture,
            TextureSlot::Occlusion => &self.occlusion_texture,
            TextureSlot::Emissive => &self.emissive_texture,
            TextureSlot::Specular => &specular.as_ref()?.strength.texture,
            TextureSlot::SpecularColor => match specular_glossiness {
                Some(spec_gloss) => &spec_gloss.specular.texture,
                None => &specular.as_ref()?.color.texture,
            },
            TextureSlot::Clearcoat => &clearcoat.as_ref()?.strength.texture,
            TextureSlot::ClearcoatRoughness => &clearcoat.as_ref()?.roughness.texture,
            TextureSlot::ClearcoatNormal => &clearcoat.as_ref()?.normal.texture,
            TextureSlot::SheenColor => &sheen.as_ref()?.color.texture,
            TextureSlot::SheenRoughness => &sheen.as_ref()?.roughness.texture,
            TextureSlot::Iridescence => &iridescence.as_ref()?.strength.texture,
            TextureSlot::IridescenceThickness => &iridescence.as_ref()?.thickness.texture,
            TextureSlot::Anisotropy => &anisotropy.as_ref()?.strength.texture,
            TextureSlot::Transmission => &self.layers.transmission.as_ref()?.texture,
            TextureSlot::Thickness => &self.layers.volume.as_ref()?.thickness.texture,
        }
        .as_ref()
    }
}

macro_rules! texture_slots {
    ($($slot:ident $name:literal,)*) => {
        /// What a texture is for in a material.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum TextureSlot {
            $($slot,)*
        }

        impl TextureSlot {
            pub const ALL: [Self; [$($name,)*].len()] = [$(Self::$slot,)*];

            /// The name of its uniform in a shader.
            pub fn uniform(self) -> &'static str {
                [$(concat!($name, "_texture"),)*][self as usize]
            }
        }
    };
}

texture_slots! {
    BaseColor "base_color",
    MetallicRoughness "metallic_roughness",
    Normal "normal",
    Occlusion "occlusion",
    Emissive "emissive",
    Specular "specular",
    SpecularColor "specular_color",
    Clearcoat "clearcoat",
    ClearcoatRoughness "clearcoat_roughness",
    ClearcoatNormal "clearcoat_normal",
    SheenColor "sheen_color",
    SheenRoughness "sheen_roughness",
    Iridescence "iridescence",
    IridescenceThickness "iridescence_thickness",
    Anisotropy "anisotropy",
    Transmission "transmission",
    Thickness "thickness",
}

impl TextureSlot {
    /// Those that need no extension.
    pub const CORE: [Self; 5] =
        [Self::BaseColor, Self::MetallicRoughness, Self::Normal, Self::Occlusion, Self::Emissive];

    pub fn is_srgb(self) -> bool {
        matches!(self, Self::BaseColor | Self::Emissive | Self::SpecularColor | Self::SheenColor)
    }
}
