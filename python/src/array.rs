//! Memory that NumPy takes as it is, through its array interface.

use std::any::Any;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use qlpipe_scene::Pixels;
use qlpipe_scene::image::{Channels, Image, Samples};

/// An `ndarray` that is made from this keeps it as its `base`. Rust does not touch the memory again until it is freed.
#[pyclass(frozen, module = "qlpipe._native")]
pub struct Array {
    _owner: Box<dyn Any + Send + Sync>,
    address: usize,
    shape: Vec<usize>,
    /// In NumPy's notation.
    dtype: &'static str,
}

fn own<T: Send + Sync + 'static>(mut values: Vec<T>) -> (usize, Box<dyn Any + Send + Sync>) {
    (values.as_mut_ptr().expose_provenance(), Box::new(values))
}

impl From<Vec<u8>> for Array {
    fn from(bytes: Vec<u8>) -> Self {
        let (shape, (address, owner)) = (vec![bytes.len()], own(bytes));
        Self { _owner: owner, address, shape, dtype: "|u1" }
    }
}

impl From<Pixels> for Array {
    fn from(pixels: Pixels) -> Self {
        let (Pixels::Converted(image) | Pixels::Drawn(image, _)) = &pixels;
        let mut shape = vec![image.height as usize, image.width as usize];
        shape.extend((image.channels != Channels::Gray).then(|| image.channels.count()));
        let dtype = match image.samples {
            Samples::U8(_) => "|u1",
            Samples::U16(_) => "=u2",
            Samples::U32(_) => "=u4",
            Samples::F32(_) => "=f4",
        };
        let (address, owner) = match pixels {
            Pixels::Converted(Image { samples: Samples::U8(values), .. }) => own(values.into_owned()),
            Pixels::Converted(Image { samples: Samples::U16(values), .. }) => own(values.into_owned()),
            Pixels::Converted(Image { samples: Samples::U32(values), .. }) => own(values.into_owned()),
            Pixels::Converted(Image { samples: Samples::F32(values), .. }) => own(values.into_owned()),
            Pixels::Drawn(_, mut target) => {
                (target.words_mut().as_mut_ptr().expose_provenance(), Box::new(target) as _)
            }
        };
        Self { _owner: owner, address, shape, dtype }
    }
}

#[pymethods]
impl Array {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (interface, is_read_only) = (PyDict::new(py), false);
        interface.set_item("version", 3)?;
        interface.set_item("shape", PyTuple::new(py, &self.shape)?)?;
        interface.set_item("typestr", self.dtype)?;
        interface.set_item("data", (self.address, is_read_only))?;
        Ok(interface)
    }
}
