//! What a material shader is specialised on: the constants of `model/variant.ql`.

use glam::Affine2;
use qlpipe_api::Shader;
use qlpipe_lang::mir::Stages;

use crate::model::{AlphaMode, Material, Mesh, Texture, TextureSlot, Topology};

/// The distinct uv sets and transforms of a material's textures, in the order that shaders number them. The base
/// colour's come first.
pub(super) struct UvSets {
    pub sets: Vec<usize>,
    /// Without the identity.
    pub transforms: Vec<Affine2>,
}

impl UvSets {
    pub fn of(mesh: &Mesh, material: &Material) -> Self {
        let (mut sets, mut transforms) = (Vec::new(), Vec::new());
        for texture in material.textures() {
            if !sets.contains(&texture.uv_set) {
                sets.push(texture.uv_set);
            }
            if texture.transform != Affine2::IDENTITY && !transforms.contains(&texture.transform) {
                transforms.push(texture.transform);
            }
        }
        if material.layers.anisotropy.is_some() && !mesh.uvs.is_empty() && !sets.contains(&0) {
            sets.push(0);
        }
        Self { sets, transforms }
    }

    fn map(&self, set: usize, transform: Affine2) -> Option<UvMapping> {
        let transform = self.transforms.iter().position(|&own| own == transform);
        Some(UvMapping { set: self.sets.iter().position(|&own| own == set)?, transform })
    }
}

/// Where a texture is read: positions in the lists of [`UvSets`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct UvMapping {
    set: usize,
    transform: Option<usize>,
}

/// The constants that are the same for all of a model's meshes in one pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct PassFeatures {
    pub has_environment: bool,
    pub has_lamps: bool,
    pub is_clay: bool,
    pub is_multisampled: bool,
    pub has_backdrop: bool,
    pub is_backdrop: bool,
    pub encodes_srgb: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Extensions {
    specular: bool,
    glossiness: bool,
    clearcoat: bool,
    sheen: bool,
    iridescence: bool,
    anisotropy: bool,
    transmission: bool,
    volume: bool,
    dispersion: bool,
}

impl Extensions {
    fn of(Material { layers, .. }: &Material) -> Self {
        let (glossiness, transmission) = (layers.specular_glossiness.is_some(), layers.transmission.is_some());
        Self {
            specular: layers.specular.is_some() || layers.ior.is_some() || glossiness || transmission,
            glossiness,
            clearcoat: layers.clearcoat.is_some(),
            sheen: layers.sheen.is_some(),
            iridescence: layers.iridescence.is_some(),
            anisotropy: layers.anisotropy.is_some(),
            transmission,
            volume: layers.volume.is_some(),
            dispersion: layers.volume.as_ref().is_some_and(|volume| volume.dispersion > 0.0),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    is_lit: bool,
    is_emissive: bool,
    is_masked: bool,
    is_blended: bool,
    has_faces: bool,
    has_colors: bool,
    has_tangents: bool,
    packs_occlusion: bool,
    extensions: Extensions,
    pass: PassFeatures,
    pub transform_count: usize,
    /// For each slot that is sampled.
    maps: [Option<UvMapping>; TextureSlot::ALL.len()],
    tangent_map: Option<UvMapping>,
}

impl Variant {
    pub fn for_picture(mesh: &Mesh, material: &Material, pass: PassFeatures) -> Self {
        let (is_lit, uv_sets) = (!material.unlit && !mesh.normals.is_empty(), UvSets::of(mesh, material));
        let packs_occlusion = is_lit
            && material.occlusion_texture.is_some()
            && material.occlusion_texture == material.metallic_roughness_texture;
        let is_sampled = |slot| match slot {
            TextureSlot::BaseColor => true,
            TextureSlot::Emissive => !material.unlit,
            TextureSlot::Occlusion => is_lit && !packs_occlusion,
            _ => is_lit,
        };
        let map = |slot| {
            let &Texture { uv_set, transform, .. } = material.texture(slot).filter(|_| is_sampled(slot))?;
            uv_sets.map(uv_set, transform)
        };
        let extensions = if is_lit { Extensions::of(material) } else { Extensions::default() };
        let tangent_map = map(TextureSlot::Normal).or(map(TextureSlot::Anisotropy));
        let has_frame =
            extensions.anisotropy || map(TextureSlot::Normal).or(map(TextureSlot::ClearcoatNormal)).is_some();
        Self {
            is_lit,
            is_emissive: !material.unlit,
            is_masked: matches!(material.alpha_mode, AlphaMode::Mask(_)),
            is_blended: material.alpha_mode == AlphaMode::Blend,
            has_faces: mesh.topology == Topology::Triangles,
            has_colors: !mesh.colors.is_empty(),
            has_tangents: has_frame && !mesh.tangents.is_empty(),
            packs_occlusion,
            extensions,
            pass: PassFeatures {
                has_environment: pass.has_environment && is_lit,
                has_lamps: pass.has_lamps && is_lit,
                has_backdrop: pass.has_backdrop && extensions.transmission,
                ..pass
            },
            transform_count: uv_sets.transforms.len(),
            maps: TextureSlot::ALL.map(map),
            tangent_map: tangent_map.or(uv_sets.map(0, Affine2::IDENTITY)).filter(|_| extensions.anisotropy),
        }
    }

    /// A map holds one surface for each pixel, so a blended material is alpha-tested instead.
    pub fn for_maps(self) -> Self {
        let is_masked = self.is_masked || self.is_blended;
        let mut variant =
            Self { is_masked, has_faces: self.has_faces, has_colors: self.has_colors && is_masked, ..Self::default() };
        let base_color = self.maps[TextureSlot::BaseColor as usize].filter(|_| is_masked);
        variant.maps[TextureSlot::BaseColor as usize] = base_color;
        variant.transform_count = usize::from(base_color.is_some_and(|map| map.transform.is_some()));
        variant
    }

    /// The smallest built-in shader that has all that the material needs.
    pub fn shader_file(self) -> &'static str {
        match self.extensions == Extensions::default() {
            false => "model/layered.ql",
            true if self.maps.iter().any(Option::is_some) => "model/textured.ql",
            true => "model/plain.ql",
        }
    }

    pub fn samples(self, slot: TextureSlot) -> bool {
        self.maps[slot as usize].is_some()
    }

    pub fn is_glass(self) -> bool {
        self.extensions.transmission
    }

    /// Whether what lies behind the surface must be drawn before it.
    pub fn is_translucent(self) -> bool {
        self.is_blended || (self.is_glass() && !self.pass.has_backdrop)
    }

    /// The uniforms of its shader that are internal, or that have no effect on this variant.
    pub fn hidden_uniforms(self, shader: &Shader, topology: Topology) -> Vec<String> {
        let is_shown = |name: &str| match name {
            "point_share" | "uv_transforms" | "environment_rotation" | "to_ground" => false,
            "attenuation_density" | "backdrop_color" => false,
            "point_size" => topology == Topology::Points,
            "metallic" | "roughness" => self.is_lit,
            "emissive" => self.is_emissive,
            "normal_scale" => self.samples(TextureSlot::Normal),
            "clearcoat_normal_scale" => self.samples(TextureSlot::ClearcoatNormal),
            _ => true,
        };
        let uniforms = shader.mir().uniforms.iter();
        uniforms
            .filter(|it| !it.stages.intersects(Stages::DRAW) || !is_shown(&it.name))
            .map(|it| it.name.clone())
            .collect()
    }

    pub fn source(self) -> String {
        let Self { extensions, pass, .. } = self;
        let flags = [
            ("IS_LIT", self.is_lit),
            ("IS_EMISSIVE", self.is_emissive),
            ("IS_MASKED", self.is_masked),
            ("IS_BLENDED", self.is_blended),
            ("IS_CLAY", pass.is_clay),
            ("HAS_FACES", self.has_faces),
            ("HAS_COLORS", self.has_colors),
            ("HAS_TANGENTS", self.has_tangents),
            ("PACKS_OCCLUSION", self.packs_occlusion),
            ("HAS_SPECULAR", extensions.specular),
            ("HAS_GLOSSINESS", extensions.glossiness),
            ("HAS_CLEARCOAT", extensions.clearcoat),
            ("HAS_SHEEN", extensions.sheen),
            ("HAS_IRIDESCENCE", extensions.iridescence),
            ("HAS_ANISOTROPY", extensions.anisotropy),
            ("HAS_TRANSMISSION", extensions.transmission),
            ("HAS_VOLUME", extensions.volume),
            ("HAS_DISPERSION", extensions.dispersion),
            ("HAS_ENVIRONMENT", pass.has_environment),
            ("HAS_LAMPS", pass.has_lamps),
            ("IS_MULTISAMPLED", pass.is_multisampled),
            ("HAS_BACKDROP", pass.has_backdrop),
            ("IS_BACKDROP", pass.is_backdrop),
            ("ENCODES_SRGB", pass.encodes_srgb),
        ];
        let flags = flags.into_iter().map(|(name, value)| format!("pub const {name}: Bool = {value}\n"));
        let names = TextureSlot::ALL.map(|slot| slot.uniform().trim_end_matches("_texture").to_uppercase());
        let maps =
            names.into_iter().zip(self.maps).chain([("TANGENT".to_owned(), self.tangent_map)]).map(|(name, map)| {
                let positions = [map.map(|map| map.set), map.and_then(|map| map.transform)];
                let [set, transform] = positions.map(|position| position.map_or(-1, |position| position as i32));
                format!("pub const {name}_MAP: (I32, I32) = ({set}, {transform})\n")
            });
        let count = format!("pub const UV_TRANSFORMS: I32 = {}\n", self.transform_count.max(1));
        flags.chain(maps).chain([count]).collect()
    }
}
