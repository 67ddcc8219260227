//! Fits a scene's cameras to where its vertex stages put the geometry at time 0.
//!
//! A draw is run with the identity as its view, and a scaling as its projection, so that its clip positions give its
//! world positions.

use std::cell::Cell;
use std::ops::Range;

use glam::{DMat4, DVec2, DVec3, DVec4, Mat4, Vec4};
use qlpipe_api::{Draw, Renderer, Topology};

use super::context::RunContext;
use super::{Frame, PassId, Run, Scene, SceneDraw, ScenePass, SceneTarget};
use crate::camera::{Camera, Lens, MARGIN, Viewpoint};
use crate::error::{Error, Result};
use crate::framing::{Aabb, Framing, Outline, OutlineBuilder, Primitives, Sphere};

/// The diagonal of the projection. The large scale makes negligible any offsets that a shader adds in clip space, and `w` tells the
/// positions that went through the matrix from those that did not.
const PROBE: Vec4 = Vec4::new(65536.0, 65536.0, 65536.0, 2.0);

/// A camera is fitted again to geometry that shaders have made this many times smaller than its meshes.
const SHRINKAGE: f64 = 4.0;

/// Rounding to `f32` may move a vertex by a pixel or by this share of the picture's height, whichever is more.
const ROUNDING_TOLERANCE: f64 = 0.01;

/// Geometry whose box is within this share of its size from a model's box has not been moved.
const UNMOVED_TOLERANCE: f64 = 1e-3;

/// What a scene's own camera is fitted to. Where a shader may move its vertices with time, it is always the sphere.
pub(crate) enum Silhouette {
    /// The subject's bounding sphere.
    Sphere,
    /// The outline that the camera has, if the vertex stage leaves the geometry in this box.
    Model(Aabb),
    /// What the vertex stages give, and this outline of what animations add.
    Transformed(Outline),
}

/// A draw that gives world positions.
struct Probe {
    /// The positions of its pass in the scene, and of the draw in that.
    at: (usize, usize),
    draw: Draw,
    topology: Topology,
    /// The file's coordinates of the point that its shader sees as the origin.
    origin: DVec3,
}

/// The world-space primitives that the vertex stages of some draws produce.
struct Transformed<'a> {
    renderer: &'a Renderer,
    probes: Vec<&'a Probe>,
    /// Zero until the primitives have been counted.
    count: u64,
    /// Once a vertex stage has failed, none is run again, since an endless loop costs its whole budget each time. The
    /// frame reports the error.
    has_failed: &'a Cell<bool>,
}

impl Primitives for Transformed<'_> {
    fn count(&self) -> u64 {
        self.count
    }

    fn visit(&self, step: u64, visitor: &mut dyn FnMut(&[DVec3])) {
        let (mut skipped, mut corners) = (0, [DVec3::ZERO; 3]);
        for Probe { draw, topology, origin, .. } in self.probes.iter().take_while(|_| !self.has_failed.get()) {
            let count = topology.vertices_per_primitive();
            let outcome = self.renderer.positions(draw, |clip: &[Vec4]| {
                let is_in_world = |corner: &Vec4| corner.is_finite() && (corner.w - PROBE.w).abs() < 1e-3;
                for primitive in clip.chunks_exact(count).filter(|primitive| primitive.iter().all(is_in_world)) {
                    if skipped == 0 {
                        for (corner, clip) in corners.iter_mut().zip(primitive) {
                            *corner = clip.truncate().as_dvec3() / f64::from(PROBE.x) + *origin;
                        }
                        visitor(&corners[..count]);
                    }
                    skipped = if skipped + 1 == step { 0 } else { skipped + 1 };
                }
            });
            self.has_failed.set(outcome.is_err());
        }
    }
}

impl Transformed<'_> {
    /// `meshes` is around the geometry before the vertex stage. It stays the subject if it holds what comes out, unless
    /// that is much smaller. Geometry that `may_grow` in later frames is never framed more tightly than its meshes.
    /// Also gives the box around what comes out.
    fn framing(&mut self, meshes: Sphere, may_grow: bool) -> (Framing, Aabb) {
        let (mut bounds, mut square, mut count) = (Aabb::EMPTY, 0.0f64, 0);
        self.visit(1, &mut |corners| {
            count += 1;
            for &corner in corners {
                (bounds, square) = (bounds.including(corner), square.max(corner.distance_squared(meshes.center)));
            }
        });
        self.count = count;
        let suits = |reach: f64, radius: f64| {
            reach <= MARGIN * meshes.radius && (may_grow || radius == 0.0 || SHRINKAGE * radius >= meshes.radius)
        };
        if count == 0 || self.has_failed.get() || suits(square.sqrt(), 0.5 * bounds.size().length()) {
            return (Framing::whole(meshes), bounds);
        }
        let (center, mut square) = (bounds.center(), 0.0f64);
        self.visit(1, &mut |corners| {
            square = corners.iter().map(|it| it.distance_squared(center)).fold(square, f64::max)
        });
        let Framing { subject, contents } = Framing::of(&*self, Sphere::new(center, square.sqrt()));
        let subject = match subject {
            _ if suits(subject.max_distance_from(meshes.center), subject.radius) => meshes,
            _ if may_grow => Sphere { radius: subject.radius.max(meshes.radius), ..subject },
            _ => subject,
        };
        (Framing { subject, contents }, bounds)
    }

    /// The outline of what lies within `subject`. `bounds` is around all of it.
    fn outline(&self, subject: Sphere, bounds: Aabb) -> Outline {
        let within = Aabb { min: bounds.min.max(subject.bounds().min), max: bounds.max.min(subject.bounds().max) };
        let (mut outline, reach) = (OutlineBuilder::new(within, 3 * self.count), MARGIN * subject.radius);
        self.visit(1, &mut |corners| {
            corners
                .iter()
                .filter(|it| Sphere { radius: reach, ..subject }.contains(**it))
                .for_each(|&it| outline.add(it));
        });
        outline.finish()
    }

    /// The least depth of anything in view, leaving out what touches the eye and is therefore seen edge-on.
    fn nearest_in_view(&self, camera: &Camera, size: DVec2) -> Option<f64> {
        let (to_clip, mut nearest) = (camera.projection(size, None) * camera.view(), f64::INFINITY);
        let (mut polygon, mut scratch) = (Vec::new(), Vec::new());
        self.visit(1, &mut |corners| {
            polygon.clear();
            polygon.extend(corners.iter().map(|corner| to_clip * corner.extend(1.0)));
            let depths = |polygon: &[DVec4]| -> Range<f64> {
                polygon.iter().fold(f64::INFINITY..0.0, |all, it| all.start.min(it.w)..all.end.max(it.w))
            };
            let whole = depths(&polygon);
            if whole.start < nearest && whole.end > 0.0 {
                for side in [DVec4::X, DVec4::NEG_X, DVec4::Y, DVec4::NEG_Y] {
                    clip(&polygon, side + DVec4::W, &mut scratch);
                    std::mem::swap(&mut polygon, &mut scratch);
                }
                let depth = depths(&polygon).start;
                if depth > 1e-9 * whole.end {
                    nearest = nearest.min(depth);
                }
            }
        });
        nearest.is_finite().then_some(nearest)
    }
}

/// Puts into `kept` the part of a convex polygon on the positive side of a plane.
fn clip(polygon: &[DVec4], plane: DVec4, kept: &mut Vec<DVec4>) {
    kept.clear();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (start, end) = (plane.dot(from), plane.dot(to));
        kept.extend((start >= 0.0).then_some(from));
        kept.extend(((start >= 0.0) != (end >= 0.0)).then(|| from.lerp(to, start / (start - end))));
    }
}

impl Scene {
    /// Chooses the subject and the near planes, where the cameras leave them open, for shaders of the user's own.
    /// `pose` is around the meshes as they were loaded, which is less than the subject if they are animated.
    pub(crate) fn fit_cameras(&mut self, pose: Sphere, silhouette: Silhouette) -> Result<()> {
        let (renderer, probes) = (self.renderer.clone(), self.probes()?);
        if probes.is_empty() {
            return Ok(());
        }
        let has_failed = &Cell::new(false);
        let transformed = |keep: &dyn Fn(&Probe) -> bool| Transformed {
            renderer: &renderer,
            probes: probes.iter().filter(|probe| keep(probe)).collect(),
            count: 0,
            has_failed,
        };
        let shared = self.camera.viewpoint_for(self.size);
        if self.passes.iter().any(|pass| is_open(pass.viewpoint.unwrap_or(shared))) {
            let draws = probes.iter().map(|&Probe { at: (pass, draw), .. }| &self.passes[pass].draws[draw]);
            let is_still = !draws.clone().any(SceneDraw::has_moving_vertices);
            let (may_grow, mut all) = (draws.clone().any(SceneDraw::may_move), transformed(&|_| true));
            let (Framing { subject, contents }, bounds) = all.framing(pose, may_grow);
            let is_unmoved = |own: Aabb| {
                let tolerance = UNMOVED_TOLERANCE * own.size().max_element();
                own.min.abs_diff_eq(bounds.min, tolerance) && own.max.abs_diff_eq(bounds.max, tolerance)
            };
            match silhouette {
                Silhouette::Model(own) if is_still && is_unmoved(own) => {}
                Silhouette::Transformed(swept) if is_still => {
                    self.camera.set_outline(Some(all.outline(subject, bounds).union(&swept)));
                }
                _ => self.camera.set_outline(None),
            }
            let Sphere { center, radius } = self.space.framing.subject;
            let subject = if subject == pose {
                self.space.framing.subject
            } else {
                Sphere {
                    center: subject.center + (center - pose.center),
                    radius: subject.radius + (radius - pose.radius),
                }
            };
            self.space.framing =
                Framing { subject, contents: contents.union(subject).union(self.space.framing.contents) };
        }

        let Framing { subject, contents } = self.space.framing;
        let own_passes = self.passes.iter().enumerate().filter(|(_, pass)| pass.viewpoint.is_some());
        for owner in [None].into_iter().chain(own_passes.map(|(index, _)| Some(index))).collect::<Vec<_>>() {
            let pass = owner.map(|index| &self.passes[index]);
            let viewpoint = pass.and_then(|pass| pass.viewpoint).unwrap_or(shared);
            viewpoint.check(subject).map_err(Error::msg)?;
            let target = pass.and_then(|pass| pass.target(&self.targets));
            let size = target.map_or(self.size, |target| target.size_for(self.size)).as_dvec2();
            let camera = if owner.is_some() { viewpoint.resolve(subject, size) } else { self.camera(self.size) };
            let seen = transformed(&|&Probe { at: (pass, _), .. }| owner == self.passes[pass].viewpoint.map(|_| pass));
            seen.probes.iter().try_for_each(|probe| self.check_precision(probe, &camera, size, has_failed))?;

            let middle = (camera.eye - contents.center).dot(camera.axes().z_axis);
            let depths = [middle - contents.radius, middle + contents.radius];
            let is_usual =
                depths.into_iter().all(|depth| depth > 0.0 && camera.near_plane_for(depth, subject).is_none());
            if camera.near.is_none() && !camera.is_orthographic() && !is_usual {
                let near =
                    seen.nearest_in_view(&camera, size).and_then(|nearest| camera.near_plane_for(nearest, subject));
                let own = owner.and_then(|index| self.passes[index].viewpoint.as_mut());
                own.unwrap_or(&mut self.camera.viewpoint).near = near;
            }
        }
        Ok(())
    }

    /// One for each draw that is framed, has geometry and takes a camera.
    fn probes(&mut self) -> Result<Vec<Probe>> {
        let (frame, camera, mut probes) = (Frame::new(self.size), self.camera(self.size), Vec::new());
        let view = |pass: &ScenePass| pass.view(camera, self.space, &self.targets, frame.size);
        let views: Vec<_> = self.passes.iter().map(view).collect();
        for pass in (0..views.len()).filter(|&pass| self.passes[pass].is_framed) {
            let context = RunContext { frame: &frame, run: Run::once(PassId(pass)), views: &views, still_frames: 0 };
            for (index, draw) in self.passes[pass].draws.iter().enumerate() {
                let Some(topology) = draw.topology.filter(|_| draw.uniforms.follow_camera()) else { continue };
                let origin = self.space.origin - draw.shift.unwrap_or_default();
                let mut draw: SceneDraw = draw.clone();
                draw.update_uniforms(&context, &mut self.targets, &self.buffers)?;
                let draw = draw.with_camera(Mat4::IDENTITY, Mat4::from_diagonal(PROBE))?;
                probes.push(Probe { at: (pass, index), draw, topology, origin });
            }
        }
        self.targets.iter_mut().for_each(SceneTarget::forget_textures);
        Ok(probes)
    }

    /// Fails if a draw is seen from so far from its origin that `f32` coordinates would visibly move its vertices.
    fn check_precision(&self, probe: &Probe, camera: &Camera, size: DVec2, has_failed: &Cell<bool>) -> Result<()> {
        let remoteness = (camera.eye - probe.origin).abs().max_element();
        let step = libm::scalbn(f32::EPSILON.into(), libm::ilogb(remoteness.max(f32::MIN_POSITIVE.into())));
        let projection: DMat4 = camera.projection(size, None);
        let is_visible_at = |distance: f64| {
            let height = 2.0 * (projection * DVec4::new(0.0, 0.0, -distance, 1.0)).w / projection.y_axis.y;
            step > height * ROUNDING_TOLERANCE.max(size.y.recip())
        };
        if !is_visible_at(camera.eye.distance(camera.target)) {
            return Ok(());
        }
        let mut nearest = f64::INFINITY;
        Transformed { renderer: &self.renderer, probes: vec![probe], count: 0, has_failed }.visit(1, &mut |corners| {
            nearest = corners.iter().map(|corner| corner.distance(camera.eye)).fold(nearest, f64::min);
        });
        // A distant camera with a narrow lens or parallel rays may look at geometry near the origin, which is precise.
        if nearest > 0.5 * remoteness || !is_visible_at(nearest) {
            return Ok(());
        }
        let failure = Error::msg(format!(
            "this draw is seen {remoteness:.0} units from the origin, where F32 coordinates move in steps of {step}, \
             too coarse for the picture; put the large offset in `position` or in the draw's `model`, and give \
             instances and uniforms relative to that"
        ));
        Err(match &self.passes[probe.at.0].draws[probe.at.1].origin {
            Some(origin) => origin.locate(failure),
            None => failure,
        })
    }
}

/// Whether anything of the camera depends on the geometry.
fn is_open(Viewpoint { eye, target, lens, near, far, .. }: Viewpoint) -> bool {
    eye.and(target).and(near).and(far).is_none() || lens == Some(Lens::Orthographic(None))
}
