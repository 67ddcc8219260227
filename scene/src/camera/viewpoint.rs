//! A camera of which only a part is given, and the defaults for the rest.

use glam::{DMat3, DQuat, DVec2, DVec3};

use super::{Camera, Lens, MARGIN, Sphere};

/// The azimuth and elevation of an automatic camera, in degrees.
const THREE_QUARTERS: (f64, f64) = (35.0, 22.0);

/// What is known of a camera. The rest is chosen so that the subject fills the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewpoint {
    /// Where it stands.
    pub eye: Option<DVec3>,
    /// What it looks at.
    pub target: Option<DVec3>,
    /// Which way is up: +y unless given.
    pub up: Option<DVec3>,
    /// Degrees from the front towards the right. With an `eye`, that gives only the distance.
    pub azimuth: Option<f64>,
    /// Degrees above the horizon.
    pub elevation: Option<f64>,
    /// The projection.
    pub lens: Option<Lens>,
    /// The distance to the near plane.
    pub near: Option<f64>,
    /// The distance to the far plane.
    pub far: Option<f64>,
}

impl Viewpoint {
    /// The place and direction of an OpenCV camera: x right, y down, z forward, and `rotation * world + translation`.
    pub fn from_pose(rotation: DMat3, translation: DVec3) -> Self {
        let to_world = rotation.inverse();
        let eye = -(to_world * translation);
        Self { eye: Some(eye), target: Some(eye + to_world.z_axis), up: Some(-to_world.y_axis), ..Self::default() }
    }

    /// Takes from `fallback` whatever this leaves open.
    #[must_use]
    pub fn or(self, fallback: Self) -> Self {
        Self {
            eye: self.eye.or(fallback.eye),
            target: self.target.or(fallback.target),
            up: self.up.or(fallback.up),
            azimuth: self.azimuth.or(fallback.azimuth.filter(|_| self.eye.is_none())),
            elevation: self.elevation.or(fallback.elevation.filter(|_| self.eye.is_none())),
            lens: self.lens.or(fallback.lens),
            near: self.near.or(fallback.near),
            far: self.far.or(fallback.far),
        }
    }

    /// Fails with the reason if these values describe no camera.
    pub(crate) fn check(&self, subject: Sphere) -> Result<(), String> {
        let is_parallel = matches!(self.lens, Some(Lens::Orthographic(_)));
        let problem = match self.lens {
            Some(Lens::Perspective(fov)) if !(fov > 0.0 && fov < 180.0) => "`fov` must be between 0 and 180 degrees",
            Some(Lens::Orthographic(Some(height))) if height <= 0.0 => "`height` must be above 0",
            Some(Lens::Pinhole { focal, .. }) if focal.min_element() <= 0.0 => "focal lengths must be above 0",
            _ if self.eye == Some(self.target.unwrap_or(subject.center)) => "`eye` and `target` are the same point",
            _ if self.up.is_some_and(|up| up.try_normalize().is_none()) => "`up` has no direction",
            _ if !is_parallel && self.near.or(self.far).is_some_and(|plane| plane <= 0.0) => {
                "`near` and `far` must be above 0"
            }
            _ if self.near.zip(self.far).is_some_and(|(near, far)| near >= far) => "`far` must be beyond `near`",
            _ => return Ok(()),
        };
        Err(format!("the camera's {problem}"))
    }

    /// The camera for an image of `size`, with whatever is left open fitted to the sphere.
    pub(crate) fn resolve(&self, subject: Sphere, size: DVec2) -> Camera {
        let (target, axis) = (self.target.unwrap_or(subject.center), self.up.unwrap_or(DVec3::Y).normalize());
        let reach = MARGIN * (subject.radius + target.distance(subject.center));
        let min_aspect = (size.x / size.y).min(1.0);
        let lens = match self.lens.unwrap_or(Lens::Perspective(if self.eye.is_some() { 40.0 } else { 30.0 })) {
            Lens::Orthographic(None) => Lens::Orthographic(Some(2.0 * reach / min_aspect)),
            lens => lens,
        };
        let fitted = |slope: f64| reach * (1.0 + slope * slope).sqrt() / slope;
        let distance = match (self.eye, lens) {
            (Some(eye), _) => eye.distance(target),
            (None, Lens::Perspective(fov)) => fitted(libm::tan(0.5 * fov.to_radians()) * min_aspect),
            (None, Lens::Pinhole { focal, .. }) => fitted((0.5 * size / focal).min_element()),
            (None, Lens::Orthographic(_)) => 3.0 * reach,
        };
        let upright = DQuat::from_rotation_arc(DVec3::Y, axis);
        let (eye, up) = match self.eye {
            Some(eye) if self.azimuth.or(self.elevation).is_none() => {
                // Seen from straight above, the front is at the bottom of the picture.
                let back = (eye - target).normalize();
                let is_vertical = back.cross(axis).length() < 1e-12;
                (eye, if is_vertical { upright * DVec3::NEG_Z * back.dot(axis) } else { axis })
            }
            _ => {
                let azimuth = self.azimuth.unwrap_or(THREE_QUARTERS.0).to_radians();
                let elevation = self.elevation.unwrap_or(THREE_QUARTERS.1).to_radians();
                let turn = upright * DQuat::from_rotation_y(azimuth) * DQuat::from_rotation_x(-elevation);
                (target + turn * DVec3::Z * distance, turn * DVec3::Y)
            }
        };
        Camera { eye, target, up, axis, lens, near: self.near, far: self.far }
    }
}
