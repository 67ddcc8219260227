//! The exceptions, and which one an error becomes.

use pyo3::exceptions::{PyException, PyMemoryError};
use pyo3::{PyErr, create_exception};

create_exception!(
    qlpipe,
    Error,
    PyException,
    "An input could not be read or drawn. The message names the cause and the place."
);
create_exception!(
    qlpipe,
    ShaderError,
    Error,
    "A shader is wrong, or it faulted. The message shows the line of source."
);

pub fn exception(error: impl Into<qlpipe_scene::Error>) -> PyErr {
    let error = error.into();
    match error.renderer_error() {
        Some(qlpipe_api::Error::OutOfMemory(_)) => PyMemoryError::new_err(error.to_string()),
        Some(cause) if cause.source_errors().is_some() => ShaderError::new_err(error.to_string()),
        _ => Error::new_err(error.to_string()),
    }
}
