//! Turns an input into a [`Scene`], by handing it to the reader for its kind.

use std::path::{Path, PathBuf};

use qlpipe_api::Shader;
use qlpipe_lang::mir::Stages;

use crate::error::{Error, Result};
use crate::load::{Input, Loader, Session, Settings};
use crate::model_pass::ResidentModel;
use crate::scene::Scene;
use crate::warning::Warning;
use crate::{model_pass, scene_file};

impl Loader {
    /// Reads and compiles a shader, a scene file, a model or a built-in shader's name.
    pub fn load(&self, input: &Path, settings: &Settings) -> Result<Scene> {
        self.load_noting_files(input, settings).0
    }

    /// [`load`](Self::load), and the files that were read or looked for. After a failure, those are where the fix will be.
    pub fn load_noting_files(&self, input: &Path, settings: &Settings) -> (Result<Scene>, Vec<PathBuf>) {
        self.load_with(input, settings, None)
    }

    /// The same, where the input may be a model that is `resident` already.
    pub(crate) fn load_with(
        &self,
        input: &Path,
        settings: &Settings,
        resident: Option<&mut ResidentModel>,
    ) -> (Result<Scene>, Vec<PathBuf>) {
        let settings = &settings.with_shader_classified();
        let mut session = Session::new(self, settings);
        let scene = self.renderer().install(|| {
            let kind = if resident.is_some() {
                Input::Model(input.to_owned())
            } else {
                Input::with_settings(input, settings)?
            };
            settings.check(&kind).map_err(|cause| Error::new(input, cause))?;
            if let Some(file) = settings.views.as_ref().and_then(|views| views.file()) {
                session.note(file.path());
                session.warn(file.warning().into_iter().collect());
            }
            let scene = match kind {
                Input::Shader(path) => scene_file::of_shader(&mut session, &path),
                Input::SceneFile(path) => scene_file::read(&mut session, &path),
                Input::Model(path) => {
                    let mut resources = scene_file::Resources::default();
                    let read = move |session: &Session, shader: &Shader| {
                        resources.uniforms(session, (shader, Stages::DRAW), &[])
                    };
                    model_pass::load(&mut session, &path, Box::new(read), resident)
                }
            }?;
            session.finish(scene)
        });
        (scene, session.files())
    }

    /// Reads a scene file and all that it names, but generates no code. It finds every mistake that
    /// [`load`](Self::load) does, except where a draw's state does not suit its shader or it sets a uniform of a
    /// model's built-in shaders, and returns the warnings.
    pub fn check_scene_file(&self, path: &Path) -> Result<Vec<Warning>> {
        let settings = Settings::default();
        let mut session = Session::new(self, &settings);
        scene_file::check(&mut session, path).map(|()| session.take_warnings())
    }
}
