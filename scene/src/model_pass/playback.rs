//! Plays a model's animation, by building its passes again for each pose.

use std::borrow::Cow;

use super::PassBuilder;
use super::camera::{file_camera, space};
use crate::error::{Error, Result};
use crate::framing::Framing;
use crate::load::{Loader, Session, Settings};
use crate::model::Rig;
use crate::scene::{Animation, Scene, ShaderSpace};

pub(super) struct ModelAnimation {
    pub rig: Rig,
    /// It has the textures of the first pose.
    pub builder: PassBuilder,
    pub loader: Loader,
    pub settings: Settings,
}

impl Animation for ModelAnimation {
    fn pose(&mut self, time: f32, scene: &mut Scene) -> Result<()> {
        let (model, settings, to_world) = (self.rig.pose(time)?, &self.settings, self.builder.to_world);
        let (subject, contents) = (scene.space.framing.subject, model.bounding_sphere().placed(to_world));
        let camera = settings.camera.as_deref().map(|name| file_camera(&model, name, to_world, contents)).transpose();
        scene.camera.file =
            camera.map_err(|cause| Error::new(self.rig.path(), format_args!("at {time} s, {cause}")))?;
        // A user's shader sees the same coordinates in every frame.
        if settings.shader.is_none() {
            let framing = Framing { subject, contents };
            scene.space =
                ShaderSpace { depth_range: scene.space.depth_range, ..space(&scene.camera, scene.size(), framing) };
        }
        scene.passes = self.builder.passes(&Session::new(&self.loader, settings), Cow::Owned(model), scene.space)?;
        Ok(())
    }
}
