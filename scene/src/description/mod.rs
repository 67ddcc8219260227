//! Reads a scene file. A lone shader is a scene file that has one draw and sets nothing.

mod geometry;
mod node;
mod state;
mod targets;
mod texture;
mod uniforms;
mod value;

use std::path::Path;

use glam::{DMat4, DVec2, DVec3, UVec2};
use qlpipe_raster::{Draw, Samples, Shader};

use crate::camera::{Lens, Sphere, Viewpoint};
use crate::failure::Result;
use crate::load::Session;
use crate::scene::{SceneDraw, Space};
use crate::{Error, Failure, Scene};
use geometry::Meshes;
use node::Keys;
pub(crate) use node::Node;
use targets::{Attacher, PICTURE};
pub(crate) use uniforms::{Resources, Uniforms};

const DEFAULT_SIZE: UVec2 = UVec2::new(1280, 720);

const SCENE_KEYS: &[&str] = &["size", "format", "target", "pass"];
const PASS_KEYS: &[&str] =
    &["draw", "camera", "samples", "color", "depth", "stencil", "clear", "clear_depth", "clear_stencil"];
const DRAW_KEYS: &[&str] = &[
    "shader",
    "uniforms",
    "instances",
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
const CAMERA_KEYS: &[&str] =
    &["eye", "target", "up", "azimuth", "elevation", "fov", "orthographic", "height", "intrinsics", "near", "far"];

pub(crate) fn read(session: &mut Session, path: &Path) -> Result<Scene> {
    let text = session.text(path).map_err(|cause| Error::new(path, format_args!("cannot read: {cause}")))?;
    let document = Node::parse(path, text)?;
    if document.entries()?.is_empty() {
        return Err(Error::new(path, "the scene is empty").into());
    }
    let root = document.keys(&[SCENE_KEYS, PASS_KEYS].concat())?;
    let listed = root.get("pass").map_or(&[][..], Node::one_or_more);
    let mut passes = listed.iter().map(|pass| pass.keys(PASS_KEYS)).collect::<Result<Vec<_>>>()?;
    if passes.is_empty() || ["draw", "color", "depth", "stencil"].iter().any(|key| root.get(key).is_some()) {
        passes.push(root);
    }
    let mut reader = Reader::new(session, root, &passes)?;
    let draw_keys = [DRAW_KEYS, geometry::KEYS].concat();
    for draw in passes.iter().flat_map(|pass| pass.get("draw").map_or(&[][..], Node::one_or_more)) {
        let keys = draw.keys(&draw_keys)?;
        // These are in the files' coordinates too, and could not be moved with the meshes.
        if ["model", "attributes", "instance_attributes", "vertices"].iter().any(|key| keys.get(key).is_some()) {
            reader.meshes.fix_origin();
        }
    }
    for (index, &pass) in passes.iter().enumerate() {
        for draw in pass.get("draw").map_or(&[][..], Node::one_or_more) {
            let keys = draw.keys(&draw_keys)?;
            let name = keys.require("shader")?;
            let shader = reader.session.shader(&name.path()?).map_err(|failure| name.place.locate(failure))?;
            let mut built = reader.draw((index, pass), keys, &shader, keys.read("mesh", Node::path)?.as_deref())?;
            built.origin = Some(draw.place.clone());
            reader.resources.passes[index].draws.push(built);
        }
    }
    reader.finish(&passes)
}

pub(crate) fn of_shader(session: &mut Session, path: &Path) -> Result<Scene> {
    let (shader, mesh, nothing) = (session.shader(path)?, session.settings.mesh.as_deref(), Keys::default());
    match (shader.has_vertex_stage(), mesh) {
        (true, None) => Err(Error::new(path, "the shader has a `@vertex` function, so it needs `--mesh FILE`").into()),
        (false, Some(_)) => {
            Err(Error::new(path, "the shader has no `@vertex` function, so it cannot draw a mesh").into())
        }
        _ => {
            let mut reader = Reader::new(session, nothing, &[nothing])?;
            let draw = reader.draw((0, nothing), nothing, &shader, mesh)?;
            reader.resources.passes[0].draws.push(draw);
            reader.finish(&[nothing])
        }
    }
}

struct Reader<'a, 's> {
    session: &'a mut Session<'s>,
    root: Keys<'a>,
    resources: Resources,
    meshes: Meshes,
    /// Around the geometry so far.
    subject: Option<Sphere>,
}

impl<'a, 's> Reader<'a, 's> {
    /// Reads the targets of every pass first, since a draw may refer to those of a later one.
    fn new(session: &'a mut Session<'s>, root: Keys<'a>, passes: &[Keys]) -> Result<Self> {
        let mut resources = Resources::default();
        resources.targets = targets::declare(root, session.settings)?;
        for &keys in passes {
            let (targets, earlier, background) = (&resources.targets, &resources.passes, session.settings.background);
            let pass = Attacher { root, targets, earlier, background }.pass(keys)?;
            resources.passes.push(pass);
        }
        let is_drawn = |name: &str| {
            resources.passes.iter().flat_map(|pass| pass.targets()).any(|id| resources.targets[id.0].name == name)
        };
        if let Some((name, node)) = root.entries("target")?.iter().find(|(name, _)| !is_drawn(name)) {
            return Err(node.key_error(format_args!("no pass draws to `{name}`")));
        }
        if !is_drawn(crate::OUTPUT) {
            return Err(passes[passes.len() - 1].locate(Failure::Invalid("no pass draws to `output`".to_owned())));
        }
        Ok(Self { session, root, resources, meshes: Meshes::default(), subject: None })
    }

    /// The picture's passes take their samples from the settings and the top of the file.
    fn samples(&self, index: usize, pass: Keys) -> Result<Samples> {
        let count =
            |node: &Node| node.count().ok().and_then(Samples::from_count).ok_or_else(|| node.expected("1, 4 or 8"));
        let (own, shared) = (pass.read("samples", count)?, self.root.read("samples", count)?);
        let draws_picture = self.resources.passes[index].draws_to(PICTURE);
        Ok(if draws_picture { self.session.settings.samples.or(own).or(shared) } else { own }.unwrap_or_default())
    }

    fn draw(
        &mut self,
        (index, pass): (usize, Keys),
        keys: Keys,
        shader: &Shader,
        file: Option<&Path>,
    ) -> Result<SceneDraw> {
        if let Some(key) = geometry::KEYS.iter().find_map(|key| keys.get(key)).filter(|_| !shader.has_vertex_stage()) {
            return Err(key.key_error("the shader has no `@vertex` function, so it cannot draw geometry"));
        }
        if let Some(model) = keys.get("model").filter(|_| shader.uniform_type("model").is_err()) {
            return Err(model.key_error("the shader has no uniform `model`, so this would move nothing"));
        }
        let geometry =
            shader.has_vertex_stage().then(|| self.meshes.read(self.session, keys, file, shader)).transpose()?;
        let model = keys.read("model", value::transform)?.unwrap_or(DMat4::IDENTITY);
        let uniforms = self.resources.uniforms(self.session, shader, keys.entries("uniforms")?)?;

        let colors = self.resources.passes[index].colors.iter();
        let formats: Vec<_> = colors.map(|(id, _)| self.resources.targets[id.0].format).collect();
        let mut state = state::compiled(keys, &formats, self.samples(index, pass)?, geometry.is_some())?;
        state.textures.clone_from(&uniforms.textures);
        let pipeline = self.session.pipeline(shader, &state).map_err(|failure| keys.locate(failure))?;

        let mut draw = state::dynamic(keys, Draw::new(&pipeline))?;
        if let Some(geometry) = &geometry {
            draw = draw.mesh(&geometry.mesh);
            self.subject = self.subject.into_iter().chain(geometry.extent_under(model)).reduce(Sphere::union);
        }
        let instances = keys.read("instances", Node::count)?.or(geometry.and_then(|geometry| geometry.instances));
        uniforms.apply(draw.instances(instances.unwrap_or(1)), model.as_mat4())
    }

    fn finish(mut self, passes: &[Keys]) -> Result<Scene> {
        let (subject, settings) = (self.subject.unwrap_or(Sphere::UNIT), self.session.settings);
        let shared = self.root.get("camera");
        for (index, &keys) in passes.iter().enumerate() {
            self.samples(index, keys)?;
            let own = keys.get("camera").filter(|&own| !shared.is_some_and(|shared| std::ptr::eq(own, shared)));
            self.resources.passes[index].viewpoint = own.map(|node| viewpoint(node, subject)).transpose()?;
        }
        let viewpoint =
            settings.viewpoint.or(shared.map(|node| viewpoint(node, subject)).transpose()?.unwrap_or_default());
        viewpoint.check(subject).map_err(Failure::Invalid)?;
        let size = settings.size.or(self.root.read("size", targets::size)?).unwrap_or(DEFAULT_SIZE);
        let space = Space { origin: self.meshes.origin(), ..Space::around(subject) };
        let Resources { targets, passes, .. } = self.resources;
        Ok(Scene::new(self.session.loader, size, (viewpoint, space), targets, passes))
    }
}

fn viewpoint(node: &Node, subject: Sphere) -> Result<Viewpoint> {
    let keys = node.keys(CAMERA_KEYS)?;
    keys.at_most_one(&["fov", "height", "intrinsics"])?;
    let point = |key| keys.read(key, |point| point.numbers().map(DVec3::from));
    let number = |key| keys.read(key, Node::number);
    let lens = match (keys.read("orthographic", Node::bool)?, number("height")?) {
        (Some(true), height) | (None, height @ Some(_)) => {
            keys.at_most_one(&["orthographic", "fov", "intrinsics"])?;
            Some(Lens::Orthographic(height))
        }
        (_, Some(_)) => return Err(keys.require("height")?.key_error("only an orthographic camera has a `height`")),
        _ => match keys.read("intrinsics", Node::numbers)? {
            Some([fx, fy, cx, cy]) => Some(Lens::Pinhole { focal: DVec2::new(fx, fy), center: DVec2::new(cx, cy) }),
            None => number("fov")?.map(Lens::Perspective),
        },
    };
    let viewpoint = Viewpoint {
        eye: point("eye")?,
        target: point("target")?,
        up: point("up")?,
        azimuth: number("azimuth")?,
        elevation: number("elevation")?,
        lens,
        near: number("near")?,
        far: number("far")?,
    };
    viewpoint.check(subject).map_err(|problem| node.error(problem))?;
    Ok(viewpoint)
}
