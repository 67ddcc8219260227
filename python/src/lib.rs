//! `qlpipe._native`: what the Python package needs of the safe API. `qlpipe/_native.pyi` gives its types.
//!
//! Arrays come in as the contents of `.npy` files, so they are read by the code that reads the command's.

mod array;
mod error;
mod held;
mod options;
mod renderer;
mod request;
mod source;
mod worker;

use pyo3::prelude::*;

#[pymodule(gil_used = true)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("Error", py.get_type::<error::Error>())?;
    module.add("ShaderError", py.get_type::<error::ShaderError>())?;
    module.add_class::<array::Array>()?;
    module.add_class::<held::Held>()?;
    module.add_class::<renderer::Renderer>()?;
    module.add_class::<request::Request>()?;
    module.add_class::<source::Source>()?;
    worker::guard_forks_and_exit(module)
}
