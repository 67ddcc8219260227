//! Cameras, and the defaults for whatever the user leaves open.
//!
//! Everything is in `f64` and in the input's own coordinates, so that a distant or tiny model keeps its detail until its
//! matrices are made. Trigonometry comes from `libm`, which gives the same bits everywhere.
//!
//! One scene renders any number of cameras:
//!
//! ```no_run
//! use qlpipe_scene::camera::{Dataset, Shot, Views};
//! use qlpipe_scene::{Frame, Loader, Settings, image};
//!
//! let settings = Settings { normalizes: true, ..Settings::default() };
//! let mut scene = Loader::new(qlpipe_api::Renderer::new()?).load("chair.glb".as_ref(), &settings)?;
//! let (views, size, mut dataset) = (Views::around(100.try_into()?), scene.size(), Dataset::default());
//! for number in 0..views.count() {
//!     let (camera, name) = (scene.view(&views, number, size), format!("{number}.png"));
//!     scene.render(&Frame { camera: Some(camera), ..Frame::new(size) })?;
//!     image::write(name.as_ref(), &scene.picture()?)?;
//!     dataset.shots.push(Shot { camera, size, time: None, files: [("file_path".into(), name)].into() });
//! }
//! std::fs::write("transforms.json", dataset.to_json())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod fit;
mod notation;
mod transforms;
mod viewpoint;
mod views;

use glam::{DMat3, DMat4, DQuat, DVec2, DVec3, DVec4};

pub use crate::framing::Sphere;
pub use notation::{Side, named_axis};
pub use transforms::{Dataset, Shot, TransformsFile};
pub use viewpoint::Viewpoint;
pub use views::Views;

/// How far from a rotation a matrix may be, having been written with few digits.
const ROTATION_TOLERANCE: f64 = 0.01;

/// How much wider than its subject's bounding sphere a camera sees, if it is fitted to that.
pub(crate) const MARGIN: f64 = 1.05;

/// A user's shader gets its automatic near and far planes at these multiples of the distance to the target.
const LOOSE_PLANES: (f64, f64) = (0.01, 1000.0);

/// How a pass chooses the clipping planes that are not given, and maps the distances between them to depths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DepthRange {
    /// Well clear of the geometry, which a user's vertex stage may move from frame to frame.
    Loose,
    /// Just outside the geometry.
    Tight,
    /// Likewise, with depth 1 at the near plane and 0 at the far one. Under perspective, floats then resolve the same
    /// share of every distance, however close the near plane is.
    Reversed,
}

/// A projection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// Rays from one point, over this vertical angle in degrees.
    Perspective(f64),
    /// Parallel rays over this height. Without one, it fits the subject.
    Orthographic(Option<f64>),
    /// OpenCV's intrinsics in pixels, in which the centre of the top left pixel is (0, 0).
    Pinhole {
        /// `fx` and `fy`.
        focal: DVec2,
        /// `cx` and `cy`.
        center: DVec2,
    },
}

impl Lens {
    /// Widens the lens until an image of `size` shows all that one with this width over height would.
    pub(crate) fn covering(self, aspect: f64, size: DVec2) -> Self {
        let growth = aspect * size.y / size.x;
        match self {
            Self::Perspective(fov) if growth > 1.0 => {
                Self::Perspective(2.0 * libm::atan(growth * libm::tan(0.5 * fov.to_radians())).to_degrees())
            }
            Self::Orthographic(Some(height)) if growth > 1.0 => Self::Orthographic(Some(growth * height)),
            lens => lens,
        }
    }
}

/// A camera with a place and a lens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where it stands.
    pub eye: DVec3,
    /// What it looks at.
    pub target: DVec3,
    /// A direction that points up in the picture.
    pub up: DVec3,
    /// The world's vertical, as a unit vector.
    pub axis: DVec3,
    /// The projection. For an orthographic one without a height, the distance to the target is the height.
    pub lens: Lens,
    /// The distance to the near plane, which is otherwise chosen for each frame.
    pub near: Option<f64>,
    /// The distance to the far plane, likewise.
    pub far: Option<f64>,
}

impl Camera {
    /// The directions of right, up and backwards in the picture, as columns.
    pub fn axes(&self) -> DMat3 {
        let back = (self.eye - self.target).normalize();
        let right = self.up.cross(back).normalize();
        DMat3::from_cols(right, back.cross(right), back)
    }

    /// Moves round the target, by degrees to the right about the world's vertical and then upwards.
    #[must_use]
    pub fn orbit(self, azimuth: f64, elevation: f64) -> Self {
        let turn = DQuat::from_axis_angle(self.axis, azimuth.to_radians())
            * DQuat::from_axis_angle(self.axes().x_axis, -elevation.to_radians());
        Self { eye: self.target + turn * (self.eye - self.target), up: turn * self.axes().y_axis, ..self }
    }

    /// Moves round the vertical through `pivot`, by degrees to the right.
    pub(crate) fn turned_about(self, pivot: DVec3, degrees: f64) -> Self {
        let turn = DQuat::from_axis_angle(self.axis, degrees.to_radians());
        let [eye, target] = [self.eye, self.target].map(|point| pivot + turn * (point - pivot));
        Self { eye, target, up: turn * self.axes().y_axis, ..self }
    }

    /// The focal lengths and the principal point in an image of `size`, in pixels from its top left corner. An
    /// orthographic camera's focal lengths are the pixels in a unit of length.
    pub fn intrinsics(&self, size: DVec2) -> (DVec2, DVec2) {
        let height = match self.lens {
            Lens::Pinhole { focal, center } => return (focal, center + 0.5),
            Lens::Perspective(fov) => 2.0 * libm::tan(0.5 * fov.to_radians()),
            Lens::Orthographic(height) => height.unwrap_or(self.eye.distance(self.target)),
        };
        (DVec2::splat(size.y / height), 0.5 * size)
    }

    /// The same camera in a space whose origin is at `origin` and whose lengths are counted in `unit`s.
    pub(crate) fn relative_to(self, origin: DVec3, unit: f64) -> Self {
        let shrink = |length: Option<f64>| length.map(|length| length / unit);
        Self {
            eye: (self.eye - origin) / unit,
            target: (self.target - origin) / unit,
            lens: if let Lens::Orthographic(height) = self.lens {
                Lens::Orthographic(shrink(height))
            } else {
                self.lens
            },
            near: shrink(self.near),
            far: shrink(self.far),
            ..self
        }
    }

    /// From the world to the camera's space, which is right-handed and looks along -z.
    pub fn view(&self) -> DMat4 {
        DMat4::from_mat3(self.axes().transpose()) * DMat4::from_translation(-self.eye)
    }

    /// From the camera's space to clip space. Planes that are not given lie just outside `contents`, if that is known.
    pub fn projection(&self, size: DVec2, contents: Option<Sphere>) -> DMat4 {
        match contents {
            Some(contents) => self.projection_for(size, contents, DepthRange::Tight),
            None => self.projection_for(size, Sphere { center: self.target, radius: 0.0 }, DepthRange::Loose),
        }
    }

    pub(crate) fn projection_for(&self, size: DVec2, contents: Sphere, range: DepthRange) -> DMat4 {
        // The distances that get depth 0 and depth 1.
        let (near, far) = self.planes(contents, range);
        let (zero, one) = if range == DepthRange::Reversed { (far, near) } else { (near, far) };
        let perspective = |scale: DVec2, shift: DVec2| {
            let depth = one / (zero - one);
            let third = DVec4::new(shift.x, shift.y, depth, -1.0);
            DMat4::from_cols(DVec4::X * scale.x, DVec4::Y * scale.y, third, DVec4::Z * depth * zero)
        };
        let aspect_scale = DVec2::new(size.y / size.x, 1.0);
        match self.lens {
            Lens::Perspective(fov) => perspective(aspect_scale / libm::tan(0.5 * fov.to_radians()), DVec2::ZERO),
            Lens::Pinhole { focal, center } => {
                perspective(2.0 * focal / size, (2.0 * (center + 0.5) / size - 1.0) * DVec2::new(-1.0, 1.0))
            }
            Lens::Orthographic(height) => {
                let scale = 2.0 * aspect_scale / height.unwrap_or(self.eye.distance(self.target));
                DMat4::from_scale(scale.extend(1.0 / (zero - one))) * DMat4::from_translation(DVec3::Z * zero)
            }
        }
    }

    /// Whether its rays are parallel.
    pub fn is_orthographic(&self) -> bool {
        matches!(self.lens, Lens::Orthographic(_))
    }

    /// The near plane for a user's shader, if the usual one would cut the `nearest` geometry in view, or lie so far in
    /// front of that or of the `subject` that depth loses its precision.
    pub(crate) fn near_plane_for(&self, nearest: f64, subject: Sphere) -> Option<f64> {
        let usual = LOOSE_PLANES.0 * self.eye.distance(self.target);
        // At 16 million times the near plane's distance, depth rounds to 1 and fails the test.
        let least = 1e-6 * subject.max_distance_from(self.eye);
        let near = usual.max(least).clamp(nearest / 1000.0, nearest / 4.0).max(least.min(usual));
        (near != usual).then(|| self.far.map_or(near, |far| near.min(0.5 * far)))
    }

    fn planes(&self, contents: Sphere, range: DepthRange) -> (f64, f64) {
        let distance = self.eye.distance(self.target);
        let (middle, reach) = ((self.eye - contents.center).dot(self.axes().z_axis), MARGIN * contents.radius);
        let tight = |least_near: f64| ((middle - reach).max(least_near), (middle + reach).max(contents.radius));
        let (near, far) = match (range, self.is_orthographic()) {
            (DepthRange::Loose, true) => (0.0, (100.0 * distance).max(2.0 * contents.max_distance_from(self.eye))),
            (DepthRange::Loose, false) => {
                (LOOSE_PLANES.0 * distance, (LOOSE_PLANES.1 * distance).max(2.0 * contents.max_distance_from(self.eye)))
            }
            (_, true) => tight(0.0),
            (DepthRange::Tight, false) => tight(1e-3 * distance.min(contents.radius)),
            (DepthRange::Reversed, false) => tight(1e-9 * distance.min(contents.radius)),
        };
        match (self.near, self.far) {
            (Some(near), Some(far)) => (near, far),
            (Some(near), None) => (near, far.max(2.0 * near)),
            (None, Some(far)) => (near.min(far - 0.5 * far.abs()), far),
            (None, None) => (near, far),
        }
    }
}
