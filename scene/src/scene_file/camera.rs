//! The `camera` of a scene or of a pass.

use glam::{DVec2, DVec3};

use crate::camera::{Lens, Viewpoint};
use crate::error::Result;
use crate::node::Node;

const KEYS: &[&str] =
    &["eye", "target", "up", "azimuth", "elevation", "fov", "orthographic", "height", "intrinsics", "near", "far"];

pub(super) fn read(node: &Node) -> Result<Viewpoint> {
    let keys = node.keys(KEYS)?;
    keys.at_most_one(&["fov", "height", "intrinsics"])?;
    let point = |key| keys.read(key, |point| point.numbers().map(DVec3::from));
    let number = |key| keys.read(key, Node::number);
    let lens = match (keys.read("orthographic", Node::bool)?, number("height")?) {
        (Some(true), height) | (None, height @ Some(_)) => {
            keys.at_most_one(&["orthographic", "fov", "intrinsics"])?;
            Some(Lens::Orthographic(height))
        }
        (_, Some(_)) => return Err(keys.require("height")?.key_error("only an orthographic camera has a `height`")),
        _ => match keys.read("intrinsics", Node::numbers)? {
            Some([fx, fy, cx, cy]) => Some(Lens::Pinhole { focal: DVec2::new(fx, fy), center: DVec2::new(cx, cy) }),
            None => number("fov")?.map(Lens::Perspective),
        },
    };
    Ok(Viewpoint {
        eye: point("eye")?,
        target: point("target")?,
        up: point("up")?,
        azimuth: number("azimuth")?,
        elevation: number("elevation")?,
        lens,
        near: number("near")?,
        far: number("far")?,
    })
}
