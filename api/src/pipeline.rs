//! A shader and its fixed-function state, compiled together, with variants of the code for other textures.

use crate::compiler::Compiler;
use crate::{Rasterization, Result, Shader};
use parking_lot::Mutex;
use qlpipe_jit::state::{PipelineState, TextureState};
use qlpipe_mir::ResourceId;
use qlpipe_raster as engine;
use std::collections::BTreeMap;
use std::sync::Arc;

/// How many variants a pipeline keeps. A draw keeps its own for as long as it needs it.
const KEPT_VARIANTS: usize = 32;

/// Machine code for one shader under one state. Cloning is cheap, and any thread may draw with it.
#[derive(Clone)]
pub struct Pipeline {
    compiled: Arc<Compiled>,
    rasterization: Rasterization,
}

struct Compiled {
    shader: Shader,
    code: engine::Pipeline,
    /// The least recently used is first.
    variants: Mutex<Vec<Arc<engine::Pipeline>>>,
}

impl Pipeline {
    pub(crate) fn new(shader: Shader, code: engine::Pipeline, rasterization: Rasterization) -> Self {
        Self { compiled: Arc::new(Compiled { shader, code, variants: Mutex::default() }), rasterization }
    }

    /// The shader that it runs.
    pub fn shader(&self) -> &Shader {
        &self.compiled.shader
    }

    /// The state of its rasterizer.
    pub fn rasterization(&self) -> Rasterization {
        self.rasterization
    }

    /// The same code under another state of the rasterizer. Nothing is compiled.
    pub fn with_rasterization(&self, rasterization: Rasterization) -> Result<Self> {
        rasterization.check()?;
        Ok(Self { compiled: Arc::clone(&self.compiled), rasterization })
    }

    /// The code for the textures that it was built for. Its clones have it at the same address.
    pub(crate) fn code(&self) -> &engine::Pipeline {
        &self.compiled.code
    }

    /// The code for textures in these states. It is compiled if it is not among those kept.
    pub(crate) fn variant(
        &self,
        compiler: &Compiler,
        textures: BTreeMap<ResourceId, TextureState>,
    ) -> Result<Arc<engine::Pipeline>> {
        // Held while compiling, so that draws that want the same variant wait for it.
        let mut kept = self.compiled.variants.lock();
        let code = match kept.iter().position(|code| code.state().textures == textures) {
            Some(found) => kept.remove(found),
            None => {
                let state = PipelineState { textures, ..self.code().state().clone() };
                Arc::new(compiler.compile(self.shader(), state, self.code().host_bindings().clone())?)
            }
        };
        if kept.len() == KEPT_VARIANTS {
            kept.remove(0);
        }
        kept.push(Arc::clone(&code));
        Ok(code)
    }
}
