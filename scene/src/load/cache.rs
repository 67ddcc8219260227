//! The shaders and pipelines that have been compiled so far.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use qlpipe_api::{
    ColorTarget, Cull, Depth, DepthBias, Format, HostFunctions, Pipeline, Renderer, Result, Sampler, Samples, Shader,
    Stencil, Texture,
};

use super::FileStamp;

type Read<'a> = &'a dyn Fn(&Path) -> std::io::Result<Vec<u8>>;

/// Past this many, the oldest shader is forgotten, so that a program which generates shaders does not fill the memory.
const MAX_SHADERS: usize = 1024;

/// All that a pipeline is made from, besides its shader.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct State {
    pub targets: Vec<ColorTarget>,
    pub samples: Samples,
    /// A bit for each sample that fragments may not write.
    pub disabled_samples: u32,
    pub alpha_to_coverage: bool,
    pub depth: Option<Depth>,
    pub depth_bias: DepthBias,
    pub stencil: Option<Stencil>,
    pub cull: Cull,
    pub textures: Vec<(String, Format, Sampler)>,
}

pub(super) struct Cache {
    pub renderer: Arc<Renderer>,
    host_functions: HostFunctions,
    contents: Mutex<Contents>,
    /// The environment map that was last prefiltered, with the contents of its file if they are held in memory.
    pub environment: Mutex<Option<Environment>>,
}

type Environment = (FileStamp, Option<Arc<Vec<u8>>>, Texture);

#[derive(Default)]
struct Contents {
    entries: Vec<Entry>,
    compile_time: Duration,
}

struct Entry {
    /// The text of `variant.ql`, for a material shader; otherwise empty.
    variant: String,
    shader: Shader,
    /// The contents of each file that the compiler asked for. Missing ones count too, since a `.vert` may appear later.
    files: Vec<(PathBuf, Option<Vec<u8>>)>,
    pipelines: Vec<(State, Slot)>,
}

/// It is locked while its pipeline is compiled, so that other threads wait for that one and do not compile their own.
type Slot = Arc<Mutex<Option<Pipeline>>>;

impl Entry {
    fn is_for(&self, path: &Path, variant: &str) -> bool {
        self.variant == variant && self.shader.path() == path
    }

    fn is_current(&self, read: Read) -> bool {
        self.files.iter().all(|(path, contents)| read(path).ok() == *contents)
    }

    fn slot(&mut self, state: &State) -> Slot {
        let position = self.pipelines.iter().position(|(own, _)| own == state).unwrap_or_else(|| {
            self.pipelines.push((state.clone(), Slot::default()));
            self.pipelines.len() - 1
        });
        self.pipelines[position].1.clone()
    }

    fn holds(&self, shader: &Shader) -> bool {
        std::ptr::eq(self.shader.mir(), shader.mir())
    }
}

impl Cache {
    pub fn new(renderer: Arc<Renderer>, host_functions: HostFunctions) -> Self {
        Self { renderer, host_functions, contents: Mutex::default(), environment: Mutex::default() }
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn compile_time(&self) -> Duration {
        self.contents().compile_time
    }

    /// Compiles without holding the lock, so that threads can compile in parallel.
    fn timed<T>(&self, compile: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let compiled = compile();
        self.contents().compile_time += started.elapsed();
        compiled
    }

    /// The shader at `path`. If its source has changed, the cached shader and its pipelines are replaced.
    pub fn shader(&self, path: &Path, variant: &str, read: Read) -> Result<Shader> {
        let is_usable = |entry: &&Entry| entry.is_for(path, variant) && entry.is_current(read);
        if let Some(entry) = self.contents().entries.iter().find(is_usable) {
            return Ok(entry.shader.clone());
        }
        let files = RefCell::new(Vec::new());
        let recorded = |path: &Path| {
            let contents = read(path);
            files.borrow_mut().push((path.to_owned(), contents.as_ref().ok().cloned()));
            contents
        };
        let (shader, files) = (self.timed(|| Shader::open_with(path, &recorded))?, files.take());
        let entries = &mut self.contents().entries;
        // Another thread may have got there first, and have pipelines by now.
        if let Some(entry) = entries.iter().find(|entry| entry.is_for(path, variant) && entry.files == files) {
            return Ok(entry.shader.clone());
        }
        entries.retain(|entry| !entry.is_for(path, variant));
        entries.drain(..entries.len().saturating_sub(MAX_SHADERS - 1));
        entries.push(Entry { variant: variant.to_owned(), shader: shader.clone(), files, pipelines: Vec::new() });
        Ok(shader)
    }

    pub fn pipeline(&self, shader: &Shader, state: &State) -> Result<Pipeline> {
        let slot = self.contents().entries.iter_mut().find(|entry| entry.holds(shader)).map(|entry| entry.slot(state));
        let slot = slot.unwrap_or_default();
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pipeline) = &*slot {
            return Ok(pipeline.clone());
        }
        let builder = (self.renderer.pipeline(shader).host_functions(&self.host_functions))
            .targets(state.targets.iter().copied())
            .samples(state.samples)
            .sample_mask(!state.disabled_samples)
            .alpha_to_coverage(state.alpha_to_coverage)
            .depth(state.depth)
            .depth_bias(state.depth_bias)
            .stencil(state.stencil)
            .cull(state.cull);
        let textures = state.textures.iter();
        let builder =
            textures.fold(builder, |builder, (name, format, sampler)| builder.texture(name, *format, *sampler));
        let pipeline = self.timed(|| builder.build())?;
        Ok(slot.insert(pipeline).clone())
    }
}
