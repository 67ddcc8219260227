//! The Qlang files that are built into qlpipe, by their paths within this crate.

use std::path::Path;

macro_rules! embed {
    ($($path:literal,)*) => {
        &[$(($path, include_str!(concat!("../", $path))),)*]
    };
}

const FILES: &[(&str, &str)] = embed![
    "gallery/aurora.ql",
    "gallery/clouds.ql",
    "gallery/hyperbolic.ql",
    "gallery/lib/camera.ql",
    "gallery/lib/noise.ql",
    "gallery/mandelbrot.ql",
    "gallery/marbles.ql",
    "gallery/ocean.ql",
    "gallery/planet.ql",
    "gallery/raymarch.ql",
    "gallery/rose_window.ql",
    "gallery/voxels.ql",
    "model/anisotropy.ql",
    "model/brdf.ql",
    "model/display.ql",
    "model/ground/heights.ql",
    "model/ground/occlusion.ql",
    "model/ground/shadow.ql",
    "model/iridescence.ql",
    "model/layered.ql",
    "model/lighting.ql",
    "model/mapping.ql",
    "model/maps.ql",
    "model/material.ql",
    "model/plain.ql",
    "model/prefilter/convolve.ql",
    "model/prefilter/face.ql",
    "model/prefilter/unwrap.ql",
    "model/sheen.ql",
    "model/studio.ql",
    "model/textured.ql",
    "model/transform.ql",
    "model/transmission.ql",
    "model/variant.ql",
    "model/wireframe.ql",
];

/// The text of a file such as `gallery/clouds.ql`.
pub fn source(path: &Path) -> Option<&'static str> {
    FILES.iter().find(|(own, _)| Path::new(own) == path).map(|&(_, text)| text)
}

/// The name and path of each shader that can be rendered by name: those directly in `gallery/`.
pub fn gallery() -> impl Iterator<Item = (&'static str, &'static Path)> {
    FILES.iter().filter_map(|&(path, _)| {
        let name = path.strip_prefix("gallery/")?.strip_suffix(".ql")?;
        (!name.contains('/')).then_some((name, Path::new(path)))
    })
}
