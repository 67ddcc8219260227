//! Reads a scene file. A lone shader is a scene file that has one draw and sets nothing.

mod alpha;
mod animation;
mod array_texture;
mod camera;
mod draw;
mod file_mesh;
mod geometry;
mod origin;
mod sampler;
mod state;
mod targets;
mod texture;
mod uniforms;
mod value;

use std::collections::HashSet;
use std::path::Path;

use glam::{DMat4, UVec2};
use qlpipe_api::{Samples, Shader};

use crate::camera::{Sphere, Viewpoint};
use crate::error::{Error, Result};
use crate::framing::Framing;
use crate::load::{Pose, Session};
use crate::node::{Keys, Node};
use crate::scene::{OUTPUT, PassId, Playback, Scene, Space, TargetId, Work};
use animation::{AnimatedDraw, AnimatedFile, AnimatedFileId, MeshAnimation};
use draw::DrawPlan;
use geometry::Meshes;
use state::Dynamic;
use targets::AttachmentReader;
pub(crate) use uniforms::{Resources, Uniforms};

const DEFAULT_SIZE: UVec2 = UVec2::new(1280, 720);

/// Keeps loading quick, since each pass is compared with all those before it.
const MAX_PASSES: usize = 4096;

const SCENE_KEYS: &[&str] = &["size", "format", "target", "pass"];
const PASS_KEYS: &[&str] =
    &["draw", "camera", "samples", "area", "color", "depth", "stencil", "clear", "clear_depth", "clear_stencil"];
const DRAW_KEYS: &[&str] = &[
    "shader",
    "uniforms",
    "instances",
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
    describe(session, &document).map(drop)
}

fn parse(session: &Session, path: &Path) -> Result<Node> {
    let text = session.text(path).map_err(|cause| Error::from(cause).in_file(path))?;
    let document = Node::parse(path, text)?;
    if document.entries()?.is_empty() { Err(Error::new(path, "the scene is empty")) } else { Ok(document) }
}

fn describe<'a, 's: 'a>(session: &mut Session<'s>, document: &'a Node) -> Result<Description<'a>> {
    let root = document.keys(&[SCENE_KEYS, PASS_KEYS].concat())?;
    let listed = root.get("pass").map_or(&[][..], Node::one_or_more);
    if let Some(pass) = listed.get(MAX_PASSES) {
        return Err(pass.error(format_args!("the scene is over the limit of {MAX_PASSES} passes")));
    }
    let mut passes = listed.iter().map(|pass| pass.keys(PASS_KEYS)).collect::<Result<Vec<_>>>()?;
    if passes.is_empty() || ["draw", "color", "depth", "stencil"].iter().any(|key| root.get(key).is_some()) {
        passes.push(root);
    }
    let mut reader = Reader::new(session, root, &passes)?;
    let draw_keys = [DRAW_KEYS, geometry::KEYS].concat();
    for (index, &pass) in passes.iter().enumerate() {
        for draw in pass.get("draw").map_or(&[][..], Node::one_or_more) {
            let keys = draw.keys(&draw_keys)?;
            let name = keys.require("shader")?;
            let shader = reader.session.shader(&name.path()?).map_err(|failure| name.place.locate(failure))?;
            let mesh = keys.read("mesh", |name| if name.is_text("-") { Ok("-".into()) } else { name.path() })?;
            reader.add_draw(index, keys, shader, mesh.as_deref())?;
        }
    }
    reader.finish(&passes)
}

pub(crate) fn of_shader(session: &mut Session, path: &Path) -> Result<Scene> {
    let (shader, mesh, nothing) = (session.shader(path)?, session.settings.mesh.as_deref(), Keys::default());
    match (shader.has_vertex_stage(), mesh) {
        (true, None) => Err(Error::new(path, "the shader has a `@vertex` function, so it needs `--mesh FILE`")),
        (false, Some(_)) => Err(Error::new(path, "the shader has no `@vertex` function, so it cannot draw a mesh")),
        _ => {
            let mut reader = Reader::new(session, nothing, &[nothing])?;
            reader.add_draw(0, nothing, shader, mesh)?;
            reader.finish(&[nothing])?.compile(session)
        }
    }
}

/// A scene that lacks only its code. Its passes have no draws yet.
struct Description<'a> {
    size: UVec2,
    viewpoint: Viewpoint,
    space: Space,
    resources: Resources,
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
        for mut draw in self.draws {
            let (pass, draws) = (draw.pass, &mut passes[draw.pass.0].draws);
            if let Some((recipe, origin)) = draw.geometry.as_mut().and_then(|it| Some((it.recipe.take()?, it.origin))) {
                let shader = draw.shader.clone();
                animated_draws.push(AnimatedDraw { pass, index: draws.len(), recipe, shader, origin });
            }
            draws.push(draw.compile(session)?);
        }
        let mut scene = Scene::new(session.loader.renderer(), self.size, (self.viewpoint, self.space), targets, passes);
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

struct Reader<'r, 'a, 's> {
    session: &'r mut Session<'s>,
    root: Keys<'a>,
    resources: Resources,
    meshes: Meshes,
    draws: Vec<DrawPlan<'a>>,
    /// The sum for the draws that have been read.
    work: Work,
}

impl<'r, 'a, 's: 'a> Reader<'r, 'a, 's> {
    /// Reads the targets of every pass first, since a draw may refer to those of a later one.
    fn new(session: &'r mut Session<'s>, root: Keys<'a>, passes: &[Keys]) -> Result<Self> {
        let mut resources = Resources::default();
        resources.targets = targets::declare(root, session.settings)?;
        for &keys in passes {
            let (targets, earlier, background) = (&resources.targets, &resources.passes, session.settings.background);
            let pass = AttachmentReader { root, targets, earlier, background }.pass(keys)?;
            resources.passes.push(pass);
        }
        let is_drawn = |name: &str| {
            resources.passes.iter().flat_map(|pass| pass.targets()).any(|id| resources.targets[id.0].name == name)
        };
        if let Some((name, node)) = root.entries("target")?.iter().find(|(name, _)| !is_drawn(name)) {
            return Err(node.key_error(format_args!("no pass draws to `{name}`")));
        }
        if !is_drawn(OUTPUT) {
            return Err(passes[passes.len() - 1].locate(Error::msg("no pass draws to `output`".to_owned())));
        }
        let mut reader =
            Self { session, root, resources, meshes: Meshes::default(), draws: Vec::new(), work: Work::default() };
        let mut multisampled = HashSet::new();
        for (index, &keys) in passes.iter().enumerate() {
            let samples = reader.samples(index, keys)?;
            let Resources { passes, targets, .. } = &mut reader.resources;
            passes[index].samples = samples;
            for TargetId(target) in passes[index].targets().filter(|_| samples != Samples::One) {
                targets[target].keeps_samples |= !multisampled.insert(target);
            }
        }
        Ok(reader)
    }

    /// The picture's passes take their samples from the settings and the top of the file.
    fn samples(&self, index: usize, pass: Keys) -> Result<Samples> {
        let count =
            |node: &Node| node.count().ok().and_then(Samples::from_count).ok_or_else(|| node.expected("1, 4 or 8"));
        let (own, shared) = (pass.read("samples", count)?, self.root.read("samples", count)?);
        let draws_picture = self.resources.passes[index].draws_to(TargetId::PICTURE);
        Ok(if draws_picture { self.session.settings.samples.or(own).or(shared) } else { own }.unwrap_or_default())
    }

    fn add_draw(&mut self, index: usize, keys: Keys<'a>, shader: Shader, file: Option<&Path>) -> Result<()> {
        if let Some(key) = geometry::KEYS.iter().find_map(|key| keys.get(key)).filter(|_| !shader.has_vertex_stage()) {
            return Err(key.key_error("the shader has no `@vertex` function, so it cannot draw geometry"));
        }
        if let Some(model) = keys.get("model").filter(|_| shader.uniform_type("model").is_err()) {
            return Err(model.key_error("the shader has no uniform `model`, so this would move nothing"));
        }
        let geometry =
            shader.has_vertex_stage().then(|| self.meshes.read(self.session, keys, file, &shader)).transpose()?;
        let model = keys.read("model", value::transform)?.unwrap_or(DMat4::IDENTITY);
        let uniforms = self.resources.uniforms(self.session, &shader, keys.entries("uniforms")?)?;
        uniforms.check_samples(&self.resources.passes[..=index])?;

        let colors = self.resources.passes[index].colors.iter();
        let formats: Vec<_> = colors.map(|(id, _)| self.resources.targets[id.0].format).collect();
        let mut state = state::compiled(keys, &formats, self.resources.passes[index].samples, geometry.is_some())?;
        state.textures.clone_from(&uniforms.textures);
        let described = geometry.as_ref().and_then(|geometry| geometry.instances);
        let (instances, dynamic) =
            (keys.read("instances", Node::count)?.or(described).unwrap_or(1), Dynamic::read(keys)?);
        let pass = PassId(index);
        let draw = DrawPlan { pass, keys, shader, state, dynamic, uniforms, geometry, model, instances, shift: None };
        self.work.add_to_frame(draw.work()).map_err(|cause| match keys.get("instances").or(keys.get("vertices")) {
            Some(count) => count.error(cause),
            None => keys.locate(Error::msg(cause)),
        })?;
        self.draws.push(draw);
        Ok(())
    }

    fn finish(mut self, passes: &[Keys]) -> Result<Description<'a>> {
        let (settings, shared) = (self.session.settings, self.root.get("camera"));
        let written = shared.map(camera::read).transpose()?.unwrap_or_default();
        let viewpoint = settings.viewpoint.or(written);
        let placement = |draw: &DrawPlan| Some((draw.geometry.as_ref()?.recipe.as_ref()?.file, draw.model));
        let animated_placements = self.draws.iter().filter_map(placement).collect();
        let (origin, subject) = origin::recenter(&mut self.draws, viewpoint);
        let checked = |node: &Node| {
            let viewpoint = camera::read(node)?;
            viewpoint.check(subject).map(|()| viewpoint).map_err(|problem| node.error(problem))
        };
        for (index, &keys) in passes.iter().enumerate() {
            let own = keys.get("camera").filter(|&own| !shared.is_some_and(|shared| std::ptr::eq(own, shared)));
            self.resources.passes[index].viewpoint = own.map(checked).transpose()?;
        }
        shared.map(checked).transpose()?;
        viewpoint.check(subject).map_err(Error::msg)?;
        let size = settings.size.or(self.root.read("size", targets::size)?).unwrap_or(DEFAULT_SIZE);
        let space = Space::for_user(origin, Framing::whole(subject));
        let Self { resources, draws, meshes: Meshes { animated: animated_files, .. }, .. } = self;
        Ok(Description { size, viewpoint, space, resources, draws, animated_files, animated_placements })
    }
}
