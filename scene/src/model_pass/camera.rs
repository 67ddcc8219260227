//! The camera of a model's scene, and the space that its shaders work in.

use glam::{DMat4, UVec2};
use qlpipe_api::did_you_mean;

use crate::camera::{DepthRange, Lens, Sphere, Viewpoint};
use crate::framing::{Framing, greatest_scale};
use crate::model::{self, Model, Projection};
use crate::scene::{FileCamera, ShaderSpace, SharedCamera};

/// An eye within this many radii of the subject's middle may be right beside its geometry.
const BESIDE_SUBJECT: f64 = 1.1;

/// An eye that is this many radii from the subject may be beside geometry that the subject leaves out.
const FAR_FROM_SUBJECT: f64 = 16.0;

/// The space that the built-in shaders work in. It depends on where the first camera is, and not on how that was chosen,
/// so a camera that is written and read back gives the same bits.
pub(super) fn space(
    camera: &SharedCamera,
    size: UVec2,
    framing @ Framing { subject, contents }: Framing,
) -> ShaderSpace {
    let first = camera.resolve(subject, size, 0);
    // Floats are densest at the origin, and a camera within a large model sees finest what is next to it.
    let radii = first.eye.distance(subject.center) / subject.radius;
    let is_within = first.eye.distance(contents.center) < BESIDE_SUBJECT * contents.radius;
    let origin =
        if radii < BESIDE_SUBJECT || (radii > FAR_FROM_SUBJECT && is_within) { first.eye } else { subject.center };
    // Shading squares lengths, which must not leave the range of a float. A power of two loses no bit.
    let unit = libm::scalbn(1.0, libm::ilogb(subject.radius).max(f32::MIN_EXP));
    let depth_range = if first.is_orthographic() { DepthRange::Tight } else { DepthRange::Reversed };
    ShaderSpace { origin, unit, framing, depth_range }
}

/// The camera that has this name, or whose node has, or that is at this position in the file's list. `to_world` goes from
/// the file's coordinates to those of `contents`, and turns nothing.
pub(super) fn file_camera(model: &Model, name: &str, to_world: DMat4, contents: Sphere) -> Result<FileCamera, String> {
    let find = |is_it: &dyn Fn(&model::Camera) -> bool| model.cameras.iter().find(|camera| is_it(camera));
    let camera = find(&|camera| camera.name == name)
        .or_else(|| find(&|camera| camera.node_name == name))
        .or_else(|| find(&|camera| name.parse() == Ok(camera.index)))
        .ok_or_else(|| no_such_camera(&model.cameras, name))?;
    let matrix = camera.matrix.as_dmat4();
    let (eye, scale) = (to_world.transform_point3(matrix.w_axis.truncate() + model.offset), greatest_scale(to_world));
    let (lens, aspect) = match camera.projection {
        Projection::Perspective { vertical_fov, aspect } => {
            (Lens::Perspective(f64::from(vertical_fov).to_degrees()), aspect.map(f64::from))
        }
        Projection::Orthographic { half_width, half_height } => {
            let (half_width, half_height) = (f64::from(half_width), f64::from(half_height));
            (Lens::Orthographic(Some(2.0 * scale * half_height)), Some(half_width / half_height))
        }
    };
    let viewpoint = Viewpoint {
        eye: Some(eye),
        target: Some(eye - matrix.z_axis.truncate() * eye.distance(contents.center).max(contents.radius)),
        up: Some(matrix.y_axis.truncate()),
        lens: Some(lens),
        near: Some(scale * f64::from(camera.near)),
        far: camera.far.map(|far| scale * f64::from(far)),
        ..Viewpoint::default()
    };
    Ok(FileCamera { viewpoint, aspect })
}

fn no_such_camera(cameras: &[model::Camera], name: &str) -> String {
    let mut numbers: Vec<String> = cameras.iter().map(|camera| camera.index.to_string()).collect();
    numbers.dedup();
    let names = cameras.iter().flat_map(|camera| [&*camera.name, &camera.node_name]).filter(|name| !name.is_empty());
    let hint = match name.parse::<usize>() {
        _ if cameras.is_empty() => ", nor any other".to_owned(),
        Ok(_) if numbers.len() <= 16 => format!(", only {}", numbers.join(", ")),
        _ => did_you_mean(name, names),
    };
    format!("its scene has no camera `{name}`{hint}")
}
