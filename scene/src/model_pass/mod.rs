//! Draws models with their materials, through the shaders in `shaders/model/` or a user's own.
//!
//! [`ModelDraws`] serves any pass of a scene file. [`load`] builds the scene of a lone model on it: its camera, its
//! colour pass and its maps' pass.

mod builder;
mod camera;
mod digest;
mod draws;
mod environment;
mod factors;
mod geometry;
mod ground;
mod lamps;
mod maps;
mod materials;
mod overrides;
mod playback;
mod resident;
mod setup;
mod textures;
mod variant;

use std::borrow::Cow;
use std::path::Path;

use glam::{DMat4, DVec3, UVec2};
use qlpipe_api::Shader;

use crate::camera::Viewpoint;
use crate::error::{Error, Result};
use crate::framing::Framing;
use crate::load::{Pose, Session, Settings};
use crate::model::{Purpose, Rig};
use crate::scene::{GivenUniforms, OUTPUT, Playback, Scene, SceneTarget, Semantic, ShaderSpace, Silhouette};
use builder::{PassBuilder, picture_format};
pub(crate) use draws::ModelDraws;
pub(crate) use maps::MapTargets;
pub(crate) use overrides::MaterialOverrides;
use playback::ModelAnimation;
pub(crate) use resident::ResidentModel;
pub(crate) use setup::{Backdrop, FixedState, PassSetup, Shading};

const DEFAULT_SIZE: UVec2 = UVec2::splat(512);

/// Reads the values that the settings give to the uniforms of a shader.
pub(crate) type SettingsReader = Box<dyn FnMut(&Session, &Shader) -> Result<GivenUniforms> + Send + Sync>;

/// The model is read from `path`, unless it is `resident`.
pub(crate) fn load(
    session: &mut Session,
    path: &Path,
    uniforms: SettingsReader,
    mut resident: Option<&mut ResidentModel>,
) -> Result<Scene> {
    let settings = session.settings;
    session.note(path);
    // A user's own shader may mean something else by the names of the extensions' uniforms.
    let names = settings.uniforms.iter().map(|given| given.name.as_str()).filter(|_| settings.shader.is_none());
    let (overrides, mut draws) = (MaterialOverrides::new(&settings.look, names), ModelDraws::default());
    let (model, rig, duration, (pose, outline)) = match &mut resident {
        Some(it) => {
            draws = it.take_draws(overrides);
            (Cow::Borrowed(&it.model), None, it.duration, it.outlined_framing.clone())
        }
        None => {
            let (mut model, mut rig) = Rig::load(Purpose::Picture, path, &settings.model_options())?;
            overrides.apply(&mut model, rig.as_mut());
            let (duration, framing) = (rig.as_ref().map(|_| f64::from(model.duration)), model.outlined_framing());
            (Cow::Owned(model), rig.filter(|_| settings.pose == Pose::Playing), duration, framing)
        }
    };
    model.files.iter().for_each(|file| session.note(file));
    session.warn(model.warnings.clone());

    let to_world = if settings.normalizes { model.normalization() } else { DMat4::IDENTITY };
    let (subject, outline) = match rig.as_ref().map(|rig| rig.swept(pose, 0.0)).transpose()? {
        Some((subject, moving)) => (subject, outline.union(&moving)),
        None => (pose.subject, outline),
    };
    let framing = Framing { subject: subject.placed(to_world), contents: pose.contents.placed(to_world) };
    let (size, mut camera) =
        (settings.picture_size().unwrap_or(DEFAULT_SIZE), settings.shared_camera(Viewpoint::default()));
    let own = settings.camera.as_deref().map(|name| camera::file_camera(&model, name, to_world, framing.contents));
    camera.file = own.transpose().map_err(|cause| Error::new(path, cause))?;
    let outline = if settings.normalizes { outline.transformed(to_world) } else { outline };
    camera.set_outline(Some(ground::with_shadow(outline, &settings.look, framing.subject)));
    camera.viewpoint_for(size).check(framing.subject).map_err(Error::msg)?;
    let space = match settings.shader {
        Some(_) if settings.normalizes => ShaderSpace::for_user(DVec3::ZERO, framing),
        Some(_) => ShaderSpace::for_user(model.origin_near(pose.subject), framing),
        None => camera::space(&camera, size, framing),
    };

    let semantic = if settings.shader.is_some() { Semantic::Premultiplied } else { Semantic::Light };

    let object_names = model.objects.iter().map(|object| object.name.clone()).collect();
    let mut targets = vec![SceneTarget::new(OUTPUT, picture_format(settings), semantic)];
    let (mut builder, extent) =
        (PassBuilder::new(session, uniforms, (&model, to_world), space, &mut targets)?, model.extent());
    builder.draws = draws;
    let passes = builder.passes(session, model, space)?;
    if let Some(resident) = resident {
        resident.draws = std::mem::take(&mut builder.draws);
    }
    let mut scene = Scene::new(session.loader.renderer(), size, (camera, space), (targets, Vec::new()), passes);
    (scene.model_matrix, scene.duration, scene.object_names) = (to_world, duration, object_names);
    if settings.shader.is_some() {
        scene.fit_cameras(pose.subject.placed(to_world), Silhouette::Model(extent.transformed(&to_world)))?;
    }
    let (loader, settings) = (session.loader.clone(), settings.clone());
    scene.playback = rig.map(|rig| Playback::new(ModelAnimation { rig, builder, loader, settings }, 0.0));
    Ok(scene)
}

/// Gives the scene of a lone model the camera and the size of `settings`, if that makes it what loading with them would
/// give. It does not for a user's shader, which is fitted to its camera, or if the camera needs another space.
pub(crate) fn aim(scene: &mut Scene, settings: &Settings) -> bool {
    let ShaderSpace { origin, framing, depth_range, .. } = scene.space;
    let (size, mut camera) =
        (settings.picture_size().unwrap_or(DEFAULT_SIZE), settings.shared_camera(Viewpoint::default()));
    camera.file = scene.camera.file;
    if camera.viewpoint_for(size).check(framing.subject).is_err() {
        return false;
    }
    camera.copy_outline(&scene.camera);
    let wanted = camera::space(&camera, size, framing);
    let is_same = (wanted.origin, wanted.depth_range) == (origin, depth_range);
    if is_same {
        (scene.camera, scene.size) = (camera, size);
    }
    is_same
}
