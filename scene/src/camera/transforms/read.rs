//! Reads the cameras of a `transforms.json`. Keys that do not describe a camera are ignored.

use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use glam::{DMat3, DVec2, DVec3, UVec2};
use qlpipe_api::MAX_SIZE;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::ORTHOGRAPHIC_MODEL;
use crate::camera::{Lens, ROTATION_TOLERANCE, Sphere, Viewpoint};
use crate::capacity;
use crate::error::{Error, Place, Result};

/// Enough for about 300,000 cameras.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// COLMAP's names for a pinhole, with or without distortion.
const PERSPECTIVE_MODELS: [&str; 6] = ["OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL", "FULL_OPENCV"];

const FOCAL_KEYS: [[&str; 2]; 2] = [["fl_x", "camera_angle_x"], ["fl_y", "camera_angle_y"]];
const DISTORTION_KEYS: [&str; 6] = ["k1", "k2", "k3", "k4", "p1", "p2"];

/// The cameras of a `transforms.json`.
#[derive(Debug, PartialEq)]
pub struct TransformsFile {
    path: PathBuf,
    /// At least one.
    cameras: Vec<ListedCamera>,
}

#[derive(Debug, PartialEq)]
struct ListedCamera {
    axes: DMat3,
    eye: DVec3,
    target_distance: Option<f64>,
    size: Option<UVec2>,
    is_orthographic: bool,
    is_distorted: bool,
    focal: [Option<Focal>; 2],
    center: [Option<f64>; 2],
    near: Option<f64>,
    far: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Focal {
    Pixels(f64),
    /// The whole field of view, in radians.
    Angle(f64),
}

impl TransformsFile {
    /// Fails unless the file lists at least one camera, and every one of them is perspective or orthographic.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &capacity::read(path, MAX_FILE_BYTES).map_err(|error| Error::from(error).in_file(path))?)
    }

    /// The same for the contents of a file, which messages call `path`.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let cameras = parse(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
        Ok(Self { path: path.to_owned(), cameras: cameras.map_err(|error| error.in_file(path))? })
    }

    /// As it was given to [`read`](Self::read).
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the file asks for that its pictures will lack.
    pub fn warning(&self) -> Option<Error> {
        let is_distorted = self.cameras.iter().any(|camera| camera.is_distorted);
        is_distorted.then(|| Error::new(&self.path, "its cameras have lens distortion; drawing without it"))
    }

    pub(crate) fn count(&self) -> u32 {
        self.cameras.len() as u32
    }

    pub(crate) fn size(&self, index: u32) -> Option<UVec2> {
        self.cameras[index as usize].size
    }

    /// In a picture of another size than its own, a camera keeps its width of view and the shape of its pixels.
    pub(crate) fn viewpoint(&self, index: u32, size: UVec2, subject: Sphere) -> Viewpoint {
        let camera = &self.cameras[index as usize];
        let (own, size) = (camera.size.unwrap_or(size).as_dvec2(), size.as_dvec2());
        let scale = size.x / own.x;
        let [x, y] = [0, 1].map(|axis| match camera.focal[axis]? {
            Focal::Pixels(length) => Some(scale * length),
            Focal::Angle(angle) => Some(scale * 0.5 * own[axis] / libm::tan(0.5 * angle)),
        });
        let offset = DVec2::from([0, 1].map(|axis| camera.center[axis].map_or(0.0, |at| at - 0.5 * own[axis]))) * scale;
        let (lens, shift) = match x.or(y).zip(y.or(x)).map(DVec2::from) {
            None => (camera.is_orthographic.then_some(Lens::Orthographic(None)), DVec2::ZERO),
            Some(focal) if camera.is_orthographic => {
                (Some(Lens::Orthographic(Some(size.y / focal.y))), DVec2::new(-offset.x, offset.y) / focal)
            }
            Some(focal) if focal.x == focal.y && offset == DVec2::ZERO => {
                (Some(Lens::Perspective(2.0 * libm::atan(0.5 * size.y / focal.y).to_degrees())), DVec2::ZERO)
            }
            Some(focal) => (Some(Lens::Pinhole { focal, center: 0.5 * size + offset - 0.5 }), DVec2::ZERO),
        };
        let eye = camera.eye + camera.axes * shift.extend(0.0);
        let distance = camera.target_distance.unwrap_or(eye.distance(subject.center).max(subject.radius));
        Viewpoint {
            eye: Some(eye),
            target: Some(eye - distance * camera.axes.z_axis),
            up: Some(camera.axes.y_axis),
            lens,
            near: camera.near,
            far: camera.far,
            ..Viewpoint::default()
        }
    }
}

/// A JSON object, with its place in the file. Its numbers are parsed here, because `serde_json` may be wrong in the last
/// bit, and a camera that is read back must be the one that was written.
struct Object<'a> {
    prefix: String,
    values: BTreeMap<String, &'a RawValue>,
}

impl<'a> Object<'a> {
    fn error(&self, key: &str, cause: impl Display) -> Error {
        Error::at(Place::Item(format!("{}{key}", self.prefix)), cause)
    }

    fn get(&self, key: &str) -> Option<&'a str> {
        self.values.get(key).map(|&value| value.get()).filter(|&text| text != "null")
    }

    fn read<T: Deserialize<'a>>(&self, key: &str, wanted: &str) -> Result<Option<T>> {
        let parsed = self.get(key).map(serde_json::from_str).transpose();
        parsed.map_err(|_| self.error(key, format_args!("expected {wanted}")))
    }

    fn number(&self, key: &str, (wanted, is_valid): (&str, fn(f64) -> bool)) -> Result<Option<f64>> {
        let valid = |text| finite(text).filter(|&number| is_valid(number));
        self.get(key)
            .map(|text| valid(text).ok_or_else(|| self.error(key, format_args!("expected {wanted}"))))
            .transpose()
    }
}

/// A number that is finite even as an `f32`.
fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|&number: &f64| (number as f32).is_finite())
}

type Requirement = (&'static str, fn(f64) -> bool);
const ANY: Requirement = ("a number", |_| true);
const POSITIVE: Requirement = ("a number above 0", |number| number as f32 > 0.0);
const ANGLE: Requirement = ("an angle in radians, between 0 and pi", |angle| angle as f32 > 0.0 && angle < PI);
const SIDE: Requirement = ("a whole number of pixels", |side| side >= 1.0 && side.fract() == 0.0);

fn parse(bytes: &[u8]) -> Result<Vec<ListedCamera>> {
    let values =
        serde_json::from_slice(bytes).map_err(|cause| Error::msg(format_args!("not a transforms.json: {cause}")))?;
    let root = Object { prefix: String::new(), values };
    let frames: Vec<&RawValue> = root.read("frames", "a list")?.unwrap_or_default();
    if frames.is_empty() {
        return Err(Error::msg("it lists no cameras under `frames`"));
    }
    let camera = |(index, frame): (usize, &RawValue)| {
        let name = format!("frames[{index}]");
        let values = serde_json::from_str(frame.get()).map_err(|_| root.error(&name, "expected an object"))?;
        read_camera(&root, &Object { prefix: name + ".", values })
    };
    frames.into_iter().enumerate().map(camera).collect()
}

/// A frame's own keys take the place of those at the top of the file.
fn read_camera<'a>(root: &Object<'a>, frame: &Object<'a>) -> Result<ListedCamera> {
    let holder = |keys: &[&str]| if keys.iter().any(|key| frame.get(key).is_some()) { frame } else { root };
    let number = |key: &str, requirement: Requirement| holder(&[key]).number(key, requirement);
    let refusal = |key: &str, cause: &dyn Display| Err(holder(&[key]).error(key, cause));

    let model: Option<String> = holder(&["camera_model"]).read("camera_model", "a string")?;
    let is_orthographic = model.as_deref() == Some(ORTHOGRAPHIC_MODEL);
    if let Some(model) = model.filter(|model| !is_orthographic && !PERSPECTIVE_MODELS.contains(&model.as_str())) {
        return refusal("camera_model", &format_args!("`{model}` is neither a pinhole nor {ORTHOGRAPHIC_MODEL}"));
    }
    if holder(&["is_fisheye"]).get("is_fisheye") == Some("true") {
        return refusal("is_fisheye", &"a fisheye camera cannot be drawn");
    }
    let size = match (number("w", SIDE)?, number("h", SIDE)?) {
        (Some(width), Some(height)) if width.max(height) > MAX_SIZE.into() => {
            return refusal("w", &format_args!("{width}x{height} is over the limit of {MAX_SIZE} pixels a side"));
        }
        (width, height) => width.zip(height).map(|size| DVec2::from(size).as_uvec2()),
    };

    let lens = holder(FOCAL_KEYS.as_flattened());
    let focal = |[length, angle]: [&str; 2]| match lens.number(length, POSITIVE)? {
        None if !is_orthographic => Ok(lens.number(angle, ANGLE)?.map(Focal::Angle)),
        length => Result::<_>::Ok(length.map(Focal::Pixels)),
    };
    let focal = match [focal(FOCAL_KEYS[0])?, focal(FOCAL_KEYS[1])?] {
        // Without the picture's shape, a second angle would stretch its pixels.
        [Some(x), Some(Focal::Angle(_))] if size.is_none() => [Some(x), None],
        [Some(Focal::Pixels(x)), Some(Focal::Pixels(y))] if is_orthographic && (x / y - 1.0).abs() > 1e-6 => {
            return refusal("fl_y", &"an orthographic camera needs square pixels, so this must equal `fl_x`");
        }
        focal => focal,
    };
    let distortion = DISTORTION_KEYS.iter().map(|key| number(key, ANY)).collect::<Result<Vec<_>>>()?;

    let plane = if is_orthographic { ANY } else { POSITIVE };
    let (near, far) = (number("clip_start", plane)?, number("clip_end", plane)?);
    if near.zip(far).is_some_and(|(near, far)| near >= far) {
        return refusal("clip_end", &"it must be beyond `clip_start`");
    }
    let (axes, eye) = read_pose(frame)?;
    Ok(ListedCamera {
        axes,
        eye,
        target_distance: number("target_distance", POSITIVE)?.filter(|distance| eye - distance * axes.z_axis != eye),
        size,
        is_orthographic,
        is_distorted: distortion.into_iter().flatten().any(|coefficient| coefficient != 0.0),
        focal,
        center: [number("cx", ANY)?, number("cy", ANY)?],
        near,
        far,
    })
}

/// The camera's axes and its place. A scale, which Blender's objects may have, is taken out.
fn read_pose(frame: &Object<'_>) -> Result<(DMat3, DVec3)> {
    const KEY: &str = "transform_matrix";
    const SHAPE: &str = "three or four rows of four numbers";
    let rows: Vec<[&RawValue; 4]> = frame.read(KEY, SHAPE)?.ok_or_else(|| frame.error(KEY, "it is missing"))?;
    let numbers: Option<Vec<f64>> = rows.as_flattened().iter().map(|number| finite(number.get())).collect();
    let numbers = numbers.filter(|numbers| matches!(numbers.len(), 12 | 16));
    let numbers = numbers.ok_or_else(|| frame.error(KEY, format_args!("expected {SHAPE}")))?;
    if numbers[12..].iter().zip([0.0, 0.0, 0.0, 1.0]).any(|(found, wanted)| (found - wanted).abs() > 1e-4) {
        return Err(frame.error(KEY, "its last row is not 0, 0, 0, 1; write the matrix row by row"));
    }
    let [right, up, back, eye] = [0, 1, 2, 3].map(|at| DVec3::new(numbers[at], numbers[at + 4], numbers[at + 8]));
    let axes = DMat3::from_cols(right.normalize_or_zero(), up.normalize_or_zero(), back.normalize_or_zero());
    if axes.determinant() < 0.0 || !(axes.transpose() * axes).abs_diff_eq(DMat3::IDENTITY, ROTATION_TOLERANCE) {
        return Err(frame.error(KEY, "its first three columns are not a rotation"));
    }
    Ok((axes, eye))
}
