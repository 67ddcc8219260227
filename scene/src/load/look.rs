//! How models are lit and presented.

use std::path::PathBuf;

use glam::{DQuat, DVec3};

/// The default is the built-in studio, and each model's own materials.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Look {
    /// An equirectangular image that lights models in place of the studio.
    pub environment: Option<PathBuf>,
    /// The world's vertical, for the environment and the ground: +y unless given.
    pub up: Option<DVec3>,
    /// Whether the model casts a soft shadow on an invisible ground.
    pub has_ground_shadow: bool,
    /// Whether the edges of triangles are drawn over them.
    pub has_wireframe: bool,
    /// Whether every material is replaced by matt grey.
    pub is_clay: bool,
    /// A shader that is built on the modules of the built-in ones, and takes their place. A
    /// [`Settings::shader`](super::Settings::shader) of that kind is moved here when an input is loaded.
    pub material_shader: Option<PathBuf>,
}

impl Look {
    /// Turns +y into the world's vertical.
    pub(crate) fn upright(&self) -> DQuat {
        DQuat::from_rotation_arc(DVec3::Y, self.up.and_then(DVec3::try_normalize).unwrap_or(DVec3::Y))
    }
}
