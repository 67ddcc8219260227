//! One dispatch of a scene file, from when it is read until it is compiled.

use glam::{Mat4, UVec3};
use qlpipe_api::{Dispatch, Shader};
use qlpipe_lang::mir::Stages;

use super::{Resources, targets};
use crate::error::{Error, Result};
use crate::load::{Session, State};
use crate::node::{Keys, Node};
use crate::scene::{AutoUniforms, GivenUniforms, Grid, GridSize, GridUnit, PassId, SceneDispatch};

pub(super) const KEYS: &[&str] = &["shader", "uniforms", "workgroups", "invocations"];

pub(super) struct DispatchPlan<'a> {
    pub pass: PassId,
    pub shader: Shader,
    pub uniforms: GivenUniforms,
    pub grid: Grid,
    /// Where the grid is written.
    pub grid_node: &'a Node,
    keys: Keys<'a>,
}

impl<'a> DispatchPlan<'a> {
    pub fn read(
        session: &Session<'a>,
        resources: &mut Resources,
        pass: PassId,
        keys: Keys<'a>,
        shader: Shader,
    ) -> Result<Self> {
        keys.at_most_one(&["workgroups", "invocations"])?;
        let uniforms = resources.uniforms(session, (&shader, Stages::DISPATCH), keys.entries("uniforms")?)?;
        uniforms.check_samples(&resources.passes[..pass.0], None)?;
        let (grid_node, unit) = match (keys.get("workgroups"), keys.get("invocations")) {
            (Some(node), _) => (node, GridUnit::Workgroups),
            (_, Some(node)) => (node, GridUnit::Invocations),
            _ => return Err(keys.locate(Error::msg("a dispatch needs `invocations` or `workgroups`"))),
        };
        let grid = Grid { size: grid_size(session, resources, grid_node)?, unit };
        Ok(Self { pass, shader, uniforms, grid, grid_node, keys })
    }

    pub fn automatic(&self) -> Result<AutoUniforms> {
        self.uniforms.automatic(&self.shader, Mat4::IDENTITY)
    }

    pub fn compile(self, session: &Session) -> Result<SceneDispatch> {
        let state = State { textures: self.uniforms.textures.clone(), ..State::default() };
        let pipeline = session.pipeline(&self.shader, &state).map_err(|failure| self.keys.locate(failure))?;
        let mut dispatch = Dispatch::new(&pipeline);
        self.uniforms.set_values(&mut dispatch)?;
        let origin = self.keys.node.map(|node| node.place.clone());
        Ok(SceneDispatch { dispatch, uniforms: self.automatic()?, grid: self.grid, origin })
    }
}

/// `{ target = "NAME" }`, or one to three counts, each of which may be the length of a buffer.
fn grid_size(session: &Session, resources: &mut Resources, node: &Node) -> Result<GridSize> {
    if node.is_table() {
        let keys = node.keys(&["buffer", "target"])?;
        keys.at_most_one(&["buffer", "target"])?;
        if let Some(name) = keys.get("target") {
            return targets::find(&resources.targets, name).map(GridSize::Target);
        }
    }
    let (counts, mut size) = (node.one_or_more(), UVec3::ONE);
    if !(1..=3).contains(&counts.len()) {
        return Err(node.expected("one, two or three counts"));
    }
    for (axis, count) in counts.iter().enumerate() {
        size[axis] = resources.buffers.count(session, count)?;
    }
    Ok(GridSize::Fixed(size))
}
