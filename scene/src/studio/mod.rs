//! Stages a model: frames it, shades it with the shaders in `shaders/model/`, and measures it for dataset maps.

mod digest;
mod director;
mod geometry;
mod playback;
mod surfaces;
mod variant;

use std::path::Path;

use glam::UVec2;
use qlpipe_api::did_you_mean;

use crate::camera::{Lens, Sphere, Viewpoint};
use crate::failure::Result;
use crate::load::Session;
use crate::model::{self, Model, Projection, Rig};
use crate::scene::{Meaning, SceneTarget, Space};
use crate::{Error, Failure, OUTPUT, Pose, Scene};
use director::{Director, MAPS, picture_format};
pub(crate) use playback::Playback;

const DEFAULT_SIZE: UVec2 = UVec2::splat(512);

pub(crate) fn stage(session: &mut Session, path: &Path) -> Result<Scene> {
    let settings = session.settings;
    let time = match settings.pose {
        Pose::Rest => None,
        Pose::At(time) => Some(time),
        Pose::Playing => Some(0.0),
    };
    let options = model::Options { time: time.map(|time| time as f32), root: settings.root.clone() };
    session.note(path);
    let (mut model, mut rig) = match settings.pose {
        Pose::Playing => Rig::load(path, &options)?,
        _ => (Model::load(path, &options)?, None),
    };
    model.files.iter().for_each(|file| session.note(file));
    session.warn(std::mem::take(&mut model.warnings));
    let (contents, duration) = (geometry::extent(&model), model.duration);
    let subject = match &mut rig {
        Some(rig) => playback::extent(rig, duration)?.union(contents),
        None => contents,
    };
    let space = match settings.shader {
        Some(_) => Space { origin: model.offset, ..Space::around(subject) },
        // Shading squares lengths, which must not leave the range of a float. A power of two loses no bit.
        None => {
            let unit = libm::scalbn(1.0, libm::ilogb(subject.radius).max(f32::MIN_EXP));
            Space { origin: subject.center, unit, subject, contents: Some(contents) }
        }
    };
    let own = settings.camera.as_deref().map(|name| own_camera(&model, name, subject)).transpose();
    let viewpoint = settings.viewpoint.or(own.map_err(|cause| Error::new(path, cause))?.unwrap_or_default());
    viewpoint.check(subject).map_err(Failure::Invalid)?;

    let meaning = if settings.shader.is_some() { Meaning::Premultiplied } else { Meaning::Light };
    let maps = MAPS.into_iter().filter(|_| settings.has_maps);
    let targets = std::iter::once((OUTPUT, picture_format(settings), meaning)).chain(maps);
    let targets = targets.map(|(name, format, meaning)| SceneTarget::new(name, format, meaning)).collect();
    let mut director = Director::new(session)?;
    let (size, passes) = (settings.size.unwrap_or(DEFAULT_SIZE), director.passes(session, model, space)?);
    let mut scene = Scene::new(session.loader, size, (viewpoint, space), targets, passes);
    scene.playback = rig.map(|rig| Playback::new(rig, director, settings.clone(), duration.into()));
    Ok(scene)
}

/// The camera that the file has under a name, or at a position from 0.
fn own_camera(model: &Model, name: &str, subject: Sphere) -> std::result::Result<Viewpoint, String> {
    let named = model.cameras.iter().find(|camera| camera.name == name);
    let camera = named.or_else(|| model.cameras.get(name.parse::<usize>().ok()?)).ok_or_else(|| {
        let names = model.cameras.iter().map(|camera| camera.name.as_str()).filter(|name| !name.is_empty());
        format!(
            "none of its {} cameras, which count from 0, is `{name}`{}",
            model.cameras.len(),
            did_you_mean(name, names)
        )
    })?;
    let matrix = camera.matrix.as_dmat4();
    let eye = matrix.w_axis.truncate() + model.offset;
    Ok(Viewpoint {
        eye: Some(eye),
        target: Some(eye - matrix.z_axis.truncate() * eye.distance(subject.center).max(subject.radius)),
        up: Some(matrix.y_axis.truncate()),
        lens: Some(match camera.projection {
            Projection::Perspective { vertical_fov, .. } => Lens::Perspective(f64::from(vertical_fov).to_degrees()),
            Projection::Orthographic { half_height, .. } => Lens::Orthographic(Some(2.0 * f64::from(half_height))),
        }),
        near: Some(camera.near.into()),
        far: camera.far.map(f64::from),
        ..Viewpoint::default()
    })
}
