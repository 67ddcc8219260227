//! Describes a model, as text and as JSON.

use std::fmt;

use glam::DVec3;
use serde_json::{Map, Value, json};

use super::{Camera, Model, Projection, Support, Topology};

/// A model's bounds, counts, objects, animations, cameras, variants and extensions. It prints as `qlpipe info` does.
pub struct Summary<'a> {
    model: &'a Model,
    /// The corners of the bounds, in the file's coordinates.
    min: DVec3,
    max: DVec3,
}

/// The ids of objects with their names, as an id map has them.
pub fn objects_by_id<'n>(names: impl Iterator<Item = &'n String>) -> Value {
    names.zip(1_u32..).map(|(name, id)| json!({"id": id, "name": name})).collect()
}

/// The shortest decimal that stands for an `f32`, without the digits that widening it would add.
fn widen(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}

impl<'a> Summary<'a> {
    /// That of a model.
    pub fn of(model: &'a Model) -> Self {
        let [min, max] = [model.bounds.min, model.bounds.max].map(|it| DVec3::from(it.to_array().map(widen)));
        Self { model, min: min + model.offset, max: max + model.offset }
    }

    /// Vertices and primitives are counted as they are drawn, once for each instance.
    fn counts(&self) -> [(&'static str, usize); 9] {
        let model = self.model;
        let drawn = model.instances.iter().map(|instance| &model[instance.mesh]);
        let primitives = |topology: Topology| {
            let meshes = drawn.clone().filter(|mesh| mesh.topology == topology);
            meshes.map(|mesh| mesh.indices.len() / topology.corners()).sum()
        };
        [
            ("triangles", primitives(Topology::Triangles)),
            ("lines", primitives(Topology::Lines)),
            ("points", primitives(Topology::Points)),
            ("vertices", drawn.clone().map(|mesh| mesh.positions.len()).sum()),
            ("objects", model.objects.len()),
            ("instances", model.instances.len()),
            ("meshes", model.meshes.len()),
            ("materials", model.materials.len()),
            ("images", model.images.len()),
        ]
    }

    /// One JSON object.
    pub fn to_json(&self) -> Value {
        let Model { objects, cameras, catalog, warnings, .. } = self.model;
        let animations = (catalog.animations.iter().zip(0..))
            .map(|(clip, index)| json!({"index": index, "name": clip.name, "duration": widen(clip.duration)}));
        let extensions = (catalog.extensions.iter())
            .map(|it| json!({"name": it.name, "required": it.is_required, "support": support(it.support)}));
        let cameras = cameras.iter().map(|camera| {
            json!({"index": camera.index, "name": camera.name, "node": camera.node_name, "projection": projection(camera)})
        });
        json!({
            "bounds": {"min": self.min.to_array(), "max": self.max.to_array()},
            "counts": self.counts().into_iter().map(|(name, count)| (name.into(), count.into())).collect::<Map<_, _>>(),
            "objects": objects_by_id(objects.iter().map(|object| &object.name)),
            "animations": animations.collect::<Value>(),
            "cameras": cameras.collect::<Value>(),
            "variants": catalog.variants,
            "extensions": extensions.collect::<Value>(),
            "warnings": warnings.iter().map(ToString::to_string).collect::<Value>(),
        })
    }
}

fn support(support: Support) -> &'static str {
    match support {
        Support::Read => "read",
        Support::Ignored => "ignored",
        Support::Unsupported => "unsupported",
    }
}

fn projection(camera: &Camera) -> &'static str {
    match camera.projection {
        Projection::Perspective { .. } => "perspective",
        Projection::Orthographic { .. } => "orthographic",
    }
}

/// A name from the file, whose control characters must not reach a terminal.
fn shown(name: &str) -> String {
    if name.is_empty() { "(no name)".to_owned() } else { name.replace(char::is_control, "\u{fffd}") }
}

/// A heading and a line for each row. An empty list is left out.
fn list(out: &mut fmt::Formatter<'_>, heading: &str, rows: impl Iterator<Item = String>) -> fmt::Result {
    let mut rows = rows.peekable();
    if rows.peek().is_some() {
        writeln!(out, "{heading}:")?;
    }
    rows.try_for_each(|row| writeln!(out, "  {row}"))
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Model { objects, cameras, catalog, bounds, .. } = self.model;
        writeln!(out, "bounds: {} to {}\nsize: {}", self.min, self.max, bounds.max - bounds.min)?;
        let counts = self.counts().into_iter().filter(|&(_, count)| count > 0);
        list(out, "counts", counts.map(|(name, count)| format!("{name}: {count}")))?;
        list(out, "objects by id", objects.iter().zip(1..).map(|(it, id)| format!("{id}: {}", shown(&it.name))))?;
        let clips = catalog.animations.iter().enumerate();
        list(out, "animations", clips.map(|(index, it)| format!("{index}: {}, {} s", shown(&it.name), it.duration)))?;
        let camera = |it: &Camera| format!("{}: {}, {}", it.index, shown(&it.name), projection(it));
        list(out, "cameras", cameras.iter().map(camera))?;
        list(out, "variants", catalog.variants.iter().map(|name| shown(name)))?;
        let extensions = catalog.extensions.iter().map(|it| {
            format!("{}: {}{}", shown(&it.name), support(it.support), if it.is_required { ", required" } else { "" })
        });
        list(out, "extensions", extensions)
    }
}
