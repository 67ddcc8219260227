//! Plays a model's animation, by building its passes again for each pose.

use super::{PassBuilder, file_camera, space};
use crate::error::{Error, Result};
use crate::framing::Framing;
use crate::load::{Loader, Session, Settings};
use crate::model::Rig;
use crate::scene::{Animation, Scene};

pub(super) struct ModelAnimation {
    pub rig: Rig,
    /// It has the textures of the first pose.
    pub builder: PassBuilder,
    pub loader: Loader,
    pub settings: Settings,
}

impl Animation for ModelAnimation {
    fn pose(&mut self, time: f32, scene: &mut Scene) -> Result<()> {
        let (model, settings) = (self.rig.pose(time)?, &self.settings);
        let (subject, contents) = (scene.space.framing.subject, model.bounding_sphere());
        let camera = settings.camera.as_deref().map(|name| file_camera(&model, name, contents)).transpose();
        scene.file_camera =
            camera.map_err(|cause| Error::new(self.rig.path(), format_args!("at {time} s, {cause}")))?;
        // A user's shader sees the same coordinates in every frame.
        if settings.shader.is_none() {
            scene.space = space(settings, scene.file_camera, Framing { subject, contents });
        }
        scene.passes = self.builder.passes(&Session::new(&self.loader, settings), model, scene.space)?;
        Ok(())
    }
}
