//! Builds the scene of a model: its camera, its colour pass with the shaders in `shaders/model/`, and its maps' pass.

mod builder;
mod digest;
mod draws;
mod environment;
mod factors;
mod geometry;
mod ground;
mod lamps;
mod materials;
mod playback;
mod textures;
mod variant;

use std::path::Path;

use glam::UVec2;
use qlpipe_api::did_you_mean;

use crate::camera::{DepthRange, Lens, Sphere, Viewpoint};
use crate::error::{Error, Result};
use crate::framing::Framing;
use crate::load::{Pose, Session, Settings};
use crate::model::{self, Model, Projection, Purpose, Rig};
use crate::scene::{FileCamera, Meaning, OUTPUT, Playback, Scene, SceneTarget, Space};
use builder::{MAPS, PassBuilder, picture_format};
use playback::ModelAnimation;

const DEFAULT_SIZE: UVec2 = UVec2::splat(512);

pub(crate) fn load(session: &mut Session, path: &Path) -> Result<Scene> {
    let settings = session.settings;
    let options = settings.model_options();
    session.note(path);
    let (mut model, rig) = Rig::load(Purpose::Picture, path, &options)?;
    let duration = rig.as_ref().map(|_| f64::from(model.duration));
    let rig = rig.filter(|_| settings.pose == Pose::Playing);
    model.files.iter().for_each(|file| session.note(file));
    session.warn(std::mem::take(&mut model.warnings));

    let pose = model.framing();
    let framing = Framing { subject: rig.as_ref().map_or(Ok(pose.subject), |rig| rig.swept(pose, 0.0))?, ..pose };
    let camera = settings.camera.as_deref().map(|name| file_camera(&model, name, pose.contents)).transpose();
    let camera = camera.map_err(|cause| Error::new(path, cause))?;
    viewpoint(settings, camera).check(framing.subject).map_err(Error::msg)?;
    let space = match settings.shader {
        Some(_) => Space::for_user(model.origin_near(pose.subject), framing),
        None => space(settings, camera, framing),
    };

    let meaning = if settings.shader.is_some() { Meaning::Premultiplied } else { Meaning::Light };
    let maps = MAPS.into_iter().filter(|_| settings.has_maps);
    let targets = std::iter::once((OUTPUT, picture_format(settings), meaning)).chain(maps);
    let object_names = model.objects.iter().map(|object| object.name.clone()).collect();
    let mut targets = targets.map(|(name, format, meaning)| SceneTarget::new(name, format, meaning)).collect();
    let mut builder = PassBuilder::new(session, &model, space, &mut targets)?;
    let (size, passes) = (settings.size.unwrap_or(DEFAULT_SIZE), builder.passes(session, model, space)?);
    let mut scene =
        Scene::new(session.loader.renderer(), size, (settings.viewpoint, space), (targets, Vec::new()), passes);
    (scene.file_camera, scene.duration) = (camera, duration);
    scene.object_names = object_names;
    if settings.shader.is_some() {
        scene.fit_cameras(pose.subject)?;
    }
    let (loader, settings) = (session.loader.clone(), settings.clone());
    scene.playback = rig.map(|rig| Playback::new(ModelAnimation { rig, builder, loader, settings }, 0.0));
    Ok(scene)
}

fn viewpoint(settings: &Settings, camera: Option<FileCamera>) -> Viewpoint {
    settings.viewpoint.or(camera.map(|camera| camera.viewpoint).unwrap_or_default())
}

/// The space that the built-in shaders work in.
fn space(settings: &Settings, camera: Option<FileCamera>, framing: Framing) -> Space {
    let Viewpoint { eye, lens, .. } = viewpoint(settings, camera);
    // Floats are densest at the origin, and a camera within a large model sees finest what is next to it.
    let origin = eye.unwrap_or(framing.subject.center);
    // Shading squares lengths, which must not leave the range of a float. A power of two loses no bit.
    let unit = libm::scalbn(1.0, libm::ilogb(framing.subject.radius).max(f32::MIN_EXP));
    let is_parallel = matches!(lens, Some(Lens::Orthographic(_)));
    Space { origin, unit, framing, depth_range: if is_parallel { DepthRange::Tight } else { DepthRange::Reversed } }
}

/// The camera that has this name, or whose node has, or that is at this position in the file's list.
fn file_camera(model: &Model, name: &str, contents: Sphere) -> std::result::Result<FileCamera, String> {
    let find = |is_it: &dyn Fn(&model::Camera) -> bool| model.cameras.iter().find(|camera| is_it(camera));
    let camera = find(&|camera| camera.name == name)
        .or_else(|| find(&|camera| camera.node_name == name))
        .or_else(|| find(&|camera| name.parse() == Ok(camera.index)))
        .ok_or_else(|| no_such_camera(&model.cameras, name))?;
    let matrix = camera.matrix.as_dmat4();
    let eye = matrix.w_axis.truncate() + model.offset;
    let (lens, aspect) = match camera.projection {
        Projection::Perspective { vertical_fov, aspect } => {
            (Lens::Perspective(f64::from(vertical_fov).to_degrees()), aspect.map(f64::from))
        }
        Projection::Orthographic { half_width, half_height } => {
            let (half_width, half_height) = (f64::from(half_width), f64::from(half_height));
            (Lens::Orthographic(Some(2.0 * half_height)), Some(half_width / half_height))
        }
    };
    let viewpoint = Viewpoint {
        eye: Some(eye),
        target: Some(eye - matrix.z_axis.truncate() * eye.distance(contents.center).max(contents.radius)),
        up: Some(matrix.y_axis.truncate()),
        lens: Some(lens),
        near: Some(camera.near.into()),
        far: camera.far.map(f64::from),
        ..Viewpoint::default()
    };
    Ok(FileCamera { viewpoint, aspect })
}

fn no_such_camera(cameras: &[model::Camera], name: &str) -> String {
    let mut numbers: Vec<String> = cameras.iter().map(|camera| camera.index.to_string()).collect();
    numbers.dedup();
    let names = cameras.iter().flat_map(|camera| [&*camera.name, &camera.node_name]).filter(|name| !name.is_empty());
    let hint = match name.parse::<usize>() {
        _ if cameras.is_empty() => ", nor any other".to_owned(),
        Ok(_) if numbers.len() <= 16 => format!(", only {}", numbers.join(", ")),
        _ => did_you_mean(name, names),
    };
    format!("its scene has no camera `{name}`{hint}")
}
