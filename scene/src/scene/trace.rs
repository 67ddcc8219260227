//! Follows one pixel through the passes of a frame.

use glam::UVec2;
use qlpipe_api::{Fragment, Shader, Texel};

use super::{Extent, Frame, Scene, ScenePass, SceneTarget, TargetId, target};
use crate::error::{Error, Result};

/// What happened at one pixel of a frame.
pub struct Trace {
    /// The passes that draw the pixel, in order. One of a fixed size of its own, such as a shadow map, does not.
    pub passes: Vec<PassTrace>,
    /// What stopped the frame, in the last of those passes or after it.
    pub failure: Option<Error>,
}

/// What happened at the pixel in one pass.
pub struct PassTrace {
    /// The position of the pass in the scene.
    pub index: usize,
    /// The pixel, in the pass's own size.
    pub pixel: UVec2,
    /// The shader of each draw. A model's translucent surfaces come last, cut into draws from back to front.
    pub shaders: Vec<Shader>,
    /// What touched the pixel, in drawing order.
    pub fragments: Vec<Fragment>,
    /// The name of each target, and what the traced fragments left in it.
    pub results: Vec<(String, Texel)>,
}

impl Scene {
    /// Renders a frame, and then draws one of its pixels again, step by step. Each fragment keeps up to `steps` steps.
    pub fn trace(&mut self, frame: &Frame, pixel: UVec2, steps: usize) -> Result<Trace> {
        if !pixel.cmplt(frame.size).all() {
            let (size, UVec2 { x, y }) = (frame.size, pixel);
            return Err(Error::msg(format!("there is no pixel {x},{y} in a picture of {}x{}", size.x, size.y)));
        }
        self.check_work(frame.size, 0)?;
        if let Some(number) = frame.number.checked_sub(1).filter(|_| self.has_feedback()) {
            self.render(&Frame { number, time: frame.time_of(number), ..frame.clone() })?;
        }
        // This also gives each draw its uniforms, and the textures that earlier passes drew.
        self.is_traced = true;
        let failure = self.render(frame).err();
        self.is_traced = false;
        target::allocate(&mut self.targets, frame.size)?;
        let mut scratch: Vec<_> = self.targets.iter().map(SceneTarget::scratch).collect();

        let mut passes = Vec::new();
        for (index, pass) in self.passes.iter().enumerate().take(self.passes_begun) {
            match self.trace_pass(index, pass, &mut scratch, frame, pixel, steps) {
                Err(_) if failure.is_some() => break,
                traced => passes.extend(traced?),
            }
        }
        Ok(Trace { passes, failure })
    }

    fn trace_pass(
        &self,
        index: usize,
        pass: &ScenePass,
        scratch: &mut [SceneTarget],
        frame: &Frame,
        pixel: UVec2,
        steps: usize,
    ) -> Result<Option<PassTrace>> {
        let is_apart = |TargetId(at)| matches!(self.targets[at].extent, Extent::Fixed(size) if size != frame.size);
        if pass.targets().all(is_apart) {
            return Ok(None);
        }
        let view = pass.view(self.camera_of(frame), self.space, &self.targets, frame.size);
        let pixel = ((pixel.as_dvec2() + 0.5) * view.size.as_dvec2() / frame.size.as_dvec2()).as_uvec2();
        let sequence: Vec<_> = pass.sequence(&view)?.collect();
        let draws = || sequence.iter().map(|(_, draw)| draw.as_ref());
        let mut surfaces = pass.begin(scratch, false)?;
        let attached = pass.attach(frame, &view, &mut surfaces).filter(|_| pass.covers(pixel));
        let fragments = attached.map(|own| self.renderer.trace(own.print_limit(steps), draws(), pixel)).transpose()?;
        pass.end(scratch, surfaces)?;
        let Some(fragments) = fragments else { return Ok(None) };
        let mut results = Vec::new();
        for target in pass.targets().map(|TargetId(at)| &scratch[at]) {
            results.extend(target.image()?.texel(pixel).map(|texel| (target.name.clone(), texel)));
        }
        let shaders = draws().map(|draw| draw.pipeline().shader().clone()).collect();
        Ok(Some(PassTrace { index, pixel, shaders, fragments, results }))
    }
}
