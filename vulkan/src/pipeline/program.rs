//! What pipelines with the same stages share: the translation of those to MIR, and its variants.

use super::linked_shader::{LinkedShader, explain};
use super::size_check;
use super::stage::{Multisampling, StageSource};
use super::variant::Variant;
use crate::ffi::Result;
use crate::heap;
use crate::settings::Settings;
use crate::status::report;
use ash::vk;
use parking_lot::Mutex;
use qlpipe_jit::Error;
use qlpipe_jit::abi::SUBPIXEL_BITS;
use qlpipe_jit::state::PipelineState;
use qlpipe_mir::Type;
use qlpipe_spirv::{Bindings, Options};
use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How many variants a program keeps. A command buffer keeps its own for as long as it needs them.
const KEPT_VARIANTS: usize = 64;

pub(crate) struct Program {
    pub linked: Arc<LinkedShader>,
    /// The least recently used is first.
    variants: Mutex<Vec<Arc<Variant>>>,
}

impl Program {
    pub(super) fn translate(
        settings: &Settings,
        stages: Vec<StageSource>,
        multisampling: Multisampling,
    ) -> Result<Self> {
        static COUNT: AtomicUsize = AtomicUsize::new(1);
        let name = format!("pipeline-{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let in_pixels = |position: &[i32; 2]| position.map(|steps| steps as f32 / (1 << SUBPIXEL_BITS) as f32);
        let options = Options {
            sample_positions: &multisampling.samples.positions().iter().map(in_pixels).collect::<Vec<_>>(),
            shades_samples: multisampling.shades_samples,
            checks: settings.is_checked,
            ..Options::new(&qlpipe_lang::StandardLibrary, Bindings::BySlot)
        };
        let translate =
            || Ok(qlpipe_spirv::translate(&stages.iter().map(StageSource::stage).collect::<Vec<_>>(), &options));
        // The calling thread may have a small stack.
        let translated = qlpipe_jit::on_deep_stack(translate).map_err(heap::exhausted)?;
        let translation = translated.map_err(|diagnostic| {
            report(format_args!("cannot create a pipeline: {}", explain(&name, &name, &stages, &diagnostic)));
            vk::Result::ERROR_UNKNOWN
        })?;
        let (shader, slots) = (Arc::new(translation.shader), translation.slots);
        let linked =
            Arc::new(LinkedShader { name, label: Mutex::default(), shader, slots, reported: Mutex::default(), stages });
        size_check::check(&linked.shader, settings.machine).map_err(|error| match error {
            Error::Memory(cause) => heap::exhausted(cause),
            Error::ExecutableMemory(cause) if cause.kind() == ErrorKind::OutOfMemory => heap::exhausted(cause),
            error => {
                report(format_args!("cannot create a pipeline: {}", linked.explain_error(&error)));
                vk::Result::ERROR_UNKNOWN
            }
        })?;
        Ok(Self { linked, variants: Mutex::default() })
    }

    /// Whether its code depends on the images and samplers that are bound.
    pub(super) fn has_images(&self) -> bool {
        self.linked.shader.resources.values().any(|resource| matches!(resource.ty, Type::Texture(_)))
    }

    /// The variant for a state. It may have no code yet.
    pub fn variant(&self, state: PipelineState) -> Arc<Variant> {
        let state = PipelineState { waives_size_limits: true, ..state };
        let mut kept = self.variants.lock();
        let variant = match kept.iter().rposition(|variant| variant.state == state) {
            Some(found) => kept.remove(found),
            None => Arc::new(Variant::new(Arc::clone(&self.linked), state)),
        };
        if kept.len() == KEPT_VARIANTS {
            kept.remove(0);
        }
        kept.push(Arc::clone(&variant));
        variant
    }
}
