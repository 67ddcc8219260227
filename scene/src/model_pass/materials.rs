//! Gives each mesh of a model a draw for one pass: its pipeline, its textures and its material's factors.

use std::collections::HashMap;
use std::path::Path;

use glam::Mat4;
use qlpipe_api::{Blend, ColorTarget, Cull, Depth, Draw, Format, Image, Mipmaps, Sampler, Shader, Texture, Value};
use qlpipe_lang::mir::Stages;
use rayon::prelude::*;

use super::digest::Digests;
use super::variant::{self, SLOTS, Variant};
use crate::description::{Resources, Uniforms};
use crate::error::Result;
use crate::load::{Session, State};
use crate::model::{AlphaMode, ImageId, Material, Mesh, Model};
use crate::scene::SceneDraw;

/// The shaders that a pass uses.
#[derive(Clone, Copy)]
pub(super) enum Shading<'a> {
    BuiltIn,
    Maps,
    Custom(&'a Shader),
}

/// An image, whether it is read as sRGB, and its mipmaps. `None` is a single white texel.
type TextureKey = (Option<ImageId>, bool, Mipmaps);

/// A mesh's draw, before its pipeline is compiled and its textures are made.
struct DrawSetup<'a> {
    shader: Shader,
    variant: Variant,
    state: State,
    textures: Vec<(&'static str, TextureKey)>,
    given: Uniforms<'a>,
}

/// The textures and other resources that all passes and poses of one model share.
#[derive(Default)]
pub(super) struct MaterialDraws {
    textures: HashMap<TextureKey, Texture>,
    resources: Resources,
    pub digests: Digests,
}

impl MaterialDraws {
    /// A draw with no geometry yet for each of the model's meshes. `base` has the pass's targets, samples and depth test.
    pub fn draws(
        &mut self,
        session: &Session,
        model: &Model,
        shading: Shading,
        base: &State,
    ) -> Result<Vec<SceneDraw>> {
        let mut shaders = HashMap::new();
        let mut setup = |mesh: &Mesh| {
            let material = &model[mesh.material];
            let variant = Variant::for_picture(mesh, material, base.samples);
            let (file, variant) = match shading {
                Shading::Maps => ("model/maps.ql", variant.for_maps()),
                _ if variant.has_textures() => ("model/textured.ql", variant),
                _ => ("model/plain.ql", variant),
            };
            let shader = match (shading, shaders.get(&variant)) {
                (Shading::Custom(shader), _) | (_, Some(shader)) => Shader::clone(shader),
                (_, None) => session.specialised_shader(Path::new(file), &variant.source())?,
            };
            shaders.insert(variant, shader.clone());
            let given = self.resources.uniforms(session, (&shader, Stages::DRAW), &[])?;
            let mut setup =
                DrawSetup { shader, variant, state: state(base, material, shading), textures: Vec::new(), given };
            let format = |key: TextureKey| match (self.textures.get(&key), key) {
                (Some(made), _) => made.format(),
                (None, (image, is_srgb, _)) => image.map_or(Format::Rgba8, |image| model[image].texel_format(is_srgb)),
            };
            setup.choose_textures(material, shading, format);
            Ok(setup)
        };
        let setups = model.meshes.iter().map(&mut setup).collect::<Result<Vec<_>>>()?;

        // Compiling and making textures take most of a thumbnail's time, and are independent.
        let wanted: Vec<_> = setups.iter().map(|setup| (&setup.shader, &setup.state)).collect();
        let loader = session.loader;
        let (pipelines, textures) = rayon::join(|| loader.pipelines(&wanted), || self.make_textures(model, &setups));
        textures?;
        let draws = setups.iter().zip(pipelines?).zip(&model.meshes).map(|((setup, pipeline), mesh)| {
            let mut draw = setup.given.apply(Draw::new(&pipeline), Mat4::IDENTITY)?;
            setup.textures.iter().for_each(|(name, key)| draw.set_default(name, &self.textures[key]));
            factors(mesh, &model[mesh.material]).into_iter().for_each(|(name, value)| draw.set_default(name, value));
            if !matches!(shading, Shading::Custom(_)) {
                draw.set_default("tone_mapping", !session.settings.is_linear);
                draw.uniforms.hidden = setup.variant.hidden_uniforms(mesh.topology).into();
            }
            Ok(draw)
        });
        draws.collect()
    }

    fn make_textures(&mut self, model: &Model, setups: &[DrawSetup]) -> Result<()> {
        let mut keys: Vec<TextureKey> = setups.iter().flat_map(|setup| &setup.textures).map(|&(_, key)| key).collect();
        keys.retain(|key| !self.textures.contains_key(key));
        keys.sort_by_key(|&(image, is_srgb, mipmaps)| (image, is_srgb, mipmaps == Mipmaps::Generate));
        keys.dedup();
        let make = |key @ (image, is_srgb, mipmaps): TextureKey| {
            let texels = match image {
                Some(image) => model[image].to_texels(is_srgb),
                None => Image::from_pixels(1, 1, Format::Rgba8, &[u32::MAX]),
            };
            Ok((key, Texture::new(&texels?, mipmaps)?))
        };
        self.textures.extend(keys.into_par_iter().map(make).collect::<Result<Vec<_>>>()?);
        Ok(())
    }
}

impl DrawSetup<'_> {
    fn choose_textures(&mut self, material: &Material, shading: Shading, format: impl Fn(TextureKey) -> Format) {
        // A user's shader writes colours with no sRGB encoding, so its textures are not decoded either.
        let is_custom = matches!(shading, Shading::Custom(_));
        self.state.textures.clone_from(&self.given.textures);
        for (((name, is_srgb), texture), set) in SLOTS.into_iter().zip(variant::slots(material)).zip(self.variant.uvs) {
            if self.shader.uniform_type(name).is_err() || self.given.has(name) {
                continue;
            }
            let (key, sampler) = match texture.filter(|_| is_custom || set.is_some()) {
                Some(texture) => {
                    let ((sampler, mipmaps), is_srgb) = (variant::sampler(texture.sampler), is_srgb && !is_custom);
                    ((Some(texture.image), is_srgb, mipmaps), sampler)
                }
                None => ((None, false, Mipmaps::None), Sampler::default()),
            };
            self.state.textures.push((name.to_owned(), format(key), sampler));
            self.textures.push((name, key));
        }
    }
}

fn state(base: &State, material: &Material, shading: Shading) -> State {
    let is_blended = material.alpha_mode == AlphaMode::Blend && !matches!(shading, Shading::Maps);
    let blend = match shading {
        Shading::Custom(_) => Blend::ALPHA,
        _ if is_blended => Blend::PREMULTIPLIED,
        _ => Blend::REPLACE,
    };
    State {
        targets: base.targets.iter().map(|&target| ColorTarget { blend, ..target }).collect(),
        depth: base.depth.map(|depth| Depth { write: !is_blended, ..depth }),
        cull: if material.double_sided { Cull::None } else { Cull::Back },
        ..base.clone()
    }
}

fn factors(mesh: &Mesh, material: &Material) -> [(&'static str, Value); 8] {
    // At this share of the picture's height, the points of a scanned surface roughly touch.
    let point_share = (1.5 / (mesh.indices.len() as f32).sqrt()).min(0.008);
    [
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
