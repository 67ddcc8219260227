//! Loads OBJ, PLY, STL, glTF and GLB files into one [`Model`] that knows nothing of the renderer.
//!
//! Each format has its own reader. Shared post-processing then drops what cannot be drawn, undoes mirroring, and moves
//! a distant model to the origin.
//!
//! ```no_run
//! use qlpipe_scene::model::{Model, Options};
//!
//! let model = Model::load("helmet.glb".as_ref(), &Options::default())?;
//! for instance in &model.instances {
//!     let mesh = &model[instance.mesh];
//!     println!("{}: {}", model[instance.object].name, model[mesh.material].name);
//! }
//! # Ok::<(), qlpipe_scene::Error>(())
//! ```

mod arrays;
mod bounds;
mod catalog;
mod file;
mod flatten;
mod format;
mod gltf;
mod layers;
mod light;
mod material;
mod memory;
mod mesh;
mod named;
mod normals;
mod obj;
mod origin;
mod ply;
mod polygon;
mod raw;
mod references;
mod rig;
mod scanner;
mod source;
mod stl;
mod summary;
mod twins;
mod vertices;
mod weld;
mod winding;

use std::path::{Path, PathBuf};

use glam::{DVec3, Mat4};

use crate::error::{Error, Result};
use crate::image::Image;
pub use arrays::Arrays;
pub use bounds::Bounds;
pub use catalog::{Catalog, Clip, Extension, Support};
use file::ModelFile;
pub use flatten::FlatMesh;
use format::Format;
pub use layers::{Anisotropy, Clearcoat, Iridescence, Layers, Sheen, Specular, SpecularGlossiness, Textured, Volume};
pub use light::{Light, LightKind};
pub(crate) use material::TextureSlot;
pub use material::{AlphaMode, Filter, Material, Sampler, Texture, Wrap};
pub use memory::{InMemory, Memory};
pub use mesh::{ColorEncoding, Mesh, Topology};
pub(crate) use normals::cofactors;
use raw::RawModel;
pub(crate) use rig::Rig;
pub(crate) use source::Purpose;
use source::Source;
pub use summary::{Summary, objects_by_id};
pub(crate) use vertices::Vertices;

/// A model at one moment: every animation, skin and morph target is already applied.
#[derive(Clone, Debug)]
pub struct Model {
    /// What to draw, in the file's order. There is at least one.
    pub instances: Vec<Instance>,
    /// The geometry that the instances share.
    pub meshes: Vec<Mesh>,
    /// The materials that the meshes use.
    pub materials: Vec<Material>,
    /// The images that the materials use, as RGBA.
    pub images: Vec<Image<'static>>,
    /// The things that the file names: glTF nodes, OBJ objects or groups, STL solids.
    pub objects: Vec<Object>,
    /// The cameras of the scene, in the order of the file's list.
    pub cameras: Vec<Camera>,
    /// The lamps of the scene, in the order of its nodes.
    pub lights: Vec<Light>,
    /// A box around everything that is drawn, in model space.
    pub bounds: Bounds,
    /// The file's coordinates are model space plus this. It is zero unless the model lies so far from the origin,
    /// for its size, that `f32` would lose its detail.
    pub offset: DVec3,
    /// The length of the animation that [`Options::time`] plays, in seconds; zero without one.
    pub duration: f32,
    /// The animations, variants and extensions that the file has.
    pub catalog: Catalog,
    /// The other files that it was read from.
    pub files: Vec<PathBuf>,
    /// What was missing or skipped.
    pub warnings: Vec<Error>,
}

/// How to load a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// Seconds into the animation, which holds its last pose afterwards. `None` is the rest pose.
    pub time: Option<f32>,
    /// The name of the only animation to play, or its number from 0. Otherwise each of a file's animations plays, unless
    /// an earlier one moves the same thing.
    pub animation: Option<String>,
    /// A folder whose files the model may refer to, besides those under its own folder.
    pub root: Option<PathBuf>,
    /// The name of one of a glTF file's material variants. It is an error if the model has no such variant.
    pub variant: Option<String>,
    /// A lower limit than the usual ones on the bytes of its decoded images, and on those of a glTF file's buffers, its
    /// decoded geometry and its draws.
    pub max_decoded_bytes: Option<u64>,
    /// Where the model is looked for before the disk.
    pub memory: Memory,
}

/// One mesh in one place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    /// What is drawn.
    pub mesh: MeshId,
    /// From the mesh's space to model space. It never mirrors, so counter-clockwise triangles stay in front.
    pub matrix: Mat4,
    /// What this is a part of.
    pub object: ObjectId,
}

/// One or more instances that the file treats as one thing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    /// Empty if the file gives none.
    pub name: String,
}

/// A camera that looks along its -z axis, with +y up.
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    /// Its position in the file's list of cameras. Several nodes may hold the same one.
    pub index: usize,
    /// Its own name, else its node's. Empty if the file gives neither.
    pub name: String,
    /// The name of the node that holds it, or empty.
    pub node_name: String,
    /// From the camera's space to model space: a rotation and a translation.
    pub matrix: Mat4,
    /// The shape of the view.
    pub projection: Projection,
    /// The distance to the near plane.
    pub near: f32,
    /// The distance to the far plane, if there is one.
    pub far: Option<f32>,
}

/// The shape of a camera's view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// Rays from one point.
    Perspective {
        /// The full vertical angle, in radians.
        vertical_fov: f32,
        /// Width over height, if the file fixes it.
        aspect: Option<f32>,
    },
    /// Parallel rays.
    Orthographic {
        /// In scene units.
        half_width: f32,
        /// In scene units.
        half_height: f32,
    },
}

macro_rules! handle {
    ($name:ident, $list:ident, $item:ty) => {
        #[doc = concat!("An index into [`Model::", stringify!($list), "`].")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            /// The position in the list, from 0.
            pub fn index(self) -> usize {
                self.0 as usize
            }

            fn push(list: &mut Vec<$item>, item: $item) -> Self {
                list.push(item);
                Self(list.len() as u32 - 1)
            }
        }

        impl std::ops::Index<$name> for Model {
            type Output = $item;

            fn index(&self, id: $name) -> &$item {
                &self.$list[id.index()]
            }
        }
    };
}

handle!(MeshId, meshes, Mesh);
handle!(MaterialId, materials, Material);
handle!(ImageId, images, Image<'static>);
handle!(ObjectId, objects, Object);

fn read(source: &mut Source<'_>) -> Result<RawModel> {
    match source.file.format {
        Format::Gltf => gltf::read(source),
        _ if source.options.animation.is_some() => Err(Error::msg("only a glTF file has animations to choose from")),
        Format::Obj => obj::read(source),
        Format::Ply => ply::read(source),
        Format::Stl => stl::read(source),
    }
}

impl Model {
    /// Whether `path` has the extension of a model format, in any letter case.
    pub fn supports(path: &Path) -> bool {
        Format::from_extension(path).is_some()
    }

    /// Whether `path` is `-`, `/dev/stdin` or `/dev/fd/N`. Such a model has no folder of its own, so the files that it
    /// names are looked for in [`Options::root`].
    pub fn is_stream(path: &Path) -> bool {
        file::is_stream(path)
    }

    /// Whether `path` is to be read as a model: it is a stream, or has a model's extension or contents.
    pub(crate) fn recognizes(path: &Path) -> bool {
        Self::supports(path) || Self::is_stream(path) || ModelFile::open(path).is_ok()
    }

    /// Reads a model and what it refers to. The contents decide the format, and `-` is standard input.
    pub fn load(path: &Path, options: &Options) -> Result<Self> {
        Self::load_for(Purpose::Picture, path, options)
    }

    fn load_for(purpose: Purpose, path: &Path, options: &Options) -> Result<Self> {
        Self::from_memory(path, options).unwrap_or_else(|| Self::from_source(Source::new(path, options, purpose)?))
    }

    /// A copy of the model that stands in for `path`, if one does.
    fn from_memory(path: &Path, options: &Options) -> Option<Result<Self>> {
        let InMemory::Model(model) = options.memory.0.get(path)? else { return None };
        Some(match options.animation.as_ref().or(options.variant.as_ref()) {
            Some(_) => Err(Error::new(path, "only a glTF file has animations and variants to choose from")),
            None => Ok(Self::clone(model)),
        })
    }

    fn from_source(mut source: Source<'_>) -> Result<Self> {
        let path = source.path;
        read(&mut source).and_then(|raw| Self::from_raw(raw, source)).map_err(|error| error.in_file(path))
    }

    fn from_raw(raw: RawModel, mut source: Source<'_>) -> Result<Self> {
        let model = raw.finish(source.purpose, &mut |error| source.warn(error))?;
        source.complete(model)
    }
}
