//! Hashes what a mesh looks like. Unlike its handles, the result does not depend on the order of the file's nodes.
//!
//! The hash is a CRC, because pictures depend on it and so it must be the same on every machine.

use std::collections::HashMap;

use bytemuck::cast_slice;
use crc32fast::Hasher;

use super::factors;
use crate::image::Image;
use crate::model::{ImageId, Mesh, Model, TextureSlot};
use crate::scene::Digest;

/// Keeps the hash of each image, since only the first pose of a model has its images.
#[derive(Default)]
pub(super) struct Digests(HashMap<ImageId, u32>);

impl Digests {
    pub fn of(&mut self, model: &Model, mesh: &Mesh) -> Digest {
        let (material, mut hasher) = (&model[mesh.material], Hasher::new());
        hasher.update(cast_slice(&[material.base_color, material.emissive.extend(0.0)]));
        let factors = [material.metallic, material.roughness, material.normal_scale, material.occlusion_strength];
        hasher.update(cast_slice(&factors));
        hasher.update(&[material.unlit, material.double_sided].map(u8::from));
        hasher.update(format!("{:?}", factors::layers(&material.layers, 1.0)).as_bytes());
        for (slot, texture) in (0..).zip(TextureSlot::ALL.map(|slot| material.texture(slot))) {
            let Some(texture) = texture else { continue };
            let image = *self.0.entry(texture.image).or_insert_with(|| hash_image(&model[texture.image]));
            let (sampler, mipmap) = (texture.sampler, texture.sampler.mipmap.map_or(0, |filter| filter as u32 + 1));
            let [wrap_u, wrap_v] = sampler.wrap.map(|wrap| wrap as u32);
            let filters = [sampler.magnify as u32, sampler.minify as u32, mipmap];
            hasher.update(cast_slice(&[[slot, image, texture.uv_set as u32], filters, [wrap_u, wrap_v, 0]]));
            hasher.update(cast_slice(&texture.transform.to_cols_array()));
        }
        [hasher.finalize(), hash_geometry(mesh)]
    }
}

fn hash_image(image: &Image<'_>) -> u32 {
    let mut hasher = Hasher::new_with_initial(image.width);
    hasher.update(image.samples.as_bytes());
    hasher.finalize()
}

fn hash_geometry(mesh: &Mesh) -> u32 {
    let mut hasher = Hasher::new_with_initial(mesh.topology as u32);
    hasher.update(cast_slice(&mesh.indices));
    [&mesh.positions, &mesh.normals].into_iter().for_each(|values| hasher.update(cast_slice(values)));
    [&mesh.colors, &mesh.tangents].into_iter().for_each(|values| hasher.update(cast_slice(values)));
    mesh.uvs.iter().for_each(|values| hasher.update(cast_slice(values)));
    hasher.finalize()
}
