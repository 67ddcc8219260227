//! Draws frames of a loaded scene, reads single pixels of them, and saves them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use glam::{DVec2, UVec2, Vec4};
use qlpipe_api::{CancelToken, Format, Image, Mipmaps, Scalar, StageTimes, Texture, Value};
use qlpipe_scene::camera::{Camera, Lens};
use qlpipe_scene::{Drag, Error, Frame, Printout, Scene, image};

use crate::orbit::Orbit;

/// All that decides what the window should show. Positions are in the window's pixels.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ViewState {
    pub size: UVec2,
    pub time: f64,
    pub time_step: f64,
    pub number: u32,
    pub mouse: Vec4,
    pub drag: Option<Drag>,
    pub orbit: Orbit,
    pub print_pixel: Option<UVec2>,
    /// Changes whenever the scene is loaded or a uniform is edited.
    pub revision: u64,
}

/// A frame to draw.
pub(crate) struct RenderRequest {
    pub state: ViewState,
    /// The picture's size, which for a draft is less than the window's.
    pub size: UVec2,
    pub edits: BTreeMap<String, Value>,
    pub cancel: CancelToken,
}

pub(crate) struct Picture {
    /// With straight alpha.
    pub texture: Texture,
    /// The scene's own, before the user's orbit.
    pub camera: Camera,
    pub cost: Cost,
}

/// What a frame took.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub total: Duration,
    pub stages: StageTimes,
}

impl Cost {
    /// The total, shared out between vertices, binning, rasterizing, shading and what one thread did alone.
    pub fn parts(&self) -> [Duration; 5] {
        let StageTimes { vertex, binning, raster, shading, serial, .. } = self.stages;
        let (work, serial) = ((vertex + binning + raster + shading).as_secs_f64(), serial.min(self.total));
        let share = |stage: Duration| (self.total - serial).mul_f64(stage.as_secs_f64() / work.max(f64::MIN_POSITIVE));
        [share(vertex), share(binning), share(raster), share(shading), serial]
    }

    /// The part that a smaller picture would not save.
    pub fn geometry(&self) -> Duration {
        self.parts()[..2].iter().sum()
    }
}

/// What there is at one pixel of the window.
pub(crate) struct Probe {
    pub pixel: UVec2,
    /// What a screenshot would hold.
    pub color: [u8; 4],
    /// The name of each target, and its channels as text.
    pub targets: Vec<(String, String)>,
    /// What the shaders printed there.
    pub printed: Vec<String>,
}

/// A scene, and what its last frame left.
pub(super) struct LoadedScene {
    input: PathBuf,
    scene: Scene,
    /// Absent unless the last frame ran to its end.
    last: Option<Finished>,
}

struct Finished {
    state: ViewState,
    picture: Image,
    printout: Printout,
}

/// The pixel of an image of `size` that is shown at `pixel` of the window.
fn scale_pixel(pixel: UVec2, window: UVec2, size: UVec2) -> UVec2 {
    ((2 * pixel + 1) * size / (2 * window)).min(size - 1)
}

/// A pinhole is measured in pixels, so it must shrink with the picture.
fn for_draft(camera: Camera, scale: DVec2) -> Camera {
    match camera.lens {
        Lens::Pinhole { focal, center } if scale != DVec2::ONE => {
            Camera { lens: Lens::Pinhole { focal: focal * scale, center: (center + 0.5) * scale - 0.5 }, ..camera }
        }
        _ => camera,
    }
}

impl LoadedScene {
    pub fn new(input: &Path, scene: Scene) -> Self {
        Self { input: input.to_owned(), scene, last: None }
    }

    pub fn draw(&mut self, RenderRequest { state, size, edits, cancel }: &RenderRequest) -> Result<Picture, Error> {
        self.last = None;
        edits.iter().try_for_each(|(name, value)| self.scene.set(name, value.clone()))?;
        let started = Instant::now();
        let (camera, scale) = (self.scene.camera_at(state.size, state.time)?, size.as_vec2() / state.size.as_vec2());
        let frame = Frame {
            time: state.time,
            number: state.number,
            interval: state.time_step,
            mouse: state.mouse * scale.extend(1.0).extend(1.0),
            drag: state.drag.map(|drag| Drag { start: drag.start * scale, end: drag.end * scale, ..drag }),
            camera: Some(for_draft(state.orbit.apply(camera), scale.as_dvec2())),
            cancel: cancel.clone(),
            print_pixels: vec![scale_pixel(state.print_pixel.unwrap_or_default(), state.size, *size)],
            is_timed: true,
            ..Frame::new(*size)
        };
        let printout = self.scene.render(&frame)?;
        let cost = Cost { total: started.elapsed(), stages: printout.times };

        let exported = self.scene.picture()?;
        let pixels = exported.to_rgba8().map_err(|cause| Error::msg(format!("cannot show the output: {cause}")))?;
        let picture = Image::from_pixels(exported.width, exported.height, Format::Rgba8, &pixels)?;
        let texture = Texture::new(&picture, Mipmaps::None)?;
        self.last = Some(Finished { state: *state, picture, printout });
        Ok(Picture { texture, camera, cost })
    }

    pub fn probe(&self, pixel: UVec2) -> Option<Probe> {
        let Finished { state, picture, printout } = self.last.as_ref()?;
        let words = |image: &Image| {
            let (at, format) = (scale_pixel(pixel, state.size, image.size()), image.format());
            format.read(&image.bytes()[(at.y * image.size().x + at.x) as usize * format.bytes()..])
        };
        let target = |name: &str| {
            let image = self.scene.image(name).ok()?;
            Some((name.to_owned(), channels(image.format(), words(image))))
        };
        Some(Probe {
            pixel,
            color: words(picture)[0].to_le_bytes(),
            targets: self.scene.target_names().filter_map(target).collect(),
            printed: if state.print_pixel == Some(pixel) { printout.lines.clone() } else { Vec::new() },
        })
    }

    /// Writes `NAME-1.png` in the working folder, or the first name after it that is free.
    pub fn save(&mut self, request: &RenderRequest) -> Result<PathBuf, Error> {
        self.draw(request)?;
        let stem = self.input.file_stem().unwrap_or_default().to_string_lossy();
        let mut names = (1u64..).map(|number| PathBuf::from(format!("{stem}-{number}.png")));
        let path = names.find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
        image::write(&path, &self.scene.picture()?)?;
        Ok(path)
    }
}

/// The stored values of a pixel, with bytes as fractions.
fn channels(format: Format, pixel: [u32; 4]) -> String {
    let words = format.decode(pixel);
    let channel = |at: usize| match format.scalar() {
        _ if format.is_packed() => format!("{:.3}", format.unpack(pixel)[at] as f32 / 255.0),
        Scalar::F32 => format!("{:.4}", f32::from_bits(words[at])),
        Scalar::I32 => words[at].cast_signed().to_string(),
        _ => words[at].to_string(),
    };
    (0..format.channels()).map(channel).collect::<Vec<_>>().join(" ")
}
