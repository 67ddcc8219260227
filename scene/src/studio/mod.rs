//! Stages a model: frames it, shades it with the shaders in `shaders/model/`, and measures it for dataset maps.

mod geometry;
mod surfaces;
mod variant;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DMat4, DVec3, Mat4, UVec2, UVec4, Vec4};
use qlpipe_raster::{Format, Mesh, Samples, Shader, did_you_mean};

use crate::camera::{Lens, Sphere, Viewpoint};
use crate::failure::Result;
use crate::load::{Session, State};
use crate::model::{self, AlphaMode, FlatMesh, Instance, Model, Projection, srgb_to_linear};
use crate::scene::{Meaning, Primitives, SceneDraw, ScenePass, SceneTarget, Space, TargetId, Translucent};
use crate::{Error, Failure, Loader, OUTPUT, Pose, Scene, Settings};
use surfaces::{Shading, Surfaces};

const DEFAULT_SIZE: UVec2 = UVec2::splat(512);

/// The targets that follow the picture, in the order of the outputs of `model/maps.ql`.
const MAPS: [(&str, Format, Meaning); 3] = [
    ("depth", Format::R32Float, Meaning::Distance),
    ("normals", Format::Rgba32Float, Meaning::Direction),
    ("ids", Format::R32Uint, Meaning::Values),
];

/// An animation is framed by its poses at the ends of this many equal steps.
const FRAMING_STEPS: u8 = 12;

/// What it takes to stage a model again at another time.
pub(crate) struct Playback {
    path: PathBuf,
    settings: Settings,
    pub duration: f64,
    time: f64,
}

impl Playback {
    /// The passes at `time`, unless they are the same as the last.
    pub fn seek(&mut self, loader: &Loader, time: f64, space: &mut Space) -> Result<Option<Vec<ScenePass>>> {
        let time = time.clamp(0.0, self.duration);
        if time == self.time {
            return Ok(None);
        }
        let mut session = Session::new(loader, &self.settings);
        let model = load(&mut session, &self.path, Some(time))?;
        space.contents = space.contents.map(|_| geometry::extent(&model));
        let passes = passes(&mut session, model, *space)?;
        self.time = time;
        Ok(Some(passes))
    }
}

pub(crate) fn stage(session: &mut Session, path: &Path) -> Result<Scene> {
    let settings = session.settings;
    let time = match settings.pose {
        Pose::Rest => None,
        Pose::At(time) => Some(time),
        Pose::Playing => Some(0.0),
    };
    let model = load(session, path, time)?;
    let (contents, duration) = (geometry::extent(&model), f64::from(model.duration));
    let is_playing = settings.pose == Pose::Playing && duration > 0.0;
    let subject = if is_playing { whole_animation(path, settings, model.duration)?.union(contents) } else { contents };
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

    let meaning = if settings.shader.is_some() { Meaning::Coverage } else { Meaning::Light };
    let maps = MAPS.into_iter().filter(|_| settings.has_maps);
    let targets = std::iter::once((OUTPUT, picture_format(settings), meaning)).chain(maps);
    let targets = targets.map(|(name, format, meaning)| SceneTarget::new(name, format, meaning)).collect();
    let (size, passes) = (settings.size.unwrap_or(DEFAULT_SIZE), passes(session, model, space)?);
    let mut scene = Scene::new(session.loader, size, (viewpoint, space), targets, passes);
    scene.playback =
        is_playing.then(|| Playback { path: path.to_owned(), settings: settings.clone(), duration, time: 0.0 });
    Ok(scene)
}

fn load(session: &mut Session, path: &Path, time: Option<f64>) -> Result<Model> {
    session.note(path);
    let options = model::Options { time: time.map(|time| time as f32), root: session.settings.root.clone() };
    let mut model = Model::load(path, &options)?;
    model.files.iter().for_each(|file| session.note(file));
    session.warn(std::mem::take(&mut model.warnings));
    Ok(model)
}

fn whole_animation(path: &Path, settings: &Settings, duration: f32) -> Result<Sphere> {
    let pose = |step: u8| {
        let time = Some(duration * f32::from(step) / f32::from(FRAMING_STEPS));
        let flat = FlatMesh::load(path, &model::Options { time, root: settings.root.clone() })?;
        Ok::<_, Failure>(Sphere::around(flat.positions.iter().map(|point| point.as_dvec3())))
    };
    (1..FRAMING_STEPS).try_fold(pose(FRAMING_STEPS)?, |all, step| Ok(all.union(pose(step)?)))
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

fn picture_format(settings: &Settings) -> Format {
    match settings {
        Settings { is_deep: true, .. } => Format::Rgba32Float,
        Settings { shader: Some(_), .. } => Format::Rgba8,
        _ => Format::Rgba8Srgb,
    }
}

fn custom_shader(session: &mut Session, path: &Path) -> Result<Shader> {
    let shader = session.shader(path)?;
    let unsuited = || Error::new(path, "the shader has no `@vertex` function, so it cannot draw a model").into();
    Some(shader).filter(Shader::has_vertex_stage).ok_or_else(unsuited)
}

/// The picture's pass, and then that of the maps if they are wanted.
fn passes(session: &mut Session, mut model: Model, space: Space) -> Result<Vec<ScenePass>> {
    let (settings, mut surfaces) = (session.settings, Surfaces::default());
    let custom = settings.shader.as_deref().map(|path| custom_shader(session, path)).transpose()?;
    let samples = settings.samples.unwrap_or(Samples::Eight);
    let state = State { targets: vec![picture_format(settings).into()], samples, ..State::default() };
    let looks = surfaces.draws(session, &model, custom.as_ref().map_or(Shading::Studio, Shading::Custom), &state)?;
    let state = State { targets: MAPS.map(|(_, format, _)| format.into()).to_vec(), ..State::default() };
    let measures = settings.has_maps.then(|| surfaces.draws(session, &model, Shading::Maps, &state)).transpose()?;
    model.images = Vec::new();

    let is_blended = |mesh: &model::Mesh| model[mesh.material].alpha_mode == AlphaMode::Blend;
    let blended: Vec<_> =
        model.meshes.iter().map(|mesh| is_blended(mesh).then(|| Arc::new(Primitives::of(mesh)))).collect();
    let custom_meshes = custom.as_ref().map(|shader| custom_meshes(&model, shader)).transpose()?;
    let Model { meshes, materials, instances, offset, .. } = &mut model;
    let convert = |mesh: &mut model::Mesh| geometry::for_built_in(mesh, &materials[mesh.material.index()]);
    let meshes: Vec<Mesh> = meshes.iter_mut().map(convert).collect();
    let to_space = DMat4::from_scale(DVec3::splat(1.0 / space.unit)) * DMat4::from_translation(*offset - space.origin);

    let background = settings.background.unwrap_or(Vec4::ZERO);
    let color = if custom.is_some() { background.truncate() } else { background.truncate().map(srgb_to_linear) };
    let mut picture = ScenePass::new(vec![(TargetId(0), (color * background.w).extend(background.w).into())]);
    for (index, instance) in instances.iter().enumerate() {
        let (at, matrix) = (instance.mesh.index(), to_space * instance.matrix.as_dmat4());
        let mesh = custom_meshes.as_ref().map_or(&meshes[at], |own| &own[index]);
        if let Some(primitives) = blended[at].clone() {
            picture.translucent.push(Translucent { draw: index, mesh: mesh.clone(), matrix, primitives });
        }
        picture.draws.push(place(&looks[at], mesh, instance, matrix, space));
    }
    let maps = measures.map(|measures| {
        let clears = [Vec4::ZERO.into(), Vec4::ZERO.into(), UVec4::ZERO.into()];
        let mut pass = ScenePass::new((1..).map(TargetId).zip(clears).collect());
        pass.draws.extend(instances.iter().map(|instance| {
            let at = instance.mesh.index();
            place(&measures[at], &meshes[at], instance, to_space * instance.matrix.as_dmat4(), space)
        }));
        pass
    });
    Ok(std::iter::once(picture).chain(maps).collect())
}

/// The mesh of each instance.
fn custom_meshes(model: &Model, shader: &Shader) -> Result<Vec<Mesh>> {
    let convert = |mesh: &model::Mesh, matrix| geometry::for_custom(mesh, &model[mesh.material], shader, matrix);
    if shader.uniform_type("model").is_ok() {
        let shared: Vec<Mesh> = model.meshes.iter().map(|mesh| convert(mesh, Mat4::IDENTITY)).collect();
        return Ok(model.instances.iter().map(|instance| shared[instance.mesh.index()].clone()).collect());
    }
    model.check_copies().map_err(|cause| Failure::Invalid(format!("{cause}; give the shader a `model` uniform")))?;
    Ok(model.instances.iter().map(|instance| convert(&model[instance.mesh], instance.matrix)).collect())
}

fn place(surface: &SceneDraw, mesh: &Mesh, instance: &Instance, matrix: DMat4, space: Space) -> SceneDraw {
    let mut draw = surface.clone();
    draw.draw = draw.draw.mesh(mesh);
    draw.offer("model", matrix.as_mat4());
    draw.offer("normal_matrix", geometry::normal_matrix(matrix));
    draw.offer("object_id", instance.object.index() as u32 + 1);
    draw.offer("unit_length", space.unit as f32);
    draw
}
