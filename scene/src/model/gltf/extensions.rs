//! Which extensions are honoured, and what is said of a file that has others.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::error::{Error, Place, Result};
use crate::model::{Extension, Support};

/// The extensions that are honoured, and that a file may therefore require. docs/file-formats.md lists them.
const READ: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
];

/// The starts of the names of those that change no picture: metadata, sound, physics, picking, coarser levels of detail,
/// and other encodings of a texture. A texture that has no other source gets a warning of its own.
const IGNORED: &[&str] = &[
    "AGI_stk_metadata",
    "EXT_feature_metadata",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_structural_metadata",
    "EXT_texture_astc",
    "EXT_texture_avif",
    "FB_geometry_metadata",
    "FB_ngon_encoding",
    "KHR_audio",
    "KHR_implicit_shapes",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_physics_",
    "KHR_xmp",
    "MSFT_audio_emitter",
    "MSFT_lod",
    "MSFT_packing_",
    "MSFT_texture_dds",
    "OMI_audio_emitter",
    "OMI_collider",
    "OMI_physics_",
];

/// It changes a picture only while an animation plays.
const ANIMATION_POINTER: &str = "KHR_animation_pointer";

/// The extensions of one file.
pub(super) struct Extensions {
    /// Those that it declares or uses, by name.
    pub(super) all: Vec<Extension>,
    /// Those that some object has. Exporters often declare more, and sometimes fewer.
    used: BTreeSet<String>,
}

fn support(name: &str) -> Support {
    match name {
        _ if READ.contains(&name) => Support::Read,
        _ if IGNORED.iter().any(|start| name.starts_with(start)) => Support::Ignored,
        _ => Support::Unsupported,
    }
}

impl Extensions {
    /// Fails if the file requires one that is not read.
    pub(super) fn of(json: &Value) -> Result<Self> {
        let list = |key: &str| json[key].as_array().into_iter().flatten().filter_map(Value::as_str);
        let missing: Vec<&str> = list("extensionsRequired").filter(|name| support(name) != Support::Read).collect();
        if !missing.is_empty() {
            let place = Place::Item("extensionsRequired".into());
            return Err(Error::at(place, format_args!("unsupported extension {}", missing.join(", "))));
        }
        let (mut used, required): (_, BTreeSet<&str>) = (BTreeSet::new(), list("extensionsRequired").collect());
        gather(json, &mut used);
        let names: BTreeSet<&str> = list("extensionsUsed").chain(required.union(&used).copied()).collect();
        let describe =
            |name: &str| Extension { name: name.into(), is_required: required.contains(name), support: support(name) };
        Ok(Self { all: names.into_iter().map(describe).collect(), used: used.into_iter().map(Into::into).collect() })
    }

    /// A warning for each extension that the picture may suffer from the lack of.
    pub(super) fn warnings(&self, is_animated: bool) -> impl Iterator<Item = Error> {
        let unsupported = self.used.iter().filter(|name| support(name) == Support::Unsupported);
        unsupported.filter(move |name| is_animated || *name != ANIMATION_POINTER).map(|name| {
            Error::msg(format_args!("the extension {name} is not supported, so the model may not look as it should"))
        })
    }
}

/// The depth is bounded by the JSON parser's.
fn gather<'j>(json: &'j Value, names: &mut BTreeSet<&'j str>) {
    match json {
        Value::Array(items) => items.iter().for_each(|item| gather(item, names)),
        Value::Object(fields) => {
            let own = fields.get("extensions").and_then(Value::as_object);
            names.extend(own.into_iter().flat_map(|own| own.keys().map(String::as_str)));
            fields.iter().filter(|(key, _)| *key != "extras").for_each(|(_, value)| gather(value, names));
        }
        _ => {}
    }
}
