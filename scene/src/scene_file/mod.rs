//! Reads a scene file. A lone shader is a scene file that has one draw and sets nothing.

mod alpha;
mod animation;
mod array_texture;
mod attachments;
mod buffers;
mod camera;
mod dispatch;
mod draw;
mod file_mesh;
mod geometry;
mod models;
mod origin;
mod passes;
mod placement;
mod plan;
mod reader;
mod sampler;
mod state;
mod targets;
mod texture;
mod uniforms;
mod value;

use std::path::Path;

use qlpipe_api::Shader;

use crate::error::{Error, Result};
use crate::load::{Session, is_material_shader};
use crate::node::{Keys, Node};
use crate::scene::{EntryId, PassId, Phase, Scene};
use passes::PassList;
use placement::ModelShader;
use plan::ScenePlan;
use reader::{Entry, Reader};
pub(crate) use uniforms::Resources;
pub(crate) use value::read_or_load as read_value;

const SCENE_KEYS: &[&str] = &["size", "format", "target", "buffer", "pass", "environment"];
const DRAW_KEYS: &[&str] = &[
    "shader",
    "uniforms",
    "instances",
    "occlusion",
    "sample_mask",
    "alpha_to_coverage",
    "model",
    "materials",
    "animation",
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
    read_plan(session, &document)?.compile(session)
}

/// Checks all that [`read`] does, but generates no code.
pub(crate) fn check(session: &mut Session, path: &Path) -> Result<()> {
    let document = parse(session, path)?;
    let ScenePlan { draws, dispatches, .. } = read_plan(session, &document)?;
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

fn read_plan<'a, 's: 'a>(session: &mut Session<'s>, document: &'a Node) -> Result<ScenePlan<'a>> {
    let root = document.keys(&[SCENE_KEYS, passes::KEYS].concat())?;
    let (list, draw_keys) = (PassList::read(root)?, [DRAW_KEYS, geometry::KEYS, models::KEYS].concat());
    // Only a model that has the built-in shaders has no entry.
    let (mut entries, mut items) = (Vec::new(), Vec::new());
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
            let is_built_in = keys.get("shader").is_none() && models::has_materials(keys)?;
            items.push((PassId(index), phase, keys, (!is_built_in).then_some(entries.len())));
            if is_built_in {
                continue;
            }
            let name = keys.require("shader")?;
            let path = name.path()?;
            let is_material = models::has_materials(keys)? && is_material_shader(&path, session.settings);
            let shader = if is_material { session.material_shader(&path) } else { session.shader(&path) };
            let shader = shader.map_err(|failure| name.place.locate(failure))?;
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
    let settings = session.settings;
    let mut reader = Reader::new(session, root, &list, &entries)?;
    for (position, (pass, phase, keys, entry)) in items.into_iter().enumerate() {
        let at = (pass, EntryId(position));
        match entry.map(|entry| entries[entry].shader.clone()) {
            Some(shader) if phase != Phase::Draws => reader.add_dispatch(pass.0, keys, shader)?,
            Some(shader) if !models::has_materials(keys)? => {
                reader.add_draw(at, keys, shader, keys.read("mesh", geometry::path)?.as_deref())?;
            }
            Some(shader) if is_material_shader(shader.path(), settings) => {
                reader.add_model(at, keys, ModelShader::Material(shader))?
            }
            shader => reader.add_model(at, keys, shader.map_or(ModelShader::BuiltIn, ModelShader::Custom))?,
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
            reader.add_draw((PassId(0), EntryId(0)), nothing, shader, mesh)?;
            reader.finish(list)?.compile(session)
        }
    }
}
