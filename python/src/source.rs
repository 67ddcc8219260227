//! An input that stays loaded, and what a frame of it gives to Python.

use std::path::{Path, PathBuf};

use glam::DMat4;
use pyo3::prelude::*;
use qlpipe_scene::camera::{self, Dataset};
use qlpipe_scene::image::{Format, Image, Samples};
use qlpipe_scene::model::Summary;
use qlpipe_scene::{BitDepth, Error, Export, Frame, OUTPUT, Pixels, Printout, Scene, SceneCache, Warning};

use crate::array::Array;
use crate::error::exception;
use crate::renderer::Renderer;
use crate::request::{Request, Shot};
use crate::worker::{self, Exclusive};

#[pyclass(frozen, module = "qlpipe._native")]
pub struct Source {
    input: PathBuf,
    cache: Exclusive<SceneCache>,
}

/// It becomes a `dict`.
#[derive(IntoPyObject)]
struct Rendered {
    color: Option<Array>,
    targets: Vec<(String, Array)>,
    /// Each is the contents of an `.npy` file.
    buffers: Vec<(String, Array)>,
    /// A `transforms.json` of one camera.
    camera: String,
    time: f64,
    object_names: Vec<String>,
    printed: Vec<String>,
    warnings: Vec<String>,
}

#[pymethods]
impl Source {
    #[new]
    fn new(input: PathBuf) -> Self {
        Self { cache: Exclusive::new(SceneCache::new(input.clone())), input }
    }

    /// Reads it as a model, and describes that in JSON.
    fn describe(&self, py: Python<'_>, renderer: &Renderer, request: &Request) -> PyResult<String> {
        let (loader, shot) = (renderer.loader.clone(), request.0.clone());
        let summary = worker::run(py, &renderer.loader, &self.cache, move |cache, _| {
            cache.model(&loader, &shot.settings).map(|model| Summary::of(model).to_json().to_string())
        });
        summary?.map_err(exception)
    }

    /// A scene that draws no picture also gives every buffer that it may have written, unless the request names some.
    fn render(&self, py: Python<'_>, renderer: &Renderer, request: &Request, number: u32) -> PyResult<Rendered> {
        let (loader, shot, input) = (renderer.loader.clone(), request.0.clone(), self.input.clone());
        let rendered = worker::run(py, &renderer.loader, &self.cache, move |cache, cancel| {
            let (scene, frame, printout) = cache.render(&loader, (&shot.settings, &shot.sequence), number, cancel)?;
            Rendered::take(scene, (&input, &shot), &frame, printout)
        });
        rendered?.map_err(exception)
    }
}

impl Rendered {
    fn take(
        scene: &mut Scene,
        (input, shot): (&Path, &Shot),
        frame: &Frame,
        printout: Printout,
    ) -> Result<Self, Error> {
        let mut names = shot.maps.clone();
        if names.is_empty() && !scene.has_picture() {
            names.extend(scene.written_buffer_names().map(str::to_owned));
        }
        let (mut targets, mut buffers) = (Vec::new(), Vec::new());
        for (at, name) in names.iter().enumerate() {
            if scene.buffer_names().any(|own| own == name) {
                buffers.push((name.clone(), scene.export_buffer(name)?.into()));
            } else if name != OUTPUT && !names[..at].contains(name) {
                // As in the command, 8 bits narrow only the picture: the other targets may hold data.
                let bit_depth = shot.bit_depth.filter(|&depth| depth == BitDepth::ThirtyTwo);
                let export = Export { format: Format::Npy, bit_depth, ..Export::default() };
                targets.push((name.clone(), scene.take(name, export)?.into()));
            }
        }
        let color = scene.has_picture().then(|| picture(scene, shot.bit_depth)).transpose()?;

        let time = shot.sequence.is_timed().then_some(frame.time);
        let shots = vec![camera::Shot { camera: scene.camera_of(frame)?, size: frame.size, time, files: [].into() }];
        let model_matrix = Some(scene.model_matrix()).filter(|&matrix| matrix != DMat4::IDENTITY);
        let (blank, omitted) = (printout.is_blank.then(|| Warning::blank(input, None)), printout.omitted);
        let more = (omitted > 0).then(|| format!("... and {omitted} more"));
        Ok(Self {
            color: color.map(Array::from),
            targets,
            buffers,
            camera: Dataset { shots, model_matrix, depth_step: None }.to_json(),
            time: frame.time,
            object_names: if names.iter().any(|name| name == "ids") {
                scene.object_names().to_vec()
            } else {
                Vec::new()
            },
            printed: printout.lines.into_iter().chain(more).collect(),
            warnings: scene.warnings().iter().chain(&blank).map(ToString::to_string).collect(),
        })
    }
}

/// As an `.npy` file would hold it, or for 16 bits a PNG.
fn picture(scene: &mut Scene, bit_depth: Option<BitDepth>) -> Result<Pixels, Error> {
    if bit_depth != Some(BitDepth::Sixteen) {
        return scene.take(OUTPUT, Export { format: Format::Npy, bit_depth, ..Export::default() });
    }
    let image = scene.export(OUTPUT, Export { bit_depth, ..Export::default() })?;
    let samples = Samples::U16(image.samples.to_u16().map_err(Error::msg)?.into_owned().into());
    Ok(Pixels::Converted(Image { width: image.width, height: image.height, channels: image.channels, samples }))
}
