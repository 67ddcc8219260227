//! How the user has moved the camera. It is relative to the scene's own, so that it outlives resizes and reloads.

use glam::{DVec2, DVec3};
use qlpipe_scene::camera::{Camera, Lens};

/// How far a drag over the window's height turns the camera.
const DEGREES_PER_HEIGHT: f64 = 240.0;

/// What one notch of the wheel multiplies the distance by.
const NOTCH: f64 = 0.88;

/// The most notches in either direction, which is a factor of about 30,000.
const MAX_NOTCHES: f64 = 80.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Orbit {
    azimuth: f64,
    elevation: f64,
    notches: f64,
    shift: DVec3,
}

impl Orbit {
    /// The scene's camera, moved. Until the user has moved it, that is the very same camera.
    pub fn apply(&self, base: Camera) -> Camera {
        if *self == Self::default() {
            return base;
        }
        let (turned, scale) = (base.orbit(self.azimuth, self.elevation), NOTCH.powf(self.notches));
        let (target, arm) = (turned.target + self.shift, turned.eye - turned.target);
        Camera {
            eye: target + scale * arm,
            target,
            lens: match base.lens {
                Lens::Orthographic(height) => Lens::Orthographic(height.map(|height| scale * height)),
                lens => lens,
            },
            near: base.near.map(|near| near * scale.min(1.0)),
            far: base.far.map(|far| far + (scale - 1.0).max(0.0) * arm.length()),
            ..turned
        }
    }

    /// Turns the subject with a drag, given in heights of the window, but never over a pole.
    pub fn turn(&mut self, base: Camera, drag: DVec2) {
        let own = base.axes().z_axis.dot(base.axis).clamp(-1.0, 1.0).asin().to_degrees();
        self.azimuth -= DEGREES_PER_HEIGHT * drag.x;
        self.elevation = (self.elevation + DEGREES_PER_HEIGHT * drag.y).clamp(-90.0 - own, 90.0 - own);
    }

    /// Keeps what is as deep as the target under the pointer. Both lengths are in pixels.
    pub fn pan(&mut self, base: Camera, drag: DVec2, height: f64) {
        let camera = self.apply(base);
        let (axes, projection) = (camera.axes(), camera.projection(DVec2::splat(height), None));
        let w = (projection * camera.view() * camera.target.extend(1.0)).w;
        let pixel = 2.0 * w / (projection.y_axis.y * height);
        self.shift += pixel * (drag.y * axes.y_axis - drag.x * axes.x_axis);
    }

    pub fn zoom(&mut self, notches: f64) {
        self.notches = (self.notches + notches).clamp(-MAX_NOTCHES, MAX_NOTCHES);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn camera(lens: Lens) -> Camera {
        let (eye, target) = (DVec3::new(0.0, 3.0, 4.0), DVec3::ZERO);
        Camera { eye, target, up: DVec3::Y, axis: DVec3::Y, lens, near: None, far: None }
    }

    #[test]
    fn a_pan_keeps_the_target_under_the_pointer() {
        let (size, drag) = (DVec2::new(800.0, 600.0), DVec2::new(70.0, -30.0));
        for base in [Lens::Perspective(40.0), Lens::Orthographic(Some(3.0))].map(camera) {
            let mut orbit = Orbit::default();
            orbit.zoom(3.0);
            orbit.turn(base, DVec2::new(0.2, 0.1));
            orbit.pan(base, drag, size.y);
            let moved = orbit.apply(base);
            let clip = (moved.projection(size, None) * moved.view()).project_point3(base.target);
            assert!((clip.truncate() * size * DVec2::new(0.5, -0.5)).abs_diff_eq(drag, 1e-6), "{clip}");
        }
    }

    #[test]
    fn a_turn_stops_at_the_pole() {
        let (base, mut orbit) = (camera(Lens::Perspective(40.0)), Orbit::default());
        orbit.turn(base, DVec2::new(0.0, 5.0));
        assert!(orbit.apply(base).eye.abs_diff_eq(5.0 * DVec3::Y, 1e-9));
    }
}
