//! Files and models that Python gives from memory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::pod_collect_to_vec;
use glam::{DVec3, Vec2, Vec3, Vec4};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use qlpipe_scene::Error;
use qlpipe_scene::image::Image;
use qlpipe_scene::model::{Arrays, InMemory, Memory, Model};

use crate::renderer::Renderer;
use crate::worker::{self, Exclusive};

#[pyclass(frozen, module = "qlpipe._native")]
pub struct Held(InMemory);

/// The bytes of contiguous arrays: `f64` positions, `u32` indices, and otherwise `f32`. `texture` is an `.npy` file.
#[derive(FromPyObject)]
struct MeshBytes {
    positions: PyBackedBytes,
    corners: usize,
    indices: PyBackedBytes,
    normals: PyBackedBytes,
    colors: PyBackedBytes,
    uvs: PyBackedBytes,
    texture: Option<PyBackedBytes>,
}

impl MeshBytes {
    fn to_arrays(&self) -> Result<Arrays, Error> {
        let texture = self.texture.as_deref().map(|file| Image::from_npy(Path::new("texture"), Some(file)));
        Ok(Arrays {
            positions: pod_collect_to_vec::<_, [f64; 3]>(&self.positions).into_iter().map(DVec3::from).collect(),
            corners: self.corners,
            indices: pod_collect_to_vec(&self.indices),
            normals: pod_collect_to_vec::<_, [f32; 3]>(&self.normals).into_iter().map(Vec3::from).collect(),
            colors: pod_collect_to_vec::<_, [f32; 4]>(&self.colors).into_iter().map(Vec4::from).collect(),
            uvs: pod_collect_to_vec::<_, [f32; 2]>(&self.uvs).into_iter().map(Vec2::from).collect(),
            texture: texture.transpose()?.map(Image::into_rgba),
        })
    }
}

#[pymethods]
impl Held {
    #[staticmethod]
    fn file(contents: &[u8]) -> PyResult<Self> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(contents.len()).map_err(|cause| PyMemoryError::new_err(cause.to_string()))?;
        bytes.extend_from_slice(contents);
        Ok(Self(InMemory::Bytes(bytes.into())))
    }

    #[staticmethod]
    fn mesh(py: Python<'_>, renderer: &Renderer, mesh: MeshBytes) -> PyResult<Self> {
        let invalid = |error: Error| PyValueError::new_err(error.to_string());
        let arrays = mesh.to_arrays().map_err(invalid)?;
        let model = worker::run(py, &renderer.loader, &Exclusive::new(()), |(), _| Model::from_arrays(arrays))?;
        Ok(Self(InMemory::Model(Arc::new(model.map_err(invalid)?))))
    }
}

/// From a `dict` of [`Held`]s by name.
pub fn memory(files: &Bound<'_, PyAny>) -> PyResult<Memory> {
    let files: BTreeMap<PathBuf, Bound<'_, Held>> = files.extract()?;
    Ok(Memory(files.into_iter().map(|(name, held)| (name, held.get().0.clone())).collect()))
}
