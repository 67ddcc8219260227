//! Code for the textures that a draw has bound, where they differ from those that its pipeline was built for.

use crate::error::require;
use crate::pipeline::Compiled;
use crate::{Filters, Renderer, Result, Sampler, Wrap};
use parking_lot::Mutex;
use qlpipe_jit::state::{PipelineState, TextureState};
use qlpipe_mir::ResourceId;
use qlpipe_raster as engine;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// How many variants a pipeline keeps. A draw keeps its own for as long as it needs it.
const KEPT: usize = 32;

/// A pipeline's variants, from the one that was asked for longest ago.
#[derive(Default)]
pub(crate) struct Variants(Mutex<Vec<Arc<engine::Pipeline>>>);

impl Compiled {
    /// The code for textures in these states. It is compiled if it is not among those kept.
    pub fn variant(
        &self,
        renderer: &Renderer,
        textures: BTreeMap<ResourceId, TextureState>,
    ) -> Result<Arc<engine::Pipeline>> {
        // Held while compiling, so that draws that want the same variant wait for it.
        let mut kept = self.variants.0.lock();
        let code = match kept.iter().position(|code| code.state().textures == textures) {
            Some(found) => kept.remove(found),
            None => {
                let state = PipelineState { textures, ..self.code.state().clone() };
                let bindings = self.code.host_bindings().clone();
                let code =
                    self.shader.compile_pipeline(state, bindings, renderer.machine(), renderer.cache.as_ref())?;
                renderer.compilations.fetch_add(1, Ordering::Relaxed);
                Arc::new(code)
            }
        };
        if kept.len() == KEPT {
            kept.remove(0);
        }
        kept.push(Arc::clone(&code));
        Ok(code)
    }
}

/// Checks the sampler of the texture called `name`.
pub(crate) fn check_sampler(name: &str, sampler: Sampler) -> Result<()> {
    let Sampler { filter, wrap, lod_bias, lod_range: [least, greatest], unnormalized, .. } = sampler;
    let probes = Filters::from(filter).anisotropy;
    require!((1..=16).contains(&probes), "the anisotropy of `{name}` must be from 1 to 16, not {probes}");
    require!(lod_bias.is_finite(), "the level of detail of `{name}` cannot have the bias {lod_bias}");
    require!(
        least.is_finite() && least <= greatest,
        "the level of detail of `{name}` cannot run from {least} to {greatest}"
    );
    require!(
        !unnormalized || wrap.iter().all(|wrap| matches!(wrap, Wrap::Clamp | Wrap::Border)),
        "`{name}` has unnormalized coordinates, so it must clamp or have a border"
    );
    Ok(())
}
