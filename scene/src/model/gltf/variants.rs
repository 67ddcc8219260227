//! `KHR_materials_variants`: named choices of material for each primitive.

use gltf_json::mesh::Primitive;
use gltf_json::{Index, Material, Root};
use serde::Deserialize;

use super::document::Item;
use crate::error::Result;

const NAME: &str = "KHR_materials_variants";

#[derive(Deserialize)]
struct Mappings {
    #[serde(default)]
    mappings: Vec<Mapping>,
}

#[derive(Deserialize)]
struct Mapping {
    material: Index<Material>,
    variants: Vec<usize>,
}

/// The name of each variant of the file.
pub(super) fn names(root: &Root) -> Vec<String> {
    let list = root.extensions.as_ref().and_then(|all| all.others.get(NAME)?["variants"].as_array());
    list.into_iter().flatten().map(|variant| variant["name"].as_str().unwrap_or_default().to_owned()).collect()
}

/// A primitive's material in the variant at this position, which is its own unless it maps that variant.
pub(super) fn material(item: Item, primitive: &Primitive, variant: Option<usize>) -> Result<Option<Index<Material>>> {
    let Some(variant) = variant else { return Ok(primitive.material) };
    let found: Option<Mappings> = item.extension(primitive.extensions.as_ref().map(|all| &all.others), NAME)?;
    let mapping = found.into_iter().flat_map(|found| found.mappings).find(|it| it.variants.contains(&variant));
    Ok(mapping.map(|mapping| mapping.material).or(primitive.material))
}
