//! The lamps of a model, in the terms of `KHR_lights_punctual`.

use glam::{DVec3, Vec3};

/// A lamp with no size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// How its light spreads.
    pub kind: LightKind,
    /// Its linear colour times its intensity: in lux if it is directional, and otherwise in candelas.
    pub intensity: Vec3,
    /// In model space.
    pub position: DVec3,
    /// The unit vector along which it shines.
    pub direction: DVec3,
    /// The distance at which its light ends, if it does.
    pub range: Option<f32>,
}

/// How a lamp's light spreads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    /// In parallel, from infinitely far away.
    Directional,
    /// All round.
    Point,
    /// In a cone.
    Spot {
        /// From the axis to where it starts to fade, in radians.
        inner_angle: f32,
        /// From the axis to where it ends.
        outer_angle: f32,
    },
}
