//! glTF 2.0 and GLB: reads a file and its materials once, and then gives its default scene in any pose.

mod accessor;
mod animation;
mod builder;
mod document;
mod material;
mod primitive;
mod storage;
mod sweep;
mod tree;

use std::collections::{HashMap, HashSet};

use gltf_json::mesh::Semantic;
use gltf_json::validation::Checked;
use gltf_json::{Index, Node, Root};

use super::raw::RawModel;
use super::source::Source;
use super::{Material, MaterialId};
use crate::error::{Error, Result};
use crate::framing::Sphere;
use accessor::Buffers;
use animation::Animation;
use builder::Builder;
pub(super) use document::escape_non_utf8;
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
    materials: Vec<Material>,
    /// For each primitive of the scene that has positions.
    material_ids: HashMap<PrimitiveKey, MaterialId>,
    rigid: Option<RigidMeshes>,
}

pub(super) fn read(source: &mut Source<'_>) -> Result<RawModel> {
    Asset::open(source)?.pose(source.options.time, &mut |error| source.warn(error))
}

impl Asset {
    pub(super) fn open(source: &mut Source<'_>) -> Result<Self> {
        let Document { mut root, mut transforms, blob } = document::parse(source.contents()?)?;
        if root.nodes.is_empty() {
            // A library of meshes: show them all.
            let meshes = 0..root.meshes.len() as u32;
            root.nodes = meshes.map(|mesh| Node { mesh: Some(Index::new(mesh)), ..Node::default() }).collect();
            root.scenes.clear();
            transforms.resize(root.nodes.len(), Transform::default());
        }
        let storage = Storage::load(&root, blob, source)?;
        let buffers = Buffers::new(&root, &storage);
        let (mut materials, mut material_ids, mut seen) = (Materials::new(&buffers), HashMap::new(), HashSet::new());
        for node in Tree::new(&root, &transforms)?.shown {
            let Some(index) = root.nodes[node].mesh.filter(|index| seen.insert(index.value())) else { continue };
            let (mesh, item) = (Item("nodes", node).follow(&root, "mesh", index)?, Item("meshes", index.value()));
            for (position, primitive) in mesh.primitives.iter().enumerate() {
                let has = |semantic| primitive.attributes.contains_key(&Checked::Valid(semantic));
                if has(Semantic::Positions) {
                    let id = materials.get(item, primitive.material, has(Semantic::Colors(0)), source)?;
                    material_ids.insert((index.value(), position), id);
                }
            }
        }
        let materials = materials.converted;
        let animation = Animation::read(&buffers)?;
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
        let Tree { world, shown, .. } = Tree::new(&self.root, &pose.transforms)?;
        let mut builder = Builder::new(&buffers, &self.material_ids, self.rigid.as_mut(), world);
        for node in shown {
            builder.add_mesh(node, pose.weights[node].as_deref())?;
            if let Err(error) = builder.add_camera(node) {
                warn(error.with_remedy("leaving the camera out"));
            }
        }
        Ok(RawModel { materials: self.materials.clone(), duration: self.animation.duration, ..builder.into_raw() })
    }

    /// Spheres that together hold whatever the animation moves, at all times. With a `subject` and its time, only the
    /// vertices count that are then within it.
    pub(super) fn sweep(&self, subject: Option<(Sphere, f32)>) -> Result<Vec<Sphere>> {
        sweep::spheres(&self.root, &self.storage, &self.transforms, &self.animation, subject)
    }
}
