//! The mesh of a draw: a model file, values written in the scene, or only a count of vertices.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use glam::{DVec3, DVec4};
use qlpipe_api::{Conventions, Mesh, Scalar, Shader, Topology, Type, Value, did_you_mean};
use qlpipe_lang::mir::Attribute;

use super::animation::{AnimatedFile, AnimatedFileId, MeshSource, Override};
use super::file_mesh::{file_mesh, image_mesh, recentered};
use super::value;
use crate::error::{Error, Result};
use crate::framing::{Framing, Sphere};
use crate::load::{Session, Settings};
use crate::model::{self, FlatMesh, Purpose, Rig};
use crate::node::{Choices, Keys, Kind, Node};

/// A draw with any of these has geometry.
pub(super) const KEYS: &[&str] = &["mesh", "vertices", "indices", "attributes", "instance_attributes", "topology"];

const TOPOLOGIES: &Choices<Topology> = &[
    ("points", Topology::Points),
    ("lines", Topology::Lines),
    ("line-strip", Topology::LineStrip),
    ("triangles", Topology::Triangles),
    ("triangle-strip", Topology::TriangleStrip),
];

#[derive(Clone)]
pub(super) struct Geometry {
    /// Its positions are counted from `origin`.
    pub mesh: Mesh,
    /// Zero, unless its positions are too distant for `f32`.
    pub origin: DVec3,
    /// The bounding sphere of its positions, without strays, if it has any.
    pub extent: Option<Sphere>,
    /// How many instances its attributes describe, if any do.
    pub instances: Option<u32>,
    /// How many vertices or indices each instance draws.
    pub vertices: usize,
    /// Present if its positions come from a file that has an animation.
    pub source: Option<MeshSource>,
    /// Whether it is the default, which is in clip space already.
    pub covers_image: bool,
    /// Whether an attribute is a matrix, which may turn or scale positions about their origin.
    has_matrices: bool,
    /// What the mesh has as `position`, if those are points in space.
    points: Option<Points>,
}

#[derive(Clone)]
enum Points {
    MeshFile(Rc<MeshFile>),
    /// In the scene's coordinates.
    Written(Rc<[DVec4]>),
}

/// A model as one mesh, and the point that its positions are counted from.
struct MeshFile {
    flat: FlatMesh,
    origin: DVec3,
    subject: Sphere,
    animated: Option<AnimatedFileId>,
}

/// A file, and the animation that was chosen of it.
type FileKey = (PathBuf, Option<String>);

/// A file, the topology that it is drawn with if not its own, the attributes that are taken from it, and the way up
/// of its texture coordinates.
type MeshKey = (FileKey, Option<Topology>, Vec<String>, Conventions);

/// The files that have been read, and the meshes made from them.
#[derive(Default)]
pub(super) struct Meshes {
    files: HashMap<FileKey, Rc<MeshFile>>,
    uses: HashMap<MeshKey, Geometry>,
    pub animated: Vec<AnimatedFile>,
}

/// The file that a draw's `mesh` names.
pub(super) fn path(mesh: &Node) -> Result<PathBuf> {
    if mesh.is_text("-") { Ok("-".into()) } else { mesh.path() }
}

/// How a draw's `mesh` is loaded.
pub(super) fn model_options(settings: &Settings, keys: Keys) -> Result<model::Options> {
    let options = settings.model_options();
    let Some(node) = keys.get("animation") else { return Ok(options) };
    let name = match &node.kind {
        Kind::Text(name) => name.clone(),
        _ => node.count().map_err(|_| node.expected("a name, or a number from 0"))?.to_string(),
    };
    Ok(model::Options { time: options.time.or(Some(0.0)), animation: Some(name), ..options })
}

impl Meshes {
    /// The geometry that `keys` describe, on top of that in `file`.
    pub fn read(
        &mut self,
        session: &mut Session,
        keys: Keys,
        (file, vertices): (Option<&Path>, Option<u32>),
        shader: &Shader,
    ) -> Result<Geometry> {
        if file.is_none() && shader.language().is_some() && KEYS.iter().all(|key| keys.get(key).is_none()) {
            let (mesh, vertices) = image_mesh(shader);
            return Ok(Geometry { vertices, covers_image: true, ..Geometry::of(mesh) });
        }
        keys.at_most_one(&["vertices", "indices"])?;
        let topology = keys.choice("topology", TOPOLOGIES)?;
        let options = model_options(session.settings, keys)?;
        let mut geometry = match file {
            Some(file) => {
                self.load(session, (file, &options), topology, shader).map_err(|failure| match keys.get("mesh") {
                    Some(name) => name.place.locate(failure),
                    None => failure,
                })?
            }
            None => Geometry::of(Mesh::new(topology.unwrap_or_default())),
        };
        for (key, is_per_instance) in [("attributes", false), ("instance_attributes", true)] {
            for (name, values) in keys.entries(key)? {
                geometry = with_attribute(geometry, declared(shader, name, values)?, values, is_per_instance)?;
            }
        }
        if let Some(count) = vertices {
            geometry.vertices = count as usize;
            geometry.apply(Arc::new(move |mesh| mesh.vertices(count)));
        } else if let Some(indices) = keys.read("indices", Node::list)? {
            let index = |node: &Node| if node.is_text("restart") { Ok(u32::MAX) } else { node.count() };
            let indices = indices.iter().flat_map(Node::one_or_more).map(index).collect::<Result<Vec<_>>>()?;
            geometry.vertices = indices.len();
            geometry.apply(Arc::new(move |mesh| mesh.indices(&indices)));
        } else if file.is_none() && keys.entries("attributes")?.is_empty() {
            let message = "the shader has a `@vertex` function, so the draw needs a `mesh`, `attributes` or `vertices`";
            return Err(keys.locate(Error::msg(message)));
        }
        Ok(geometry)
    }

    fn load(
        &mut self,
        session: &mut Session,
        (path, options): (&Path, &model::Options),
        topology: Option<Topology>,
        shader: &Shader,
    ) -> Result<Geometry> {
        let attributes = shader.mir().attributes.values().map(|it| shader.standard_attribute(&it.name).to_owned());
        let name = (path.to_owned(), options.animation.clone());
        let key = (name.clone(), topology, attributes.collect(), shader.conventions());
        if let Some(geometry) = self.uses.get(&key) {
            return Ok(geometry.clone());
        }
        if !self.files.contains_key(&name) {
            let file = self.load_file(session, path, options)?;
            self.files.insert(name.clone(), file.into());
        }
        let file = &self.files[&name];
        let (mesh, vertices) = file_mesh(&file.flat, topology, shader);
        let geometry = Geometry {
            origin: file.origin,
            extent: Some(file.subject),
            vertices,
            source: file.animated.map(|file| MeshSource { file, topology, overrides: Vec::new() }),
            points: Some(Points::MeshFile(file.clone())),
            ..Geometry::of(mesh)
        };
        Ok(self.uses.entry(key).or_insert(geometry).clone())
    }

    fn load_file(&mut self, session: &mut Session, path: &Path, options: &model::Options) -> Result<MeshFile> {
        session.note(path);
        let (mut model, rig) = Rig::load(Purpose::Geometry, path, options)?;
        model.keep_one_topology(path);
        let pose @ Framing { subject, .. } = model.framing();
        let origin = if subject.is_distant() { model.origin_near(subject) } else { DVec3::ZERO };
        let animated = rig.map(|rig| {
            self.animated.push(AnimatedFile { rig, duration: model.duration, origin, pose });
            AnimatedFileId(self.animated.len() - 1)
        });
        let mut flat = FlatMesh::relative_to(model, path, origin)?;
        session.warn(std::mem::take(&mut flat.warnings));
        Ok(MeshFile { flat, origin, subject, animated })
    }
}

impl Geometry {
    fn of(mesh: Mesh) -> Self {
        let origin = DVec3::ZERO;
        Self {
            mesh,
            origin,
            extent: None,
            instances: None,
            vertices: 0,
            source: None,
            covers_image: false,
            has_matrices: false,
            points: None,
        }
    }

    /// Changes the mesh, and that of every later pose.
    fn apply(&mut self, change: Override) {
        self.mesh = change(self.mesh.clone());
        self.source.iter_mut().for_each(|source| source.overrides.push(change.clone()));
    }

    /// Whether adding an offset to its positions is sure to translate it by that offset.
    pub fn is_movable(&self) -> bool {
        self.points.is_some() && !self.has_matrices
    }

    /// Makes the mesh's positions relative to `origin`.
    pub fn set_origin(&mut self, origin: DVec3) {
        let mesh = self.mesh.clone();
        self.mesh = match &self.points {
            Some(Points::MeshFile(file)) if origin != self.origin => recentered(mesh, &file.flat, file.origin - origin),
            Some(Points::Written(points)) if origin != self.origin => {
                let moved = |point: &DVec4| (*point - (origin * point.w).extend(0.0)).as_vec4();
                mesh.attribute("position", &points.iter().map(moved).collect::<Vec<_>>())
            }
            _ => return,
        };
        self.origin = origin;
    }

    /// Keeps the positions of a scene file in `f64`, and finds their bounding sphere.
    fn measure(&mut self, items: &[Node], components: usize) -> Result<()> {
        let point = |item: &Node| {
            let mut point = DVec4::W;
            for (axis, number) in item.one_or_more().iter().enumerate() {
                point[axis] = number.float()?;
            }
            Ok(point)
        };
        let points = items.iter().map(point).collect::<Result<Rc<[DVec4]>>>()?;
        let exact = Sphere::of_points(points.iter().map(|point| point.truncate()));
        let rounded = || Sphere::of_points(points.iter().map(|point| point.truncate().as_vec3().as_dvec3()));
        self.extent = Some(if exact.is_distant() { exact } else { rounded() });
        (self.origin, self.points) = (DVec3::ZERO, (components >= 3).then_some(Points::Written(points)));
        self.set_origin(if exact.is_distant() { exact.center } else { DVec3::ZERO });
        Ok(())
    }
}

fn declared<'a>(shader: &'a Shader, name: &str, values: &Node) -> Result<&'a Attribute> {
    let attributes = || shader.mir().attributes.values();
    attributes().find(|attribute| attribute.name == name).ok_or_else(|| {
        let hint = did_you_mean(name, attributes().map(|attribute| attribute.name.as_str()));
        values.key_error(format_args!("the shader has no attribute `{name}`{hint}"))
    })
}

fn with_attribute(
    mut geometry: Geometry,
    attribute: &Attribute,
    node: &Node,
    is_per_instance: bool,
) -> Result<Geometry> {
    let (items, components) = (node.list()?, usize::from(attribute.components));
    let mut words = Vec::new();
    for item in items {
        let ty = match attribute.components {
            1 => Type::Scalar(attribute.scalar),
            size @ 2..=4 => Type::Vector(attribute.scalar, size),
            elements => Type::Matrix(elements.isqrt()),
        };
        match value::read(item, &ty)? {
            Value::Scalar(literal) => words.push(literal.bits() as u32),
            Value::Vector(.., bits) => words.extend(&bits[..components]),
            Value::Matrix(elements) => words.extend(elements.into_iter().map(f32::to_bits)),
            _ => {}
        }
    }
    if is_per_instance {
        geometry.instances = Some(geometry.instances.unwrap_or(0).max(items.len() as u32));
    }
    if !is_per_instance && geometry.vertices == 0 {
        geometry.vertices = items.len();
    }
    geometry.has_matrices |= components > 4;
    geometry.source.take_if(|_| attribute.name == "position");
    let (name, scalar) = (attribute.name.clone(), attribute.scalar);
    geometry.apply(Arc::new(move |mesh| {
        macro_rules! attach {
            ($component:ty: $($count:literal)*) => {
                match (components, is_per_instance) {
                    $(($count, false) => mesh.attribute::<[$component; $count]>(&name, bytemuck::cast_slice(&words)),
                    ($count, true) => mesh.instance_attribute::<[$component; $count]>(&name, bytemuck::cast_slice(&words)),)*
                    _ => mesh,
                }
            };
        }
        match scalar {
            Scalar::I32 => attach!(i32: 1 2 3 4),
            Scalar::U32 => attach!(u32: 1 2 3 4),
            _ => attach!(f32: 1 2 3 4 9 16),
        }
    }));
    match (attribute.name.as_str(), attribute.scalar, components) {
        ("position", Scalar::F32, ..=4) if !is_per_instance => geometry.measure(items, components)?,
        ("position", ..) => geometry.points = None,
        _ => {}
    }
    Ok(geometry)
}
