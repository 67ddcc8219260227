//! The options that place and shape the camera.

use clap::{Args, ValueEnum};
use qlpipe::glam::{DMat3, DQuat, DVec2, DVec3};
use qlpipe::scene::camera::{Lens, Viewpoint};

use super::{number, numbers};

/// How far from a rotation a pose's matrix may be, having been written with few digits.
const ROTATION_TOLERANCE: f64 = 0.01;

/// Whatever is not given is chosen so that the subject fills the picture.
#[derive(Args)]
#[command(next_help_heading = "Camera")]
pub struct CameraArguments {
    /// Look from one side
    #[arg(long, conflicts_with_all = ["azimuth", "elevation", "eye"])]
    view: Option<View>,
    /// Degrees from the front towards the right [default: 35]
    #[arg(long, value_name = "DEGREES", value_parser = number, allow_negative_numbers = true, conflicts_with = "eye")]
    azimuth: Option<f64>,
    /// Degrees above the horizon [default: 22]
    #[arg(long, value_name = "DEGREES", value_parser = number, allow_negative_numbers = true, conflicts_with = "eye")]
    elevation: Option<f64>,
    /// The axis that points up, such as z or -y, or a direction X,Y,Z [default: y]
    #[arg(long, value_name = "AXIS", value_parser = axis, allow_hyphen_values = true)]
    pub up: Option<DVec3>,
    /// Where the camera stands
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    eye: Option<DVec3>,
    /// What it looks at [default: the middle of the subject]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    target: Option<DVec3>,
    /// OpenCV's world-to-camera [R|t] row by row (12 or 16 numbers), or its rvec and tvec (6)
    #[arg(long, value_name = "NUMBERS", value_parser = pose, allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["view", "azimuth", "elevation", "up", "eye", "target"])]
    pose: Option<Viewpoint>,
    /// The vertical field of view
    #[arg(long, value_name = "DEGREES", value_parser = number)]
    fov: Option<f64>,
    /// Use parallel rays
    #[arg(long, visible_alias = "ortho", conflicts_with = "fov")]
    orthographic: bool,
    /// Use parallel rays, over this height in the scene's units
    #[arg(long, value_name = "LENGTH", value_parser = number, conflicts_with = "fov")]
    ortho_height: Option<f64>,
    /// OpenCV's pinhole intrinsics, in pixels
    #[arg(long, value_name = "FX,FY,CX,CY", value_parser = intrinsics)]
    #[arg(conflicts_with_all = ["fov", "orthographic", "ortho_height"])]
    intrinsics: Option<Lens>,
    /// The distance to the near plane
    #[arg(long, value_name = "LENGTH", value_parser = number, allow_negative_numbers = true)]
    near: Option<f64>,
    /// The distance to the far plane
    #[arg(long, value_name = "LENGTH", value_parser = number)]
    far: Option<f64>,
    /// Use one of a glTF file's own cameras, by its name, its node's, or its number in the file's list from 0
    #[arg(long, value_name = "NAME")]
    pub camera: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum View {
    Front,
    Back,
    Left,
    Right,
    Top,
    Bottom,
    #[value(alias = "iso")]
    Isometric,
}

impl View {
    /// The azimuth and the elevation.
    fn angles(self) -> (f64, f64) {
        match self {
            Self::Front => (0.0, 0.0),
            Self::Back => (180.0, 0.0),
            Self::Left => (-90.0, 0.0),
            Self::Right => (90.0, 0.0),
            Self::Top => (0.0, 90.0),
            Self::Bottom => (0.0, -90.0),
            // Along a cube's diagonal.
            Self::Isometric => (45.0, 35.264_389_682_754_654),
        }
    }
}

impl CameraArguments {
    /// What the options say of the camera.
    pub fn viewpoint(&self) -> Viewpoint {
        let Self { eye, target, up, near, far, .. } = *self;
        let (azimuth, elevation) = self.view.map(View::angles).unzip();
        let parallel =
            (self.orthographic || self.ortho_height.is_some()).then_some(Lens::Orthographic(self.ortho_height));
        let lens = self.intrinsics.or(parallel).or(self.fov.map(Lens::Perspective));
        let (azimuth, elevation) = (azimuth.or(self.azimuth), elevation.or(self.elevation));
        Viewpoint { eye, target, up, azimuth, elevation, lens, near, far }.or(self.pose.unwrap_or_default())
    }
}

fn point(text: &str) -> Result<DVec3, String> {
    <[f64; 3]>::try_from(numbers(text)?).map(DVec3::from).map_err(|_| "write it as X,Y,Z".to_owned())
}

fn axis(text: &str) -> Result<DVec3, String> {
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    match text.trim_start_matches(['+', '-']) {
        "x" | "X" => Ok(sign * DVec3::X),
        "y" | "Y" => Ok(sign * DVec3::Y),
        "z" | "Z" => Ok(sign * DVec3::Z),
        _ => point(text).map_err(|_| "write it as x, y or z, perhaps with a sign, or as X,Y,Z".to_owned()),
    }
}

fn intrinsics(text: &str) -> Result<Lens, String> {
    match numbers(text)?[..] {
        [fx, fy, cx, cy] | [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0] => {
            Ok(Lens::Pinhole { focal: DVec2::new(fx, fy), center: DVec2::new(cx, cy) })
        }
        _ => Err("write it as FX,FY,CX,CY, or as the nine numbers of a camera matrix with no skew".to_owned()),
    }
}

fn pose(text: &str) -> Result<Viewpoint, String> {
    let values = numbers(text)?;
    let (rotation, translation) = match values[..] {
        [x, y, z, tx, ty, tz] => {
            (DMat3::from_quat(DQuat::from_scaled_axis(DVec3::new(x, y, z))), DVec3::new(tx, ty, tz))
        }
        _ if values.len() == 12 || values.get(12..) == Some(&[0.0, 0.0, 0.0, 1.0]) => {
            let column = |at: usize| DVec3::new(values[at], values[at + 4], values[at + 8]);
            (DMat3::from_cols(column(0), column(1), column(2)), column(3))
        }
        _ => return Err("give [R|t] row by row, perhaps with a last row of 0,0,0,1, or rvec and tvec".to_owned()),
    };
    if rotation.determinant() < 0.0
        || !(rotation * rotation.transpose()).abs_diff_eq(DMat3::IDENTITY, ROTATION_TOLERANCE)
    {
        return Err("its first three columns are not a rotation".to_owned());
    }
    Ok(Viewpoint::from_pose(rotation, translation))
}
