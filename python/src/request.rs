//! What a call asks to be drawn. Its options are those of `qlpipe render`, and become the same settings.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{DVec3, UVec2, Vec4};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyRange;
use qlpipe_api::{MAX_SIZE, Samples};
use qlpipe_scene::camera::{Lens, Side, TransformsFile, Viewpoint, Views, named_axis};
use qlpipe_scene::{Assignment, BitDepth, Look, Sequence, Settings};

use crate::error::exception;
use crate::held::memory;
use crate::options::{Options, Value, invalid, name_or_number, number, numbers, point, whole};

const LAST_FRAME: u32 = Sequence::MAX_FRAMES - 1;

/// Each option, with those that cannot go with it.
const CONFLICTS: [(&str, &[&str]); 9] = [
    ("view", &["azimuth", "elevation", "eye"]),
    ("eye", &["azimuth", "elevation"]),
    ("pose", &["view", "azimuth", "elevation", "up", "eye", "target"]),
    ("fov", &["orthographic", "ortho_height"]),
    ("intrinsics", &["fov", "orthographic", "ortho_height"]),
    ("views", &["turntable", "camera", "pose"]),
    ("elevations", &["elevation", "view"]),
    ("frame", &["frames"]),
    ("mesh", &["shader"]),
];

pub struct Shot {
    pub settings: Settings,
    pub sequence: Sequence,
    /// The targets and buffers that are wanted besides the picture.
    pub maps: Vec<String>,
    pub bit_depth: Option<BitDepth>,
}

#[pyclass(frozen, module = "qlpipe._native")]
pub struct Request(pub Arc<Shot>);

#[pymethods]
impl Request {
    /// `files` is what the options name that is not on the disk.
    #[new]
    fn new(options: BTreeMap<String, Value<'_>>, files: &Value<'_>) -> PyResult<Self> {
        let options = Options::new(options);
        CONFLICTS.into_iter().try_for_each(|(name, others)| options.exclude(name, others))?;
        let (viewpoint, up) = viewpoint(&options)?;
        let views = views(&options, viewpoint)?;
        let sequence = sequence(&options, views.as_ref())?;
        let maps: Vec<String> = options.read("maps", |names| names.extract())?.unwrap_or_default();
        let bit_depth = options.read("bit_depth", bit_depth)?;
        let path = |name| options.read(name, |path| path.extract::<PathBuf>());
        let settings = Settings {
            size: options.read("size", size)?,
            samples: options.read("samples", samples)?,
            uniforms: options.read("uniforms", assignments)?.unwrap_or_default(),
            mesh: path("mesh")?,
            shader: path("shader")?,
            look: Look {
                environment: path("environment")?,
                up,
                has_ground_shadow: options.flag("ground_shadow")?,
                has_wireframe: options.flag("wireframe")?,
                is_clay: options.flag("clay")?,
                material_shader: None,
            },
            viewpoint,
            camera: options.read("camera", name_or_number)?,
            views,
            normalizes: options.flag("normalize")?,
            animation: options.read("animation", name_or_number)?,
            pose: sequence.pose(),
            has_maps: !maps.is_empty(),
            background: options.read("background", color)?,
            is_deep: matches!(bit_depth, Some(BitDepth::Sixteen | BitDepth::ThirtyTwo)),
            is_linear: bit_depth == Some(BitDepth::ThirtyTwo),
            root: path("root")?,
            variant: options.read("variant", |name| name.extract())?,
            memory: memory(files)?,
            ..Settings::default()
        };
        options.finish()?;
        Ok(Self(Arc::new(Shot { settings, sequence, maps, bit_depth })))
    }

    /// The number of the first frame, and that after the last.
    #[getter]
    fn numbers(&self) -> (u32, u32) {
        let Range { start, end } = self.0.sequence.numbers();
        (start, end)
    }
}

/// Also gives the world's vertical, which a pose does not.
fn viewpoint(options: &Options<'_>) -> PyResult<(Viewpoint, Option<DVec3>)> {
    let side = options.read("view", |name| name.extract::<String>()?.parse::<Side>().map_err(invalid))?;
    let (azimuth, elevation) = side.map(Side::angles).unzip();
    let (is_parallel, height) = (options.flag("orthographic")?, options.read("ortho_height", number)?);
    let pinhole = options.read("intrinsics", |matrix| Lens::from_opencv(&numbers(matrix)?).map_err(invalid))?;
    let perspective = options.read("fov", number)?.map(Lens::Perspective);
    let given = Viewpoint {
        eye: options.read("eye", point)?,
        target: options.read("target", point)?,
        up: options.read("up", axis)?,
        azimuth: azimuth.or(options.read("azimuth", number)?),
        elevation: elevation.or(options.read("elevation", number)?),
        lens: pinhole.or((is_parallel || height.is_some()).then_some(Lens::Orthographic(height))).or(perspective),
        near: options.read("near", number)?,
        far: options.read("far", number)?,
    };
    let pose = options.read("pose", |matrix| Viewpoint::from_opencv(&numbers(matrix)?).map_err(invalid))?;
    Ok((given.or(pose.unwrap_or_default()), given.up))
}

/// They are a count, or the name of a `transforms.json` with its contents if it is not on the disk.
fn views(options: &Options<'_>, given: Viewpoint) -> PyResult<Option<Views>> {
    let band = options.read("elevations", elevations)?;
    let views = options.read("views", |views| {
        let Ok((path, contents)) = views.extract::<(PathBuf, Option<PyBackedBytes>)>() else {
            let (count, band) = (count(views)?, band.or(given.elevation.map(|ring| [ring; 2])));
            return Ok(band.map_or(Views::around(count), |elevations| Views::Around { count, elevations }));
        };
        if given.eye.or(given.target).is_some() || given.azimuth.or(given.elevation).is_some() || band.is_some() {
            return Err(invalid("the cameras are placed already, so no other option can place them"));
        }
        let file = contents.map_or_else(|| TransformsFile::read(&path), |bytes| TransformsFile::parse(&path, &bytes));
        Ok(Views::Listed(Arc::new(file.map_err(exception)?)))
    })?;
    if band.is_some() && views.is_none() { Err(invalid("`elevations` goes only with `views`")) } else { Ok(views) }
}

fn sequence(options: &Options<'_>, views: Option<&Views>) -> PyResult<Sequence> {
    let rate = |rate: &Value<'_>| {
        let wanted =
            || invalid(format_args!("it must be from {} to {}", Sequence::RATES.start(), Sequence::RATES.end()));
        Some(number(rate)?).filter(|rate| Sequence::RATES.contains(rate)).ok_or_else(wanted)
    };
    Ok(Sequence {
        time: options.read("time", number)?,
        frame: options.read("frame", |frame| whole(frame, 0..=LAST_FRAME))?,
        frames: options.read("frames", frames)?,
        turntable: options.read("turntable", count)?,
        views: views.map(Views::count),
        fps: options.read("fps", rate)?.unwrap_or(Sequence::default().fps),
    })
}

fn count(value: &Value<'_>) -> PyResult<NonZeroU32> {
    Ok(NonZeroU32::new(whole(value, 1..=LAST_FRAME)?).unwrap_or(NonZeroU32::MIN))
}

fn frames(value: &Value<'_>) -> PyResult<Range<u32>> {
    if !value.is_instance_of::<PyRange>() {
        return Ok(0..count(value)?.get());
    }
    let part = |name: &str| whole(&value.getattr(name)?, 0..=LAST_FRAME);
    let (range, step) = (part("start")?..part("stop")?, part("step")?);
    if step == 1 && !range.is_empty() { Ok(range) } else { Err(invalid("a range needs a frame, and a step of 1")) }
}

fn elevations(value: &Value<'_>) -> PyResult<[f64; 2]> {
    let band = <[f64; 2]>::try_from(numbers(value)?).ok().filter(|&[low, high]| [-90.0, low, high, 90.0].is_sorted());
    band.ok_or_else(|| invalid("give (low, high), from -90 to 90"))
}

fn axis(value: &Value<'_>) -> PyResult<DVec3> {
    let Ok(name) = value.extract::<String>() else { return point(value) };
    named_axis(&name).ok_or_else(|| invalid("give \"x\", \"y\" or \"z\", perhaps with a sign, or 3 numbers"))
}

fn size(value: &Value<'_>) -> PyResult<UVec2> {
    let side = |side: &Value<'_>| whole(side, 1..=MAX_SIZE);
    let Ok(sides) = value.try_iter() else { return side(value).map(UVec2::splat) };
    match sides.take(3).map(|it| side(&it?)).collect::<PyResult<Vec<_>>>()?[..] {
        [width, height] => Ok(UVec2::new(width, height)),
        _ => Err(invalid("give (width, height), or one number for a square")),
    }
}

fn samples(value: &Value<'_>) -> PyResult<Samples> {
    Samples::from_count(whole(value, 1..=8)? as _).ok_or_else(|| invalid("there can be 1, 4 or 8"))
}

fn bit_depth(value: &Value<'_>) -> PyResult<BitDepth> {
    let (bits, depths) = (whole(value, 8..=32)?, [BitDepth::Eight, BitDepth::Sixteen, BitDepth::ThirtyTwo]);
    depths.into_iter().find(|&depth| depth as u32 == bits).ok_or_else(|| invalid("it can be 8, 16 or 32"))
}

fn color(value: &Value<'_>) -> PyResult<Vec4> {
    let channels = match value.extract::<String>() {
        Ok(name) => csscolorparser::parse(&name).ok().map(|color| color.to_array()),
        Err(_) => match numbers(value)?[..] {
            [red, green, blue] => Some([red, green, blue, 1.0].map(|channel| channel as f32)),
            [red, green, blue, alpha] => Some([red, green, blue, alpha].map(|channel| channel as f32)),
            _ => None,
        },
    };
    let color = channels.map(Vec4::from).filter(|&color| color == color.clamp(Vec4::ZERO, Vec4::ONE));
    color.ok_or_else(|| invalid("give a CSS colour such as \"white\" or \"#1e1e2e\", or 3 or 4 numbers from 0 to 1"))
}

/// Each is a name, a value in TOML, and the files that the value names.
fn assignments(list: &Value<'_>) -> PyResult<Vec<Assignment>> {
    let assignment = |(name, text, files): (String, String, Value<'_>)| {
        Assignment::generated(&name, &text, memory(&files)?).map_err(|cause| invalid(format_args!("`{name}`: {cause}")))
    };
    list.extract::<Vec<_>>()?.into_iter().map(assignment).collect()
}
