//! Places a camera so that a silhouette is centred in the picture and fills it to an even margin.
//!
//! Points are taken in the camera's axes, from its target. A side of the view is then a plane with a fixed slope, which
//! the outermost point in one direction decides.

use glam::{DVec2, DVec3};

use super::{Camera, Lens, Sphere, Viewpoint};
use crate::framing::Outline;

/// The margin round a silhouette, as a share of the picture's shorter side.
const BORDER: f64 = 0.05;

/// The least distance to the nearest point, in radii of the subject. It decides for a rod that is seen end-on.
const CLEARANCE: f64 = 0.05;

/// The least height of an orthographic view, likewise.
const MIN_HEIGHT: f64 = 1e-3;

/// Centring ends in two or three steps. This only bounds what rounding could add.
const MAX_CENTRING_STEPS: usize = 16;

impl Viewpoint {
    /// Like [`resolve`](Self::resolve), but whatever is left open is fitted to `outline`, which lies within `subject`.
    /// A camera with an `eye` or a `target` keeps its axis.
    pub(crate) fn fit(&self, subject: Sphere, outline: &Outline, size: DVec2) -> Camera {
        let (camera, fits_height) = (self.resolve(subject, size), self.lens == Some(Lens::Orthographic(None)));
        if outline.points().is_empty() || (self.eye.is_some() && !fits_height) {
            return camera;
        }
        let (axes, is_aimed) = (camera.axes(), self.eye.or(self.target).is_some());
        let to_camera = axes.transpose();
        let points: Vec<DVec3> = outline.points().iter().map(|&point| to_camera * (point - camera.target)).collect();
        let border = BORDER * size.min_element();

        if camera.is_orthographic() {
            let sideways = points.iter().map(|point| point.truncate());
            let low = sideways.clone().fold(DVec2::INFINITY, DVec2::min);
            let high = sideways.fold(DVec2::NEG_INFINITY, DVec2::max);
            let middle = if is_aimed { DVec2::ZERO } else { low.midpoint(high) };
            let pixel = ((high - middle).max(middle - low) / (0.5 * size - border)).max_element();
            let fitted = Lens::Orthographic(Some((pixel * size.y).max(MIN_HEIGHT * subject.radius)));
            let (shift, lens) = (axes * middle.extend(0.0), if fits_height { fitted } else { camera.lens });
            return Camera { eye: camera.eye + shift, target: camera.target + shift, lens, ..camera };
        }

        let (focal, center) = camera.intrinsics(size);
        let from_bottom_left = DVec2::new(center.x, size.y - center.y);
        let (low, high) = ((border - from_bottom_left) / focal, (size - border - from_bottom_left) / focal);
        if is_aimed && (low.max_element() >= 0.0 || high.min_element() <= 0.0) {
            // The axis passes outside the picture, where no distance would bring the target into it.
            return camera;
        }
        let wedges = [0, 1].map(|axis| Wedge { points: &points, axis, slopes: [low[axis], high[axis]] });
        let nearest = points.iter().map(|point| point.z).fold(0.0, f64::max);
        let distances = wedges.iter().map(|wedge| wedge.distance(is_aimed));
        let distance = distances.fold(nearest + CLEARANCE * subject.radius, f64::max);
        let shift = if is_aimed { DVec2::ZERO } else { wedges.map(|wedge| wedge.centring_shift(distance)).into() };
        let target = camera.target + axes * shift.extend(0.0);
        Camera { eye: target + distance * axes.z_axis, target, ..camera }
    }
}

/// Two opposite sides of a perspective view, and the points that must lie between them.
struct Wedge<'a> {
    points: &'a [DVec3],
    /// 0 for the left and right sides, and 1 for the bottom and top.
    axis: usize,
    /// How far each side moves along `axis` in a unit of depth.
    slopes: [f64; 2],
}

impl Wedge<'_> {
    /// With both sides turned inwards by `inset`: where each crosses `z = 0` if it just touches the points, and the `z`
    /// of the point that it touches.
    fn contacts(&self, inset: f64) -> [(f64, f64); 2] {
        let mut contacts = [(f64::INFINITY, 0.0), (f64::NEG_INFINITY, 0.0)];
        for point in self.points {
            let [low, high] =
                [self.slopes[0] + inset, self.slopes[1] - inset].map(|it| point[self.axis] + it * point.z);
            if low < contacts[0].0 {
                contacts[0] = (low, point.z);
            }
            if high > contacts[1].0 {
                contacts[1] = (high, point.z);
            }
        }
        contacts
    }

    /// The least `z` from which an eye sees every point. Unless it `is_aimed`, it may move along `axis` to do so.
    fn distance(&self, is_aimed: bool) -> f64 {
        let ([(low, _), (high, _)], slopes) = (self.contacts(0.0), self.slopes);
        if is_aimed { (low / slopes[0]).max(high / slopes[1]) } else { (high - low) / (slopes[1] - slopes[0]) }
    }

    /// Where along `axis` an eye at `distance` has equal margins. Newton's method finds the inset at which the two
    /// touching sides meet there, from above, since their gap is convex and piecewise linear in it.
    fn centring_shift(&self, distance: f64) -> f64 {
        let width = self.slopes[1] - self.slopes[0];
        let (mut inset, mut shift) = (0.5 * width, 0.0);
        for _ in 0..MAX_CENTRING_STEPS {
            let [(low, low_z), (high, high_z)] = self.contacts(inset);
            let gap = high - low - (width - 2.0 * inset) * distance;
            shift = 0.5 * (low + high - (self.slopes[0] + self.slopes[1]) * distance);
            if gap <= 1e-9 * width * distance {
                break;
            }
            inset -= gap / (2.0 * distance - low_z - high_z);
        }
        shift
    }
}
