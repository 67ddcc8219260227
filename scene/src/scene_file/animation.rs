//! Plays the animations of the glTF files that a scene's draws take as meshes or models.

use std::sync::Arc;

use glam::DVec3;
use qlpipe_api::{Mesh, Shader, Topology};

use super::file_mesh::{file_mesh, recentered};
use super::placement::AnimatedModel;
use crate::error::Result;
use crate::framing::Framing;
use crate::model::{FlatMesh, Rig};
use crate::scene::{Animation, EntryId, PassId, Scene};

/// Something that the scene file sets on top of a file's mesh: an attribute, indices or a count of vertices.
pub(super) type Override = Arc<dyn Fn(Mesh) -> Mesh + Send + Sync>;

/// A position in [`MeshAnimation::files`].
#[derive(Clone, Copy, PartialEq)]
pub(super) struct AnimatedFileId(pub usize);

pub(super) struct AnimatedFile {
    pub rig: Rig,
    pub duration: f32,
    /// The point that its positions are counted from.
    pub origin: DVec3,
    /// Of the pose that was loaded.
    pub pose: Framing,
}

/// How a draw's mesh is made from a pose.
#[derive(Clone)]
pub(super) struct MeshSource {
    pub file: AnimatedFileId,
    pub topology: Option<Topology>,
    pub overrides: Vec<Override>,
}

pub(super) struct AnimatedDraw {
    pub pass: PassId,
    pub entry: EntryId,
    pub source: MeshSource,
    pub shader: Shader,
    /// The point that its positions are counted from.
    pub origin: DVec3,
}

pub(super) struct MeshAnimation {
    pub files: Vec<AnimatedFile>,
    pub draws: Vec<AnimatedDraw>,
    pub models: Vec<AnimatedModel>,
}

impl Animation for MeshAnimation {
    fn pose(&mut self, time: f32, scene: &mut Scene) -> Result<()> {
        for (id, AnimatedFile { rig, origin, .. }) in self.files.iter_mut().enumerate() {
            let flat = FlatMesh::relative_to(rig.pose(time)?, rig.path(), *origin)?;
            for animated in self.draws.iter().filter(|draw| draw.source.file == AnimatedFileId(id)) {
                let mut mesh = file_mesh(&flat, animated.source.topology, &animated.shader).0;
                if animated.origin != *origin {
                    mesh = recentered(mesh, &flat, *origin - animated.origin);
                }
                let mesh = animated.source.overrides.iter().fold(mesh, |mesh, apply| apply(mesh));
                let pass = &mut scene.passes[animated.pass.0];
                let index = pass.entry(animated.entry).start;
                pass.draws[index] = pass.draws[index].clone().with_mesh(&mesh);
            }
        }
        self.models.iter_mut().try_for_each(|model| model.pose(time, &mut scene.passes))
    }
}
