//! The options that place and shape the camera.

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use qlpipe::glam::DVec3;
use qlpipe::scene::camera::{Lens, Side, Viewpoint, named_axis};

use super::{number, numbers};

/// Whatever is not given is chosen so that the subject fills the picture.
#[derive(Args)]
#[command(next_help_heading = "Camera")]
pub struct CameraArguments {
    /// Look from one side
    #[arg(long, value_parser = side(), conflicts_with_all = ["azimuth", "elevation", "eye"])]
    view: Option<Side>,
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

impl CameraArguments {
    /// What the options say of the camera.
    pub fn viewpoint(&self) -> Viewpoint {
        let Self { eye, target, up, near, far, .. } = *self;
        let (azimuth, elevation) = self.view.map(Side::angles).unzip();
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

fn side() -> impl TypedValueParser<Value = Side> {
    let value = |name| PossibleValue::new(name).aliases((name == "isometric").then_some("iso"));
    PossibleValuesParser::new(Side::NAMES.map(|(name, _)| value(name))).try_map(|name| name.parse::<Side>())
}

fn axis(text: &str) -> Result<DVec3, &'static str> {
    let direction = named_axis(text).or_else(|| point(text).ok());
    direction.ok_or("write it as x, y or z, perhaps with a sign, or as X,Y,Z")
}

fn intrinsics(text: &str) -> Result<Lens, String> {
    Ok(Lens::from_opencv(&numbers(text)?)?)
}

fn pose(text: &str) -> Result<Viewpoint, String> {
    Ok(Viewpoint::from_opencv(&numbers(text)?)?)
}
