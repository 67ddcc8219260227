//! The ways in which people write a camera: the name of a side or an axis, and OpenCV's lists of numbers.

use std::str::FromStr;

use glam::{DMat3, DQuat, DVec2, DVec3};
use qlpipe_api::did_you_mean;

use super::{Lens, ROTATION_TOLERANCE, Viewpoint};

/// A direction to look at the subject from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Side {
    azimuth: f64,
    elevation: f64,
}

impl Side {
    /// Each side by its name.
    pub const NAMES: [(&str, Self); 7] = [
        ("front", Self { azimuth: 0.0, elevation: 0.0 }),
        ("back", Self { azimuth: 180.0, elevation: 0.0 }),
        ("left", Self { azimuth: -90.0, elevation: 0.0 }),
        ("right", Self { azimuth: 90.0, elevation: 0.0 }),
        ("top", Self { azimuth: 0.0, elevation: 90.0 }),
        ("bottom", Self { azimuth: 0.0, elevation: -90.0 }),
        // Along a cube's diagonal.
        ("isometric", Self { azimuth: 45.0, elevation: 35.264_389_682_754_654 }),
    ];

    /// The azimuth and the elevation, in degrees.
    pub fn angles(self) -> (f64, f64) {
        (self.azimuth, self.elevation)
    }
}

impl FromStr for Side {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::NAMES.iter().find(|(own, _)| *own == if name == "iso" { "isometric" } else { name });
        let hint = || did_you_mean(name, Self::NAMES.map(|(own, _)| own));
        found.map(|&(_, side)| side).ok_or_else(|| format!("there is no side `{name}`{}", hint()))
    }
}

/// The direction of `x`, `y` or `z`, perhaps with a sign.
pub fn named_axis(name: &str) -> Option<DVec3> {
    let sign = if name.starts_with('-') { -1.0 } else { 1.0 };
    match name.trim_start_matches(['+', '-']) {
        "x" | "X" => Some(sign * DVec3::X),
        "y" | "Y" => Some(sign * DVec3::Y),
        "z" | "Z" => Some(sign * DVec3::Z),
        _ => None,
    }
}

impl Lens {
    /// A pinhole, from `fx, fy, cx, cy` or a camera matrix row by row.
    pub fn from_opencv(numbers: &[f64]) -> Result<Self, &'static str> {
        match *numbers {
            [fx, fy, cx, cy] | [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0] => {
                Ok(Self::Pinhole { focal: DVec2::new(fx, fy), center: DVec2::new(cx, cy) })
            }
            _ => Err("write it as FX,FY,CX,CY, or as the nine numbers of a camera matrix with no skew"),
        }
    }
}

impl Viewpoint {
    /// A [pose](Self::from_pose), from `[R|t]` row by row in 12 or 16 numbers, or from `rvec` and `tvec`.
    pub fn from_opencv(numbers: &[f64]) -> Result<Self, &'static str> {
        let (rotation, translation) = match *numbers {
            [x, y, z, tx, ty, tz] => {
                (DMat3::from_quat(DQuat::from_scaled_axis(DVec3::new(x, y, z))), DVec3::new(tx, ty, tz))
            }
            _ if numbers.len() == 12 || numbers.get(12..) == Some(&[0.0, 0.0, 0.0, 1.0]) => {
                let column = |at: usize| DVec3::new(numbers[at], numbers[at + 4], numbers[at + 8]);
                (DMat3::from_cols(column(0), column(1), column(2)), column(3))
            }
            _ => return Err("give [R|t] row by row, perhaps with a last row of 0,0,0,1, or rvec and tvec"),
        };
        if rotation.determinant() < 0.0
            || !(rotation * rotation.transpose()).abs_diff_eq(DMat3::IDENTITY, ROTATION_TOLERANCE)
        {
            return Err("its first three columns are not a rotation");
        }
        Ok(Self::from_pose(rotation, translation))
    }
}
