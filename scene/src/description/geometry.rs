//! The mesh of a draw: a model file, values written in the scene, or only a count of vertices.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use glam::{DMat4, DVec3, DVec4, Vec3};
use qlpipe_api::{Mesh, Scalar, Shader, Topology, Type, Value, did_you_mean};
use qlpipe_lang::mir::Attribute;

use super::node::{Choices, Keys, Node};
use super::value;
use crate::camera::Sphere;
use crate::failure::Result;
use crate::load::Session;
use crate::model::{self, FlatMesh};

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
    /// Around its positions, if it has any.
    pub extent: Option<Sphere>,
    /// How many instances its attributes describe, if any do.
    pub instances: Option<u32>,
    /// Whether an attribute is a matrix, which may turn or scale positions about their origin.
    has_matrices: bool,
    /// What the mesh has as `position`, if those are points in space.
    points: Option<Points>,
}

#[derive(Clone)]
enum Points {
    File(Rc<File>),
    /// In the scene's coordinates.
    Written(Rc<[DVec4]>),
}

/// A model as one mesh, and the point that its positions are counted from.
struct File {
    flat: FlatMesh,
    origin: DVec3,
}

/// A file, the topology that it is drawn with if not its own, and the attributes that are taken from it.
type Use = (PathBuf, Option<Topology>, Vec<String>);

/// The files that have been read, and the meshes made from them.
#[derive(Default)]
pub(super) struct Meshes {
    files: HashMap<PathBuf, Rc<File>>,
    uses: HashMap<Use, Geometry>,
}

impl Meshes {
    /// The geometry that `keys` describe, on top of that in `file`.
    pub fn read(
        &mut self,
        session: &mut Session,
        keys: Keys,
        file: Option<&Path>,
        shader: &Shader,
    ) -> Result<Geometry> {
        keys.at_most_one(&["vertices", "indices"])?;
        let topology = keys.choice("topology", TOPOLOGIES)?;
        let mut geometry = match file {
            Some(file) => self.load(session, file, topology, shader).map_err(|failure| match keys.get("mesh") {
                Some(name) => name.place.locate(failure),
                None => failure,
            })?,
            None => Geometry::of(Mesh::new(topology.unwrap_or_default())),
        };
        for (key, is_per_instance) in [("attributes", false), ("instance_attributes", true)] {
            for (name, values) in keys.entries(key)? {
                geometry = with_attribute(geometry, declared(shader, name, values)?, values, is_per_instance)?;
            }
        }
        if let Some(count) = keys.read("vertices", Node::count)? {
            geometry.mesh = geometry.mesh.vertices(count);
        } else if let Some(indices) = keys.read("indices", Node::list)? {
            let index = |node: &Node| if node.is_text("restart") { Ok(u32::MAX) } else { node.count() };
            let indices = indices.iter().flat_map(Node::one_or_more).map(index).collect::<Result<Vec<_>>>()?;
            geometry.mesh = geometry.mesh.indices(&indices);
        } else if file.is_none() && keys.entries("attributes")?.is_empty() {
            let message = "the shader has a `@vertex` function, so the draw needs a `mesh`, `attributes` or `vertices`";
            return Err(keys.locate(crate::Failure::Invalid(message.to_owned())));
        }
        Ok(geometry)
    }

    fn load(
        &mut self,
        session: &mut Session,
        path: &Path,
        topology: Option<Topology>,
        shader: &Shader,
    ) -> Result<Geometry> {
        let key = (path.to_owned(), topology, shader.mir().attributes.values().map(|it| it.name.clone()).collect());
        if let Some(geometry) = self.uses.get(&key) {
            return Ok(geometry.clone());
        }
        if !self.files.contains_key(path) {
            self.files.insert(path.to_owned(), File::load(session, path)?.into());
        }
        let file = &self.files[path];
        let File { flat, origin } = &**file;
        let vertices = flat.vertices();
        let mesh = match topology {
            None => vertices.to_mesh(flat.topology.into(), shader).indices(&flat.indices),
            Some(Topology::Points) => vertices.to_mesh(Topology::Points, shader),
            Some(Topology::Lines) if flat.topology == model::Topology::Triangles => {
                vertices.to_mesh(Topology::Lines, shader).indices(&edges(&flat.indices))
            }
            Some(topology) => vertices.to_mesh(topology, shader).indices(&flat.indices),
        };
        let points = flat.indices.iter().map(|&index| flat.positions[index as usize].as_dvec3() + *origin);
        let (extent, points) = (Some(Sphere::around(points)), Some(Points::File(file.clone())));
        Ok(self.uses.entry(key).or_insert(Geometry { origin: *origin, extent, points, ..Geometry::of(mesh) }).clone())
    }
}

impl File {
    fn load(session: &mut Session, path: &Path) -> Result<Self> {
        session.note(path);
        let options = model::Options { time: None, root: session.settings.root.clone() };
        let mut origin = DVec3::ZERO;
        let mut flat = FlatMesh::load_around(path, &options, |model| {
            if (Sphere { center: model.offset, radius: model.bounds.radius().into() }).is_distant() {
                origin = model.offset;
            }
            origin
        })?;
        session.warn(std::mem::take(&mut flat.warnings));
        Ok(Self { flat, origin })
    }
}

impl Geometry {
    fn of(mesh: Mesh) -> Self {
        Self { mesh, origin: DVec3::ZERO, extent: None, instances: None, has_matrices: false, points: None }
    }

    /// Whether counting its positions from another point is sure to move it and no more.
    pub fn is_movable(&self) -> bool {
        self.points.is_some() && !self.has_matrices
    }

    /// Has the mesh's positions counted from `origin`.
    pub fn count_from(&mut self, origin: DVec3) {
        let mesh = self.mesh.clone();
        self.mesh = match &self.points {
            Some(Points::File(file)) if origin != self.origin => {
                let moved = |point: &Vec3| (point.as_dvec3() + (file.origin - origin)).as_vec3();
                mesh.attribute("position", &file.flat.positions.iter().map(moved).collect::<Vec<_>>())
            }
            Some(Points::Written(points)) if origin != self.origin => {
                let moved = |point: &DVec4| (*point - (origin * point.w).extend(0.0)).as_vec4();
                mesh.attribute("position", &points.iter().map(moved).collect::<Vec<_>>())
            }
            _ => return,
        };
        self.origin = origin;
    }

    /// Takes note of the positions that a scene writes, which the mesh has as `f32`.
    fn measure(&mut self, items: &[Node], components: usize) -> Result<()> {
        let point = |item: &Node| {
            let mut point = DVec4::W;
            for (axis, number) in item.one_or_more().iter().enumerate() {
                point[axis] = number.float()?;
            }
            Ok(point)
        };
        let points = items.iter().map(point).collect::<Result<Rc<[DVec4]>>>()?;
        let exact = Sphere::around(points.iter().map(|point| point.truncate()));
        let rounded = || Sphere::around(points.iter().map(|point| point.truncate().as_vec3().as_dvec3()));
        self.extent = Some(if exact.is_distant() { exact } else { rounded() });
        (self.origin, self.points) = (DVec3::ZERO, (components >= 3).then_some(Points::Written(points)));
        self.count_from(if exact.is_distant() { exact.center } else { DVec3::ZERO });
        Ok(())
    }

    pub fn extent_under(&self, model: DMat4) -> Option<Sphere> {
        let stretch = [model.x_axis, model.y_axis, model.z_axis].map(|axis| axis.truncate().length());
        let Sphere { center, radius } = self.extent?;
        let moved =
            Sphere { center: model.transform_point3(center), radius: radius * DVec3::from(stretch).max_element() };
        (moved.center.is_finite() && moved.radius.is_normal()).then_some(moved)
    }
}

/// Each edge of the triangles, once.
fn edges(triangles: &[u32]) -> Vec<u32> {
    let sides = triangles.as_chunks().0.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let mut edges: Vec<[u32; 2]> = sides.map(|[from, to]| [from.min(to), from.max(to)]).collect();
    edges.sort_unstable();
    edges.dedup();
    edges.into_flattened()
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
    geometry.has_matrices |= components > 4;
    macro_rules! attach {
        ($component:ty: $($count:literal)*) => {
            match (components, is_per_instance) {
                $(($count, false) => geometry.mesh.attribute::<[$component; $count]>(&attribute.name, bytemuck::cast_slice(&words)),
                ($count, true) => geometry.mesh.instance_attribute::<[$component; $count]>(&attribute.name, bytemuck::cast_slice(&words)),)*
                _ => geometry.mesh,
            }
        };
    }
    geometry.mesh = match attribute.scalar {
        Scalar::I32 => attach!(i32: 1 2 3 4),
        Scalar::U32 => attach!(u32: 1 2 3 4),
        _ => attach!(f32: 1 2 3 4 9 16),
    };
    match (attribute.name.as_str(), attribute.scalar, components) {
        ("position", Scalar::F32, ..=4) if !is_per_instance => geometry.measure(items, components)?,
        ("position", ..) => geometry.points = None,
        _ => {}
    }
    Ok(geometry)
}
