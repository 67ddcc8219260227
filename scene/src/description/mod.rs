//! Reads a scene file. A lone shader is a scene file that has one draw and sets nothing.

mod alpha;
mod animation;
mod array_texture;
mod buffers;
mod camera;
mod dispatch;
mod draw;
mod file_mesh;
mod geometry;
mod origin;
mod passes;
mod reader;
mod sampler;
mod state;
mod targets;
mod texture;
mod uniforms;
mod value;

use std::path::Path;

use glam::{DMat4, UVec2};
use qlpipe_api::Shader;

use crate::camera::{Sphere, Viewpoint};
use crate::error::{Error, Result};
use crate::framing::Framing;
use crate::load::{Pose, Session};
use crate::node::{Keys, Node};
use crate::scene::{PassId, Phase, Playback, Run, Scene, SceneBuffer, ScenePass, Space};
use animation::{AnimatedDraw, AnimatedFile, AnimatedFileId, MeshAnimation};
use dispatch::DispatchPlan;
use draw::DrawPlan;
use passes::PassList;
use reader::{Entry, Reader};
pub(crate) use uniforms::{Resources, Uniforms, is_used};

const SCENE_KEYS: &[&str] = &["size", "format", "target", "buffer", "pass"];
const DRAW_KEYS: &[&str] = &[
    "shader",
    "uniforms",
    "instances",
    "occlusion",
    "sample_mask",
    "alpha_to_coverage",
    "model",
    "cull",
    "depth",
    "depth_bias",
    "stencil",
    "blend",
    "blend_constant",
    "write",
    "viewport",
    "scissor",
];

pub(crate) fn read(session: &mut Session, path: &Path) -> Result<Scene> {
    let document = parse(session, path)?;
    describe(session, &document)?.compile(session)
}

/// Checks all that [`read`] does, but generates no code.
pub(crate) fn check(session: &mut Session, path: &Path) -> Result<()> {
    let document = parse(session, path)?;
    let Description { draws, dispatches, .. } = describe(session, &document)?;
    let dispatches = dispatches.iter().map(|plan| Ok((&plan.shader, plan.automatic()?)));
    let uses =
        dispatches.chain(draws.iter().map(|plan| Ok((&plan.shader, plan.automatic()?)))).collect::<Result<Vec<_>>>()?;
    session.warn_of_unset(uses.iter().map(|(shader, uniforms)| (*shader, uniforms)));
    Ok(())
}

fn parse(session: &Session, path: &Path) -> Result<Node> {
    let text = session.text(path).map_err(|cause| Error::from(cause).in_file(path))?;
    let document = Node::parse(path, text)?;
    if document.entries()?.is_empty() { Err(Error::new(path, "the scene is empty")) } else { Ok(document) }
}

fn describe<'a, 's: 'a>(session: &mut Session<'s>, document: &'a Node) -> Result<Description<'a>> {
    let root = document.keys(&[SCENE_KEYS, passes::KEYS].concat())?;
    let (list, draw_keys) = (PassList::read(root)?, [DRAW_KEYS, geometry::KEYS].concat());
    let mut entries = Vec::new();
    for (index, &pass) in list.passes.iter().enumerate() {
        let dispatches = pass
            .items("dispatch")
            .iter()
            .enumerate()
            .map(|(at, node)| (Phase::Dispatch(at), node.keys(dispatch::KEYS)));
        for (phase, keys) in
            dispatches.chain(pass.items("draw").iter().map(|node| (Phase::Draws, node.keys(&draw_keys))))
        {
            let keys = keys?;
            let name = keys.require("shader")?;
            let shader = session.shader(&name.path()?).map_err(|failure| name.place.locate(failure))?;
            match phase {
                Phase::Draws if !can_draw(&shader) => {
                    return Err(name.error("the shader has only a `@compute` function, so it goes in a `dispatch`"));
                }
                Phase::Dispatch(_) if shader.workgroup_size().is_none() => {
                    return Err(name.error("the shader has no `@compute` function, so it cannot be dispatched"));
                }
                _ => entries.push(Entry { pass: PassId(index), phase, keys, shader }),
            }
        }
    }
    let mut reader = Reader::new(session, root, &list, &entries)?;
    for Entry { pass: PassId(index), phase, keys, shader } in entries {
        if phase == Phase::Draws {
            let mesh = keys.read("mesh", |name| if name.is_text("-") { Ok("-".into()) } else { name.path() })?;
            reader.add_draw(index, keys, shader, mesh.as_deref())?;
        } else {
            reader.add_dispatch(index, keys, shader)?;
        }
    }
    reader.finish(list)
}

fn can_draw(shader: &Shader) -> bool {
    shader.has_vertex_stage() || shader.mir().fragment.is_some()
}

/// The error for a lone compute shader, with a scene file that would run it.
fn needs_dispatch(path: &Path, shader: &Shader) -> Error {
    let names: Vec<_> = shader.buffers().map(|(name, _)| format!("`buffer.{name}.length = 1024`, ")).collect();
    let saved = shader.buffers().last().map_or("NAME", |(name, _)| name);
    let (buffers, file) = (names.concat(), path.file_name().unwrap_or_default());
    Error::new(
        path,
        format_args!(
            "the shader has only a `@compute` function, which draws nothing; write a scene file with {buffers}\
             `dispatch = {{ shader = {file:?}, invocations = 1024 }}`, and render that with `--save {saved}=FILE.npy`"
        ),
    )
}

pub(crate) fn of_shader(session: &mut Session, path: &Path) -> Result<Scene> {
    let (shader, mesh, nothing) = (session.shader(path)?, session.settings.mesh.as_deref(), Keys::default());
    match (shader.has_vertex_stage(), mesh) {
        _ if !can_draw(&shader) => Err(needs_dispatch(path, &shader)),
        (true, None) if shader.language().is_none() => {
            Err(Error::new(path, "the shader has a `@vertex` function, so it needs `--mesh FILE`"))
        }
        (false, Some(_)) => Err(Error::new(path, "the shader has no `@vertex` function, so it cannot draw a mesh")),
        _ => {
            let list = PassList::read(nothing)?;
            let mut reader = Reader::new(
                session,
                nothing,
                &list,
                &[Entry { pass: PassId(0), phase: Phase::Draws, keys: nothing, shader: shader.clone() }],
            )?;
            reader.add_draw(0, nothing, shader, mesh)?;
            reader.finish(list)?.compile(session)
        }
    }
}

/// A scene that lacks only its code. Its passes have no draws or dispatches yet.
struct Description<'a> {
    size: UVec2,
    viewpoint: Viewpoint,
    space: Space,
    resources: Resources,
    buffers: Vec<SceneBuffer>,
    runs: Vec<Run>,
    dispatches: Vec<DispatchPlan<'a>>,
    draws: Vec<DrawPlan<'a>>,
    animated_files: Vec<AnimatedFile>,
    /// The file of each draw that has an animated one, and the `model` that the scene gives it.
    animated_placements: Vec<(AnimatedFileId, DMat4)>,
}

impl Description<'_> {
    fn compile(mut self, session: &Session) -> Result<Scene> {
        let Resources { mut targets, mut passes, .. } = self.resources;
        alpha::premultiply(&mut targets, &mut passes, &mut self.draws);
        let mut animated_draws = Vec::new();
        for dispatch in self.dispatches {
            passes[dispatch.pass.0].dispatches.push(dispatch.compile(session)?);
        }
        for mut draw in self.draws {
            if let first @ ScenePass { area: None, .. } = &mut passes[draw.pass.0]
                && first.draws.is_empty()
            {
                first.replaces_colors = draw.replaces_colors();
            }
            let (pass, draws) = (draw.pass, &mut passes[draw.pass.0].draws);
            if let Some((recipe, origin)) = draw.geometry.as_mut().and_then(|it| Some((it.recipe.take()?, it.origin))) {
                let shader = draw.shader.clone();
                animated_draws.push(AnimatedDraw { pass, index: draws.len(), recipe, shader, origin });
            }
            draws.push(draw.compile(session)?);
        }
        let mut scene = Scene::new(
            session.loader.renderer(),
            self.size,
            (self.viewpoint, self.space),
            (targets, self.buffers),
            passes,
        );
        scene.runs = self.runs;
        let (pose, files) = (session.settings.pose, self.animated_files);
        scene.duration = files.iter().map(|file| f64::from(file.duration)).reduce(f64::max);
        // Feedback draws the earlier frames too, each of which has its own pose.
        let is_played = !files.is_empty() && (pose == Pose::Playing || scene.has_feedback());
        if let Some(time) = pose.time().filter(|_| is_played) {
            let swept = files.iter().map(|file| file.rig.swept(file.pose, time)).collect::<Result<Vec<_>>>()?;
            let placed = self.animated_placements.iter().filter_map(|&(file, model)| swept[file.0].transformed(model));
            scene.space.framing = Framing::whole(placed.fold(self.space.framing.subject, Sphere::union));
            scene.playback = Some(Playback::new(MeshAnimation { files, draws: animated_draws }, time));
        }
        scene.fit_cameras(self.space.framing.subject)?;
        Ok(scene)
    }
}
