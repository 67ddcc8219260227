//! The threads and the compiled code that all calls share.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use pyo3::prelude::*;
use qlpipe_api::Width;
use qlpipe_scene::{Loader, image};

use crate::error::exception;
use crate::options::{Options, Value, invalid, whole};
use crate::worker::{self, Exclusive};

#[pyclass(frozen, module = "qlpipe._native")]
pub struct Renderer {
    pub loader: Loader,
}

#[pymethods]
impl Renderer {
    #[new]
    fn new(options: BTreeMap<String, Value<'_>>) -> PyResult<Self> {
        let options = Options::new(options);
        let threads = options.read("threads", |count| whole(count, 1..=u32::MAX))?;
        let threads = threads.and_then(|count| NonZeroUsize::new(count as usize));
        let width =
            options.read("bits", |bits| whole(bits, 128..=512)?.to_string().parse::<Width>().map_err(invalid))?;
        let loop_budget = options.read("loop_budget", |budget| whole(budget, 0..=u32::MAX))?;
        // Without a count, a renderer takes rayon's global pool, which has no threads in a forked process.
        let is_counted = std::env::var_os("QLPIPE_THREADS").is_some_and(|count| !count.is_empty());
        let cores = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let (threads, defaults) = (threads.or_else(|| (!is_counted).then(cores)), qlpipe_api::Options::default());
        let options = qlpipe_api::Options {
            width,
            threads,
            loop_budget: loop_budget.unwrap_or(defaults.loop_budget),
            ..defaults
        };
        Ok(Self { loader: Loader::new(qlpipe_api::Renderer::with_options(options).map_err(exception)?) })
    }

    #[getter]
    fn name(&self) -> String {
        self.loader.renderer().to_string()
    }

    /// `array` is the contents of an `.npy` file.
    fn write_image(&self, py: Python<'_>, path: PathBuf, array: &[u8]) -> PyResult<()> {
        let pixels = image::Image::from_npy("array".as_ref(), Some(array));
        let pixels = pixels.map_err(|error| invalid(error.cause))?;
        worker::run(py, &self.loader, &Exclusive::new(()), move |(), _| image::write(&path, &pixels))?
            .map_err(exception)
    }
}
