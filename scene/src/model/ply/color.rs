//! The properties that give a vertex or a face its colour, and those of a Gaussian splat.

use glam::{Vec3, Vec4};

use super::body::Record;
use super::header::{Element, Scalar};

/// The properties that hold a colour.
pub(super) struct ColorProperties {
    rgb: [usize; 3],
    alpha: Option<usize>,
}

impl ColorProperties {
    pub(super) fn of(element: &Element) -> Option<Self> {
        let names: [&[&str]; 3] =
            [&["red", "r", "diffuse_red"], &["green", "g", "diffuse_green"], &["blue", "b", "diffuse_blue"]];
        Some(Self { rgb: element.find_all(names)?, alpha: element.find(&["alpha", "a", "diffuse_alpha"]) })
    }

    /// In the file's own range.
    pub(super) fn get(&self, record: &Record) -> Vec4 {
        let [red, green, blue] = self.rgb.map(|property| record.scalar(property) as f32);
        Vec4::new(red, green, blue, self.alpha.map_or(0.0, |property| record.scalar(property) as f32))
    }

    /// Scales to 0..1. Wide types often hold bytes all the same, which only the values show.
    pub(super) fn normalize(&self, element: &Element, colors: &mut [Vec4]) {
        let highest = colors.iter().fold(Vec4::ZERO, |highest, &color| highest.max(color));
        let full = |property: usize, highest: f32| match element.properties[property].scalar {
            Scalar::F32 | Scalar::F64 if highest <= 2.0 => 1.0,
            _ if highest <= 255.0 => 255.0,
            _ => 65535.0,
        };
        let color_full = full(self.rgb[0], highest.truncate().max_element());
        let alpha_full = self.alpha.map(|alpha| full(alpha, highest.w));
        for color in colors {
            *color = (*color / color_full).with_w(alpha_full.map_or(1.0, |full| color.w / full));
        }
    }
}

/// The properties of a Gaussian splat, as 3D Gaussian Splatting's trainer writes them.
pub(super) struct SplatProperties {
    /// The spherical-harmonic coefficients of degree 0, which give the colour averaged over all directions.
    color: [usize; 3],
    /// The logit of alpha.
    opacity: Option<usize>,
}

impl SplatProperties {
    /// The spherical harmonic of degree 0: 1 / (2 sqrt(pi)).
    const HARMONIC: f32 = 0.282_094_8;

    pub(super) fn of(element: &Element) -> Option<Self> {
        let color = element.find_all([&["f_dc_0"], &["f_dc_1"], &["f_dc_2"]])?;
        Some(Self { color, opacity: element.find(&["opacity"]) })
    }

    pub(super) fn get(&self, record: &Record) -> Vec4 {
        let color = 0.5 + Self::HARMONIC * Vec3::from(self.color.map(|property| record.scalar(property) as f32));
        let alpha = self.opacity.map_or(1.0, |logit| 1.0 / (1.0 + libm::exp(-record.scalar(logit))));
        color.extend(alpha as f32).map(|value| if value > 0.0 { value.min(1.0) } else { 0.0 })
    }
}
