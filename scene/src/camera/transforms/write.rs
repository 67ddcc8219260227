//! Writes cameras as a `transforms.json` that both nerfstudio's reader and those of the Blender datasets accept.

use std::collections::BTreeMap;

use glam::{DMat4, UVec2};
use serde::Serialize;

use super::ORTHOGRAPHIC_MODEL;
use crate::camera::Camera;

/// Some pictures of one scene, and how they were taken.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    /// In the order of the file's `frames`.
    pub shots: Vec<Shot>,
    /// From the model file's coordinates to those of the cameras, if the two differ.
    pub model_matrix: Option<DMat4>,
    /// The length of one step of the depth maps, if they hold integers.
    pub depth_step: Option<f64>,
}

/// One picture of a [`Dataset`].
#[derive(Clone, Debug)]
pub struct Shot {
    /// What it was seen through.
    pub camera: Camera,
    /// Its width and height.
    pub size: UVec2,
    /// In seconds, if time passes from one picture to the next.
    pub time: Option<f64>,
    /// Its files, by keys such as `file_path` and `depth_file_path`.
    pub files: BTreeMap<String, String>,
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    shared: Option<Intrinsics>,
    #[serde(skip_serializing_if = "Option::is_none")]
    integer_depth_scale: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model_matrix: Option<[[f64; 4]; 4]>,
    frames: Vec<Frame<'a>>,
}

#[derive(Serialize)]
struct Frame<'a> {
    #[serde(flatten)]
    files: &'a BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<f64>,
    #[serde(flatten)]
    own: Option<Intrinsics>,
    transform_matrix: [[f64; 4]; 4],
    target_distance: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    clip_start: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    clip_end: Option<f64>,
}

#[derive(PartialEq, Serialize)]
struct Intrinsics {
    camera_model: &'static str,
    w: u32,
    h: u32,
    fl_x: f64,
    fl_y: f64,
    cx: f64,
    cy: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    camera_angle_x: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    camera_angle_y: Option<f64>,
}

impl Dataset {
    /// The text of the file. Intrinsics are at its top if all the shots share them, and otherwise in each frame.
    pub fn to_json(&self) -> String {
        let shared = self.shots.first().map(Shot::intrinsics);
        let shared = shared.filter(|first| self.shots.iter().all(|shot| shot.intrinsics() == *first));
        let frames = self.shots.iter().map(|shot @ Shot { camera, .. }| Frame {
            files: &shot.files,
            time: shot.time,
            own: shared.is_none().then(|| shot.intrinsics()),
            transform_matrix: rows(DMat4::from_translation(camera.eye) * DMat4::from_mat3(camera.axes())),
            target_distance: camera.eye.distance(camera.target),
            clip_start: camera.near,
            clip_end: camera.far,
        });
        let (frames, model_matrix) = (frames.collect(), self.model_matrix.map(rows));
        let document = Document { shared, integer_depth_scale: self.depth_step, model_matrix, frames };
        serde_json::to_string_pretty(&document).expect("every key is a string") + "\n"
    }
}

impl Shot {
    fn intrinsics(&self) -> Intrinsics {
        let (size, is_orthographic) = (self.size.as_dvec2(), self.camera.is_orthographic());
        let (focal, center) = self.camera.intrinsics(size);
        let angle = |axis: usize| (!is_orthographic).then(|| 2.0 * libm::atan(0.5 * size[axis] / focal[axis]));
        Intrinsics {
            camera_model: if is_orthographic { ORTHOGRAPHIC_MODEL } else { "OPENCV" },
            w: self.size.x,
            h: self.size.y,
            fl_x: focal.x,
            fl_y: focal.y,
            cx: center.x,
            cy: center.y,
            camera_angle_x: angle(0),
            camera_angle_y: angle(1),
        }
    }
}

fn rows(matrix: DMat4) -> [[f64; 4]; 4] {
    matrix.transpose().to_cols_array_2d()
}
