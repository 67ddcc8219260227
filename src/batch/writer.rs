//! Writes each frame to its outputs, and renames the files into place only when all of them are complete.

use std::sync::RwLockReadGuard;

use qlpipe::scene::image::{self, Animation, Samples};
use qlpipe::scene::{AtomicFile, Scene};

use super::output::cannot_write;
use super::{Job, Output, Sources};
use crate::console::{self, Outcome, Stop};
use crate::interrupt;

/// Writes the frames of one job. Dropping it unfinished leaves no part of an animation behind.
pub struct Writer<'a> {
    job: &'a Job,
    sources: &'a Sources<'a>,
    outputs: Vec<(&'a Output, Option<Animation>)>,
    /// Declared after `outputs`, so that it is dropped after their temporary files.
    _interrupt: Option<RwLockReadGuard<'static, ()>>,
}

impl<'a> Writer<'a> {
    pub fn new(
        outputs: &'a [Output],
        job: &'a Job,
        sources: &'a Sources<'a>,
        scene: &Scene,
        frames: u32,
        fps: f64,
    ) -> Outcome<Self> {
        outputs.iter().try_for_each(|output| output.check(scene))?;
        let guard = outputs.iter().any(Output::is_animated).then(interrupt::defer);
        let start = |output: &'a Output| {
            let create = || Outcome::Ok(Animation::create(&output.prepare(job, 0, scene, sources)?, frames, fps)?);
            Ok((output, output.is_animated().then(create).transpose()?))
        };
        Ok(Self { job, sources, outputs: outputs.iter().map(start).collect::<Outcome<_>>()?, _interrupt: guard })
    }

    /// Writes the frame that `scene` holds. Its files take their names only once all of them are whole.
    pub fn push(&mut self, scene: &Scene, frame: u32) -> Outcome {
        let (mut stills, has_files) = (Vec::new(), self.outputs.len() > 1);
        for (output, animation) in &mut self.outputs {
            if output.is_buffer(scene) {
                stills.push((
                    output.prepare(self.job, frame, scene, self.sources)?,
                    scene.export_buffer(&output.target)?,
                ));
                continue;
            }
            let image = scene.export(&output.target, output.export)?;
            match (animation, output.is_raw(), &image.samples) {
                (Some(animation), ..) => animation.push(&image)?,
                (None, true, Samples::U8(bytes)) => match console::write(bytes) {
                    Err(Stop::Status(_)) if has_files => {
                        return Err(Stop::failed("standard output was closed before the other outputs were finished"));
                    }
                    written => written?,
                },
                (None, true, _) => return Err(Stop::failed("only 8-bit colour can go raw to standard output")),
                (None, ..) => {
                    let path = output.prepare(self.job, frame, scene, self.sources)?;
                    let bytes =
                        image::encode(&image, output.export.format).map_err(|cause| cannot_write(&path, cause))?;
                    stills.push((path, bytes));
                }
            }
        }
        let _interrupt = interrupt::defer();
        commit_together(stills.iter().map(|(path, bytes)| AtomicFile::holding(path, bytes)))
    }

    pub fn finish(self) -> Outcome {
        commit_together(self.outputs.into_iter().filter_map(|(_, animation)| animation).map(Animation::close))
    }
}

fn commit_together(files: impl Iterator<Item = Result<AtomicFile, qlpipe::scene::Error>>) -> Outcome {
    Ok(files.collect::<Result<Vec<_>, _>>()?.into_iter().try_for_each(AtomicFile::commit)?)
}
