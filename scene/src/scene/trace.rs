//! Follows one pixel through the passes of a frame.

use glam::UVec2;
use qlpipe_api::{Fragment, Image, Shader, Texel};

use super::{Extent, Frame, Scene, ScenePass, TargetId, target};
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
        target::allocate(&mut self.targets, frame.size)?;
        let mut images: Vec<Option<Image>> = self.targets.iter().map(|target| target.image.clone()).collect();
        // This also gives each draw its uniforms, and the textures that earlier passes drew.
        let failure = self.render(frame).err();
        target::allocate(&mut self.targets, frame.size)?;

        let mut passes = Vec::new();
        for (index, pass) in self.passes.iter().enumerate().take(self.passes_begun) {
            match self.trace_pass(index, pass, &mut images, frame, pixel, steps) {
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
        images: &mut [Option<Image>],
        frame: &Frame,
        pixel: UVec2,
        steps: usize,
    ) -> Result<Option<PassTrace>> {
        let is_apart = |TargetId(at)| matches!(self.targets[at].extent, Extent::Fixed(size) if size != frame.size);
        if pass.targets().all(is_apart) {
            return Ok(None);
        }
        let mut own: Vec<Image> = pass.targets().filter_map(|TargetId(at)| images[at].take()).collect();
        let pixel = ((pixel.as_dvec2() + 0.5) * own[0].size().as_dvec2() / frame.size.as_dvec2()).as_uvec2();
        let view = pass.view(self.camera_of(frame), self.space, &self.targets, frame.size);
        let sequence: Vec<_> = pass.sequence(&view)?.collect();
        let draws = || sequence.iter().map(|(_, draw)| draw.as_ref());
        let fragments = self.renderer.trace(pass.attach(frame, &mut own).print_limit(steps), draws(), pixel)?;
        let mut results = Vec::new();
        for (TargetId(at), image) in pass.targets().zip(own) {
            results.extend(image.texel(pixel).map(|texel| (self.targets[at].name.clone(), texel)));
            images[at] = Some(image);
        }
        let shaders = draws().map(|draw| draw.pipeline().shader().clone()).collect();
        Ok(Some(PassTrace { index, pixel, shaders, fragments, results }))
    }
}
