//! What the built-in model shaders are specialised on, and which textures a material hands them.

use glam::Affine2;
use qlpipe_api::{Filter, Filters, MipmapFilter, Mipmaps, Sampler, Samples, TexelFilter, Wrap};

use crate::model::{self, AlphaMode, Material, Mesh, Texture, Topology};

/// The uniform of each of a material's textures, and whether its image is sRGB.
pub(super) const SLOTS: [(&str, bool); 5] = [
    ("base_color_texture", true),
    ("metallic_roughness_texture", false),
    ("normal_texture", false),
    ("occlusion_texture", false),
    ("emissive_texture", true),
];

/// The textures in the order of [`SLOTS`].
pub(super) fn slots(material: &Material) -> [Option<Texture>; 5] {
    let Material { base_color_texture, metallic_roughness_texture, normal_texture, .. } = *material;
    [
        base_color_texture,
        metallic_roughness_texture,
        normal_texture,
        material.occlusion_texture,
        material.emissive_texture,
    ]
}

/// Each distinct pair of uv set and transform among the textures. The base colour's comes first.
pub(super) fn coordinates(material: &Material) -> Vec<(usize, Affine2)> {
    let mut sets = Vec::new();
    for texture in slots(material).into_iter().flatten() {
        if !sets.contains(&(texture.uv_set, texture.transform)) {
            sets.push((texture.uv_set, texture.transform));
        }
    }
    sets
}

pub(super) fn sampler(sampler: model::Sampler) -> (Sampler, Mipmaps) {
    let [magnify, minify] = [sampler.magnify, sampler.minify].map(|filter| match filter {
        model::Filter::Nearest => TexelFilter::Nearest,
        model::Filter::Linear => TexelFilter::Linear,
    });
    let (mipmap, mipmaps) = match sampler.mipmap {
        None => (MipmapFilter::None, Mipmaps::None),
        Some(model::Filter::Nearest) => (MipmapFilter::Nearest, Mipmaps::Generate),
        Some(model::Filter::Linear) => (MipmapFilter::Linear, Mipmaps::Generate),
    };
    let filter = Filter::Separate(Filters { magnify, minify, mipmap, ..Filters::default() });
    let wrap = sampler.wrap.map(|wrap| match wrap {
        model::Wrap::Repeat => Wrap::Repeat,
        model::Wrap::Mirror => Wrap::Mirror,
        model::Wrap::Clamp => Wrap::Clamp,
    });
    (Sampler { filter, wrap, ..Sampler::default() }, mipmaps)
}

/// The constants of `model/variant.ql`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    is_lit: bool,
    is_emissive: bool,
    is_masked: bool,
    is_blended: bool,
    is_multisampled: bool,
    has_faces: bool,
    has_colors: bool,
    has_tangents: bool,
    packs_occlusion: bool,
    /// For each slot that is sampled, its position in [`coordinates`].
    pub uvs: [Option<usize>; 5],
}

impl Variant {
    pub fn for_picture(mesh: &Mesh, material: &Material, samples: Samples) -> Self {
        let (is_lit, sets) = (!material.unlit && !mesh.normals.is_empty(), coordinates(material));
        let set_of = |texture: Texture| sets.iter().position(|&set| set == (texture.uv_set, texture.transform));
        let packs_occlusion =
            material.occlusion_texture.is_some() && material.occlusion_texture == material.metallic_roughness_texture;
        let sampled =
            Material { occlusion_texture: material.occlusion_texture.filter(|_| !packs_occlusion), ..material.clone() };
        let mut uvs = slots(&sampled).map(|texture| texture.and_then(set_of));
        if !is_lit {
            // Without lighting, only the base colour and the emission matter.
            let [base_color, .., emissive] = uvs;
            uvs = [base_color, None, None, None, emissive.filter(|_| !material.unlit)];
        }
        Self {
            is_lit,
            is_emissive: !material.unlit,
            is_masked: matches!(material.alpha_mode, AlphaMode::Mask(_)),
            is_blended: material.alpha_mode == AlphaMode::Blend,
            is_multisampled: samples != Samples::One,
            has_faces: mesh.topology == Topology::Triangles,
            has_colors: !mesh.colors.is_empty(),
            has_tangents: !mesh.tangents.is_empty() && material.normal_texture.is_some(),
            packs_occlusion,
            uvs,
        }
    }

    /// A map holds one surface for each pixel, so a blended material is alpha-tested instead.
    pub fn for_maps(self) -> Self {
        let is_masked = self.is_masked || self.is_blended;
        let uvs = [self.uvs[0].filter(|_| is_masked), None, None, None, None];
        Self { is_masked, has_faces: self.has_faces, has_colors: self.has_colors && is_masked, uvs, ..Self::default() }
    }

    pub fn has_textures(self) -> bool {
        self.uvs.iter().any(Option::is_some)
    }

    /// The uniforms that are the renderer's own business, or that have no effect on this variant.
    pub fn hidden_uniforms(self, topology: Topology) -> Vec<&'static str> {
        let [_, _, normal, occlusion, _] = self.uvs.map(|set| set.is_some());
        let uniforms = [
            ("point_share", false),
            ("point_size", topology == Topology::Points),
            ("alpha_cutoff", self.is_masked),
            ("exposure", self.is_lit),
            ("tone_mapping", self.is_lit),
            ("metallic", self.is_lit),
            ("roughness", self.is_lit),
            ("emissive", self.is_emissive),
            ("normal_scale", normal),
            ("occlusion_strength", occlusion || self.packs_occlusion),
        ];
        uniforms.into_iter().filter(|(_, is_shown)| !is_shown).map(|(name, _)| name).collect()
    }

    pub fn source(self) -> String {
        let flags = [
            ("IS_LIT", self.is_lit),
            ("IS_EMISSIVE", self.is_emissive),
            ("IS_MASKED", self.is_masked),
            ("IS_BLENDED", self.is_blended),
            ("IS_MULTISAMPLED", self.is_multisampled),
            ("HAS_FACES", self.has_faces),
            ("HAS_COLORS", self.has_colors),
            ("HAS_TANGENTS", self.has_tangents),
            ("PACKS_OCCLUSION", self.packs_occlusion),
        ];
        let flags = flags.into_iter().map(|(name, value)| format!("pub const {name}: Bool = {value}\n"));
        let sets = SLOTS.into_iter().zip(self.uvs).map(|((uniform, _), set)| {
            let name = uniform.trim_end_matches("texture").to_uppercase();
            format!("pub const {name}UV: I32 = {}\n", set.map_or(-1, |set| set as i32))
        });
        flags.chain(sets).collect()
    }
}
