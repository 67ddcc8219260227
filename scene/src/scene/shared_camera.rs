//! The camera of the passes that have none of their own: what is given of it, and how the rest is fitted.

use std::sync::{Mutex, PoisonError};

use glam::{DMat4, UVec2};

use super::{Frame, Scene};
use crate::camera::{Camera, Sphere, Viewpoint, Views};
use crate::error::{Error, Result};
use crate::framing::Outline;

/// One of a model's own cameras, in the pose that the scene is in.
#[derive(Clone, Copy)]
pub(crate) struct FileCamera {
    pub viewpoint: Viewpoint,
    /// The width over the height of what it must keep in view, if the file says.
    pub aspect: Option<f64>,
}

/// All that a fitted camera depends on, besides the outline.
#[derive(Clone, Copy, PartialEq)]
struct Fit {
    viewpoint: Viewpoint,
    subject: Sphere,
    size: UVec2,
    /// Whether it must hold the outline all the way round a turntable.
    turns: bool,
}

pub(crate) struct SharedCamera {
    /// What the settings give, over what a scene file does.
    pub viewpoint: Viewpoint,
    /// Supplies what `viewpoint` leaves open.
    pub file: Option<FileCamera>,
    /// What the settings alone give, which overrides the `views`.
    given: Viewpoint,
    given_size: Option<UVec2>,
    views: Option<Views>,
    /// The subject's, over all its poses. Without one, the subject's bounding sphere is framed.
    outline: Option<Outline>,
    last_fit: Mutex<Option<(Fit, Camera)>>,
}

impl SharedCamera {
    /// `written` is a scene file's camera. The rest are from the settings.
    pub fn new(written: Viewpoint, given: Viewpoint, given_size: Option<UVec2>, views: Option<Views>) -> Self {
        Self {
            viewpoint: given.or(written),
            file: None,
            given,
            given_size,
            views,
            outline: None,
            last_fit: Mutex::default(),
        }
    }

    pub fn set_outline(&mut self, outline: Option<Outline>) {
        (self.outline, self.last_fit) = (outline, Mutex::default());
    }

    pub fn copy_outline(&mut self, other: &Self) {
        self.set_outline(other.outline.clone());
    }

    pub fn viewpoint_for(&self, size: UVec2) -> Viewpoint {
        let Some(FileCamera { viewpoint, aspect }) = self.file else { return self.viewpoint };
        let lens = viewpoint.lens.map(|lens| aspect.map_or(lens, |aspect| lens.covering(aspect, size.as_dvec2())));
        self.viewpoint.or(Viewpoint { lens, ..viewpoint })
    }

    /// The camera of the frame with this number.
    pub fn resolve(&self, subject: Sphere, size: UVec2, number: u32) -> Camera {
        match &self.views {
            Some(views) => self.view(views, number, subject, size),
            None => self.fit(Fit { viewpoint: self.viewpoint_for(size), subject, size, turns: false }),
        }
    }

    /// Views are fitted to the bounding sphere, so that all have one distance and one scale.
    fn view(&self, views: &Views, number: u32, subject: Sphere, size: UVec2) -> Camera {
        let (Viewpoint { lens, near, far, .. }, open) = (self.given, Viewpoint::default());
        let own = views.viewpoint(number, size, subject, self.viewpoint_for(size));
        Viewpoint { lens, near, far, ..open }.or(own).resolve(subject, size.as_dvec2())
    }

    /// The camera this many degrees round a turntable.
    fn turned(&self, subject: Sphere, size: UVec2, degrees: f64) -> Camera {
        let viewpoint = self.viewpoint_for(size);
        self.fit(Fit { viewpoint, subject, size, turns: true })
            .turned_about(viewpoint.target.unwrap_or(subject.center), degrees)
    }

    fn fit(&self, fit @ Fit { viewpoint, subject, size, turns }: Fit) -> Camera {
        let loose = viewpoint.resolve(subject, size.as_dvec2());
        let Some(outline) = &self.outline else { return loose };
        let mut last = self.last_fit.lock().unwrap_or_else(PoisonError::into_inner);
        let camera = last.filter(|&(known, _)| known == fit).map(|(_, camera)| camera).unwrap_or_else(|| {
            let revolved = turns.then(|| outline.revolved(loose.target, loose.axis));
            viewpoint.fit(subject, revolved.as_ref().unwrap_or(outline), size.as_dvec2())
        });
        last.insert((fit, camera)).1
    }
}

impl Scene {
    /// The camera that a frame of this size is seen through, unless it brings its own: the first of the
    /// [views](crate::Settings::views), if there are any. One that an animation moves is where the last frame left it.
    pub fn camera(&self, size: UVec2) -> Camera {
        self.camera.resolve(self.space.framing.subject, size, 0)
    }

    /// The same for a frame at `time`.
    pub fn camera_at(&mut self, size: UVec2, time: f64) -> Result<Camera> {
        self.renderer.clone().install(|| self.seek(time))?;
        Ok(self.camera(size))
    }

    /// The camera that [`render`](Self::render) uses for this frame.
    pub fn camera_of(&mut self, frame: &Frame) -> Result<Camera> {
        if self.camera.file.is_some() {
            self.camera_at(frame.size, frame.time)?;
        }
        Ok(self.camera_in_pose(frame))
    }

    /// A camera for [`Frame::camera`], with whatever `viewpoint` leaves open fitted to the subject. The settings' own
    /// camera plays no part.
    pub fn fit_camera(&self, viewpoint: Viewpoint, size: UVec2) -> Result<Camera> {
        let subject = self.space.framing.subject;
        viewpoint.check(subject).map_err(Error::msg)?;
        Ok(self.camera.fit(Fit { viewpoint, subject, size, turns: false }))
    }

    /// One of `views`, for [`Frame::camera`]. It is what that frame would get if they were the settings' own.
    pub fn view(&self, views: &Views, number: u32, size: UVec2) -> Camera {
        self.camera.view(views, number, self.space.framing.subject, size)
    }

    /// The size of the frame with this number, which differs from [`size`](Self::size) only if the views' file says so.
    pub fn size_of(&self, number: u32) -> UVec2 {
        self.camera.given_size.or_else(|| self.camera.views.as_ref()?.size(number)).unwrap_or(self.size)
    }

    /// From a model file's coordinates to those of cameras and depths: the identity, unless the model is
    /// [normalized](crate::Settings::normalizes).
    pub fn model_matrix(&self) -> DMat4 {
        self.model_matrix
    }

    /// The camera of a frame, where the scene is in that frame's pose.
    pub(super) fn camera_in_pose(&self, frame: &Frame) -> Camera {
        let (subject, &Frame { size, number, .. }) = (self.space.framing.subject, frame);
        let own = || self.camera.resolve(subject, size, number);
        match frame.turntable.map(|steps| 360.0 * f64::from(number % steps) / f64::from(steps.get())) {
            None => frame.camera.unwrap_or_else(own),
            Some(degrees) if frame.camera.is_none() && self.camera.views.is_none() => {
                self.camera.turned(subject, size, degrees)
            }
            Some(degrees) => frame.camera.unwrap_or_else(own).orbit(degrees, 0.0),
        }
    }
}
