//! glTF 2.0 and GLB: reads a file and its materials once, and then gives its default scene in any pose.

mod accessor;
mod animation;
mod budget;
mod builder;
mod document;
mod draco;
mod extensions;
mod images;
mod layers;
mod light;
mod material;
mod meshopt;
mod primitive;
mod storage;
mod sweep;
mod tree;
mod variants;

use std::collections::{HashMap, HashSet};

use gltf_json::mesh::Semantic;
use gltf_json::validation::Checked;
use gltf_json::{Index, Node, Root};

use super::raw::RawModel;
use super::source::{Purpose, Source};
use super::{Catalog, Clip, Material, MaterialId};
use crate::error::{Error, Result};
use crate::framing::{Outline, Sphere};
use accessor::Buffers;
use animation::Animation;
use builder::Builder;
pub(super) use document::parse_json;
use document::{Document, Item, Transform};
use material::Materials;
use storage::Storage;
use tree::Tree;

/// The position of a mesh in the document, and of a primitive in that mesh.
type PrimitiveKey = (usize, usize);

/// The primitives that no skin or morph target deforms, as they were first read.
type RigidMeshes = HashMap<PrimitiveKey, primitive::Geometry>;

/// All of a file that does not change with time.
pub(super) struct Asset {
    root: Root,
    /// Each node's, at rest.
    transforms: Vec<Transform>,
    storage: Storage,
    animation: Animation,
    pub(super) materials: Vec<Material>,
    /// For each primitive of the scene that has positions.
    material_ids: HashMap<PrimitiveKey, MaterialId>,
    rigid: Option<RigidMeshes>,
}

pub(super) fn read(source: &mut Source<'_>) -> Result<RawModel> {
    Asset::open(source)?.pose(source.options.time, &mut |error| source.warn(error))
}

impl Asset {
    pub(super) fn open(source: &mut Source<'_>) -> Result<Self> {
        let Document { mut root, mut transforms, blob, extensions } = document::parse(source.contents()?)?;
        if root.nodes.is_empty() {
            // A library of meshes: show them all.
            let meshes = 0..root.meshes.len() as u32;
            root.nodes = meshes.map(|mesh| Node { mesh: Some(Index::new(mesh)), ..Node::default() }).collect();
            root.scenes.clear();
            transforms.resize(root.nodes.len(), Transform::default());
        }
        if source.purpose == Purpose::Picture {
            extensions.warnings(source.options.time.is_some()).for_each(|warning| source.warn(warning));
        }
        let mut catalog =
            Catalog { variants: variants::names(&root), extensions: extensions.all, ..Catalog::default() };
        let variant = source.options.variant.as_deref().map(|name| catalog.variant(name)).transpose()?;
        let meshes = shown_meshes(&root, &transforms)?;
        let storage = Storage::load(&root, blob, &meshes, source)?;
        let buffers = Buffers::new(&root, &storage);
        catalog.animations = root.animations.iter().map(|animation| clip(&buffers, animation)).collect();
        source.catalog = catalog;

        // The first pass finds which images are needed, so that they can be decoded in parallel.
        let mut materials = Materials::new(&buffers);
        let mut material_ids = assign_materials(&root, &meshes, variant, &mut materials, source)?;
        if materials.decode_images(source) {
            material_ids = assign_materials(&root, &meshes, variant, &mut materials, source)?;
        }
        let materials = materials.converted;
        let animation = Animation::read(&buffers, source.options.animation.as_deref())?;
        Ok(Self { root, transforms, storage, animation, materials, material_ids, rigid: None })
    }

    /// Enables caching of undeformed meshes from one pose to the next.
    pub(super) fn keeping_meshes(self) -> Self {
        Self { rigid: Some(RigidMeshes::new()), ..self }
    }

    /// The scene this many seconds into its animation, or at rest.
    pub(super) fn pose(&mut self, time: Option<f32>, warn: &mut dyn FnMut(Error)) -> Result<RawModel> {
        let buffers = Buffers::new(&self.root, &self.storage);
        let pose = self.animation.pose(time, &self.transforms);
        let Tree { world, shown, hidden, .. } = Tree::new(&self.root, &pose.transforms)?;
        let mut builder = Builder::new(&buffers, &self.material_ids, self.rigid.as_mut(), world);
        for &node in &shown {
            builder.add_mesh(node, pose.weights[node].as_deref())?;

            if let Err(error) = builder.add_light(node) {
                warn(error.with_remedy("leaving the light out"));
            }
        }
        // A camera can be looked through even if its node is hidden.
        for node in shown.into_iter().chain(hidden) {
            if let Err(error) = builder.add_camera(node) {
                warn(error.with_remedy("leaving the camera out"));
            }
        }
        Ok(RawModel { materials: self.materials.clone(), duration: self.animation.duration, ..builder.into_raw() })
    }

    /// Spheres that together hold whatever the animation moves at all times, and its outline. With a `subject` and its time, only the
    /// vertices count that are then within it.
    pub(super) fn sweep(&self, subject: Option<(Sphere, f32)>) -> Result<(Vec<Sphere>, Outline)> {
        sweep::bounds(&self.root, &self.storage, &self.transforms, &self.animation, subject)
    }
}

/// The positions of the meshes that the default scene shows, in the order of first use.
fn shown_meshes(root: &Root, transforms: &[Transform]) -> Result<Vec<usize>> {
    let (mut meshes, mut seen) = (Vec::new(), HashSet::new());
    for node in Tree::new(root, transforms)?.shown {
        let Some(index) = root.nodes[node].mesh.filter(|index| seen.insert(index.value())) else { continue };
        Item("nodes", node).follow(root, "mesh", index)?;
        meshes.push(index.value());
    }
    Ok(meshes)
}

/// The material of each primitive that has positions, in the variant at this position.
fn assign_materials(
    root: &Root,
    meshes: &[usize],
    variant: Option<usize>,
    materials: &mut Materials<'_>,
    source: &mut Source<'_>,
) -> Result<HashMap<PrimitiveKey, MaterialId>> {
    let mut ids = HashMap::new();
    for &mesh in meshes {
        let item = Item("meshes", mesh);
        for (position, primitive) in root.meshes[mesh].primitives.iter().enumerate() {
            let has = |semantic| primitive.attributes.contains_key(&Checked::Valid(semantic));
            if has(Semantic::Positions) {
                let material = variants::material(item, primitive, variant)?;
                ids.insert((mesh, position), materials.get(item, material, has(Semantic::Colors(0)), source)?);
            }
        }
    }
    Ok(ids)
}

/// The name and length of an animation. A broken sampler is an error only when it is played, so here it is skipped.
fn clip(buffers: &Buffers<'_>, animation: &gltf_json::Animation) -> Clip {
    let last_key = |sampler: &gltf_json::animation::Sampler| {
        let times = buffers.accessor(Item("animations", 0), "input", sampler.input, 1..=1).ok()?;
        times.pick(&[times.count.checked_sub(1)? as u32], |[time]| time as f32).ok()?.pop()
    };
    let duration = animation.samplers.iter().filter_map(last_key).fold(0.0, f32::max);
    Clip { name: animation.name.clone().unwrap_or_default(), duration }
}
