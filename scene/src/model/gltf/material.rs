//! Converts glTF materials, as meshes come to use them.

use std::collections::HashMap;

use glam::{Affine2, Mat2, Vec2, Vec3};
use gltf_json::Index;
use gltf_json::texture::{Info, MagFilter, MinFilter, WrappingMode};
use gltf_json::validation::Checked;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::accessor::Buffers;
use super::document::Item;
use super::images::Images;
use super::layers::LayerReader;
use super::primitive::MAX_UV_SETS;
use crate::error::Result;
use crate::model::source::{Purpose, Source};
use crate::model::{AlphaMode, Filter, Material, MaterialId, Sampler, Texture, Wrap};

pub(super) struct Materials<'a> {
    buffers: &'a Buffers<'a>,
    pub(super) converted: Vec<Material>,
    known: HashMap<Key, MaterialId>,
    images: Images,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Defined(usize),
    Fallback { has_vertex_colors: bool },
}

/// What the schema's three kinds of texture reference have in common.
struct Reference<'j> {
    index: Index<gltf_json::Texture>,
    uv_set: u32,
    extensions: Option<&'j Map<String, Value>>,
}

macro_rules! reference {
    ($info:expr) => {
        $info.as_ref().map(|info| Reference {
            index: info.index,
            uv_set: info.tex_coord,
            extensions: info.extensions.as_ref().map(|extensions| &extensions.others),
        })
    };
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TextureTransform {
    offset: [f32; 2],
    rotation: f32,
    scale: Option<[f32; 2]>,
    tex_coord: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EmissiveStrength {
    emissive_strength: Option<f32>,
}

impl<'a> Materials<'a> {
    pub(super) fn new(buffers: &'a Buffers<'a>) -> Self {
        Self { buffers, converted: Vec::new(), known: HashMap::new(), images: Images::default() }
    }

    /// Decodes the images of the materials so far, which were converted without them. If there are any, it forgets those
    /// materials and returns true.
    pub(super) fn decode_images(&mut self, source: &mut Source<'_>) -> bool {
        let has_images = self.images.decode(self.buffers, source);
        if has_images {
            self.converted.clear();
            self.known.clear();
        }
        has_images
    }

    /// The material of a primitive of the mesh `user`.
    pub(super) fn get(
        &mut self,
        user: Item,
        index: Option<Index<gltf_json::Material>>,
        has_vertex_colors: bool,
        source: &mut Source<'_>,
    ) -> Result<MaterialId> {
        let index = index.filter(|_| source.purpose == Purpose::Picture).filter(|&index| {
            let found = user.follow(self.buffers.root, "material", index);
            found.map_err(|error| source.warn(error.with_remedy("using a default"))).is_ok()
        });
        let key = index.map_or(Key::Fallback { has_vertex_colors }, |index| Key::Defined(index.value()));
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        let material = match key {
            Key::Defined(index) => self.convert(index, source)?,
            Key::Fallback { has_vertex_colors } => Material::fallback(has_vertex_colors),
        };
        Ok(*self.known.entry(key).or_insert(MaterialId::push(&mut self.converted, material)))
    }

    fn convert(&mut self, index: usize, source: &mut Source<'_>) -> Result<Material> {
        let (item, json) = (Item("materials", index), &self.buffers.root.materials[index]);
        let extensions = json.extensions.as_ref().map(|extensions| &extensions.others);
        let strength = item.extension::<EmissiveStrength>(extensions, "KHR_materials_emissive_strength")?;
        let mut texture = |reference: Option<Reference<'_>>| {
            let texture = self.texture(item, reference?);
            texture.map_err(|error| source.warn(error.with_remedy("leaving the texture out"))).ok()?
        };
        let mut material = Material {
            name: json.name.clone().unwrap_or_default(),
            normal_texture: texture(reference!(json.normal_texture)),
            normal_scale: json.normal_texture.as_ref().map_or(1.0, |info| info.scale),
            occlusion_texture: texture(reference!(json.occlusion_texture)),
            occlusion_strength: json.occlusion_texture.as_ref().map_or(1.0, |info| info.strength.0),
            emissive: Vec3::from(json.emissive_factor.0)
                * strength.and_then(|found| found.emissive_strength).unwrap_or(1.0),
            emissive_texture: texture(reference!(json.emissive_texture)),
            alpha_mode: match item.valid("alphaMode", &json.alpha_mode)? {
                gltf_json::material::AlphaMode::Opaque => AlphaMode::Opaque,
                gltf_json::material::AlphaMode::Mask => {
                    AlphaMode::Mask(json.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0))
                }
                gltf_json::material::AlphaMode::Blend => AlphaMode::Blend,
            },
            double_sided: json.double_sided,
            unlit: extensions.is_some_and(|all| all.contains_key("KHR_materials_unlit")),
            ..Material::white()
        };
        if json.emissive_texture.is_some() && material.emissive_texture.is_none() {
            // The factor alone would make the whole surface glow.
            material.emissive = Vec3::ZERO;
        }
        let mut extension_texture = |info: Info| texture(reference!(Some(&info)));
        let mut layers = LayerReader { item, extensions, texture: &mut extension_texture };
        if !material.unlit {
            material.layers = layers.read()?;
        }
        if !layers.read_specular_glossiness(&mut material)? {
            let pbr = &json.pbr_metallic_roughness;
            material.base_color = pbr.base_color_factor.0.into();
            material.base_color_texture = texture(reference!(pbr.base_color_texture));
            material.metallic = pbr.metallic_factor.0;
            material.roughness = pbr.roughness_factor.0;
            material.metallic_roughness_texture = texture(reference!(pbr.metallic_roughness_texture));
        }
        Ok(material)
    }

    /// Gives `None` for an image that is not decoded yet, or whose error was already reported.
    fn texture(&mut self, user: Item, reference: Reference<'_>) -> Result<Option<Texture>> {
        let root = self.buffers.root;
        let (json, item) = (user.follow(root, "texture", reference.index)?, Item("textures", reference.index.value()));
        let transform: TextureTransform =
            user.extension(reference.extensions, "KHR_texture_transform")?.unwrap_or_default();
        let uv_set = transform.tex_coord.unwrap_or(reference.uv_set);
        if uv_set >= MAX_UV_SETS {
            return Err(user.error(format_args!("a texture uses uv set {uv_set}, but only {MAX_UV_SETS} are read")));
        }
        let sampler = json.sampler.map(|index| item.follow(root, "sampler", index)).transpose()?;
        let image = self.images.get(root, item, json)?;
        Ok(image.map(|image| Texture {
            image,
            sampler: sampler.map(convert_sampler).unwrap_or_default(),
            uv_set: uv_set as usize,
            transform: transform.to_affine(),
        }))
    }
}

impl TextureTransform {
    /// Scales, then turns counter-clockwise as seen with v pointing down, then shifts.
    fn to_affine(&self) -> Affine2 {
        let (sin, cos) = libm::sincosf(self.rotation);
        let scale = self.scale.map_or(Vec2::ONE, Vec2::from);
        let linear = Mat2::from_cols(Vec2::new(cos, -sin) * scale.x, Vec2::new(sin, cos) * scale.y);
        Affine2::from_mat2_translation(linear, self.offset.into())
    }
}

fn convert_sampler(json: &gltf_json::texture::Sampler) -> Sampler {
    use Filter::{Linear, Nearest};
    let (minify, mipmap) = match json.min_filter {
        Some(Checked::Valid(MinFilter::Nearest)) => (Nearest, None),
        Some(Checked::Valid(MinFilter::Linear)) => (Linear, None),
        Some(Checked::Valid(MinFilter::NearestMipmapNearest)) => (Nearest, Some(Nearest)),
        Some(Checked::Valid(MinFilter::LinearMipmapNearest)) => (Linear, Some(Nearest)),
        Some(Checked::Valid(MinFilter::NearestMipmapLinear)) => (Nearest, Some(Linear)),
        _ => (Linear, Some(Linear)),
    };
    let magnify = if json.mag_filter == Some(Checked::Valid(MagFilter::Nearest)) { Nearest } else { Linear };
    let wrap = [json.wrap_s, json.wrap_t].map(|mode| match mode {
        Checked::Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
        Checked::Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    Sampler { magnify, minify, mipmap, wrap }
}
