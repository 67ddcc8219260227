//! The depth, normal and id maps: their targets, and the pass that draws them with `model/maps.ql`.

use glam::{UVec4, Vec4};
use qlpipe_api::{Depth, Format};

use crate::load::State;
use crate::scene::{ScenePass, SceneTarget, Semantic, TargetId};

/// In the order of the shader's outputs.
const MAPS: [(&str, Format, Semantic); 3] = [
    ("depth", Format::R32Float, Semantic::Distance),
    ("normals", Format::Rgba32Float, Semantic::Direction),
    ("ids", Format::R32Uint, Semantic::Values),
];

#[derive(Clone, Copy)]
pub(crate) struct MapTargets([TargetId; 3]);

impl MapTargets {
    pub fn is_name(name: &str) -> bool {
        MAPS.iter().any(|&(own, ..)| own == name)
    }

    pub fn add(targets: &mut Vec<SceneTarget>) -> Self {
        Self(MAPS.map(|(name, format, semantic)| {
            targets.push(SceneTarget::new(name, format, semantic));
            TargetId(targets.len() - 1)
        }))
    }

    /// The pass that draws them, so far with no draws. Asking for maps must not move the picture's camera.
    pub fn pass(self) -> ScenePass {
        let clears = [Vec4::ZERO.into(), Vec4::ZERO.into(), UVec4::ZERO.into()];
        ScenePass { is_framed: false, ..ScenePass::new(self.0.into_iter().zip(clears).collect()) }
    }
}

pub(super) fn state(depth: Depth) -> State {
    State { targets: MAPS.map(|(_, format, _)| format.into()).to_vec(), depth: Some(depth), ..State::default() }
}
