//! Targets that the shaders of a pass have as storage images.

use qlpipe_api::{Clear, Load, Pass, Renderer, Samples};

use super::target::Access;
use super::{AutoUniforms, Run, ScenePass, SceneTarget, TargetId, layers};
use crate::error::Result;

/// A part of a pass that sees what the parts before it wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// The dispatch at this position.
    Dispatch(usize),
    Draws,
}

/// The use of a target as a storage image by one phase of a pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Store {
    pub target: TargetId,
    pub phase: Phase,
    /// What the target starts with in the pass's first run. Later runs keep it.
    pub load: Load<Clear>,
}

impl ScenePass {
    fn phases(&self) -> impl Iterator<Item = (Phase, &AutoUniforms)> {
        let dispatches = self.dispatches.iter().enumerate().map(|(index, it)| (Phase::Dispatch(index), &it.uniforms));
        dispatches.chain(self.draws.iter().map(|draw| (Phase::Draws, &draw.uniforms)))
    }

    pub(super) fn samples_in(&self, phase: Phase, target: TargetId) -> bool {
        let samples = |uniforms: &AutoUniforms| uniforms.sampled().any(|sampled| sampled == target);
        match phase {
            Phase::Dispatch(index) => samples(&self.dispatches[index].uniforms),
            Phase::Draws => self.draws.iter().any(|draw| samples(&draw.uniforms)),
        }
    }

    pub fn stores_to(&self, target: TargetId) -> bool {
        self.stores.iter().any(|store| store.target == target)
    }

    /// The targets in which its shaders can see what was there before the pass.
    pub(super) fn inputs(&self) -> impl Iterator<Item = TargetId> {
        let sampled = self.phases().flat_map(|(phase, uniforms)| uniforms.sampled().map(move |target| (phase, target)));
        let kept = self.stores.iter().filter(|store| store.load == Load::Keep).map(|store| (store.phase, store.target));
        let is_stored_before = |phase, target| self.stores.iter().any(|it| it.target == target && it.phase < phase);
        sampled.chain(kept).filter(move |&(phase, target)| !is_stored_before(phase, target)).map(|(_, target)| target)
    }

    /// Makes the storage images of a phase ready, before its uniforms are updated.
    pub(super) fn begin_stores(
        &self,
        phase: Phase,
        run: Run,
        renderer: &Renderer,
        targets: &mut [SceneTarget],
    ) -> Result<()> {
        for &Store { target, load, .. } in self.stores.iter().filter(|store| store.phase == phase) {
            let keeps = load == Load::Keep || !run.is_first;
            let access = Access { keeps, is_sampled: self.samples_in(phase, target), samples: Samples::One };
            let texture = targets[target.0].begin_store(access)?;
            if !keeps {
                for layer in layers::each(texture) {
                    renderer.render(Pass::new().color(layer?, load), [])?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn end_stores(&self, phase: Phase, targets: &mut [SceneTarget]) {
        self.stores.iter().filter(|store| store.phase == phase).for_each(|store| targets[store.target.0].end_store());
    }
}
