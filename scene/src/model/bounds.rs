//! The bounding box, bounding sphere and outline of a model.

use glam::{DMat4, DVec3, Vec3};

use super::Model;
use crate::framing::{Aabb, Framing, Outline, OutlineBuilder, Primitives, Sphere};

/// From this many primitives, counting each instance's, a model is framed by its box.
const MAX_MEASURED_PRIMITIVES: u64 = 1 << 26;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The least of each coordinate.
    pub min: Vec3,
    /// The greatest of each coordinate.
    pub max: Vec3,
}

impl Bounds {
    /// The middle of the box.
    pub fn center(&self) -> Vec3 {
        self.min * 0.5 + self.max * 0.5
    }

    /// Half the diagonal. It is zero for a single point.
    pub fn radius(&self) -> f32 {
        // The squares of a tiny or huge model leave the range of `f32`.
        (self.max.as_dvec3().distance(self.min.as_dvec3()) * 0.5) as f32
    }
}

impl Model {
    /// In the file's coordinates.
    pub(crate) fn framing(&self) -> Framing {
        self.framing_within(self.bounding_sphere())
    }

    fn framing_within(&self, contents: Sphere) -> Framing {
        if self.count() < MAX_MEASURED_PRIMITIVES { Framing::of(self, contents) } else { Framing::whole(contents) }
    }

    /// The [`framing`](Self::framing) and the outline of its subject. One pass over the vertices gives both, unless the
    /// subject leaves some out.
    pub(crate) fn outlined_framing(&self) -> (Framing, Outline) {
        let count = self.instances.iter().map(|instance| self[instance.mesh].positions.len() as u64).sum();
        let mut outline = OutlineBuilder::new(self.extent(), count);
        let framing @ Framing { subject, contents } = self.framing_within(self.measure(|point| outline.add(point)));
        if subject != contents {
            outline = OutlineBuilder::new(subject.bounds(), count);
            self.measure(|point| {
                if subject.contains(point) {
                    outline.add(point);
                }
            });
        }
        (framing, outline.finish())
    }

    /// The box around all that is drawn, in the file's coordinates.
    pub(crate) fn extent(&self) -> Aabb {
        Aabb { min: self.bounds.min.as_dvec3() + self.offset, max: self.bounds.max.as_dvec3() + self.offset }
    }

    /// From the file's coordinates to those in which its box is centred on the origin and has a longest side of 1.
    pub(crate) fn normalization(&self) -> DMat4 {
        let side = (self.bounds.max.as_dvec3() - self.bounds.min.as_dvec3()).max_element();
        let scale = if side > 0.0 { side.recip() } else { 1.0 };
        DMat4::from_scale(DVec3::splat(scale)) * DMat4::from_translation(-self.extent().center())
    }

    /// The point that a user's shader should see as the origin, in the file's coordinates, to keep `subject` precise.
    pub(crate) fn origin_near(&self, subject: Sphere) -> DVec3 {
        if (Sphere { center: subject.center - self.offset, ..subject }).is_distant() {
            subject.center
        } else {
            self.offset
        }
    }

    /// Around all that is drawn, in the file's coordinates.
    pub(crate) fn bounding_sphere(&self) -> Sphere {
        self.measure(drop)
    }

    /// The bounding sphere. Also hands over each vertex that is drawn, or the corners of the box if they are too many.
    fn measure(&self, mut visit: impl FnMut(DVec3)) -> Sphere {
        let (center, mut square) = (self.bounds.center().as_dvec3(), 0.0f64);
        if self.count() >= MAX_MEASURED_PRIMITIVES {
            self.extent().corners().for_each(visit);
            return Sphere::new(center + self.offset, self.bounds.radius().into());
        }
        for instance in &self.instances {
            let (mesh, matrix) = (&self[instance.mesh], instance.matrix.as_dmat4());
            used(&mesh.positions, &mesh.indices).for_each(|point| {
                let point = matrix.transform_point3(point.as_dvec3());
                square = square.max(point.distance_squared(center));
                visit(point + self.offset);
            });
        }
        Sphere::new(center + self.offset, square.sqrt())
    }
}

impl Primitives for Model {
    fn count(&self) -> u64 {
        let meshes = self.instances.iter().map(|instance| &self[instance.mesh]);
        meshes.map(|mesh| (mesh.indices.len() / mesh.topology.corners()) as u64).sum()
    }

    fn visit(&self, step: u64, visitor: &mut dyn FnMut(&[DVec3])) {
        // How many primitives of the next instance come before the first that is visited.
        let (mut skipped, mut corners) = (0, [DVec3::ZERO; 3]);
        for instance in &self.instances {
            let mesh = &self[instance.mesh];
            let matrix = DMat4::from_translation(self.offset) * instance.matrix.as_dmat4();
            let primitives = mesh.indices.chunks_exact(mesh.topology.corners());
            let count = primitives.len();
            for indices in primitives.skip(skipped).step_by(step as usize) {
                for (corner, &index) in corners.iter_mut().zip(indices) {
                    *corner = matrix.transform_point3(mesh.positions[index as usize].as_dvec3());
                }
                visitor(&corners[..indices.len()]);
                skipped += step as usize;
            }
            skipped -= count;
        }
    }
}

/// The points that `indices` uses, each once.
pub(super) fn used<'a, T: Copy>(points: &'a [T], indices: &[u32]) -> impl Iterator<Item = T> + use<'a, T> {
    let mut is_used = vec![false; points.len()];
    indices.iter().for_each(|&index| is_used[index as usize] = true);
    points.iter().zip(is_used).filter_map(|(&point, is_used)| is_used.then_some(point))
}
