//! A numbered set of cameras, for a dataset.

use std::num::NonZeroU32;
use std::sync::Arc;

use glam::UVec2;

use super::{Sphere, TransformsFile, Viewpoint};

/// In degrees. Points that far apart in azimuth never line up, so a spiral of them covers a sphere evenly.
const GOLDEN_ANGLE: f64 = 137.507_764_050_037_85;

/// Cameras that are numbered from 0. A number past the last starts again from the first.
#[derive(Clone, Debug, PartialEq)]
pub enum Views {
    /// Spread evenly round the subject. All have the same lens and distance, and look at its middle.
    Around {
        /// How many there are.
        count: NonZeroU32,
        /// The least and the greatest elevation in degrees. If the two are equal, the cameras form a ring.
        elevations: [f64; 2],
    },
    /// Those of a `transforms.json`.
    Listed(Arc<TransformsFile>),
}

impl Views {
    /// Cameras over the whole sphere.
    pub fn around(count: NonZeroU32) -> Self {
        Self::Around { count, elevations: [-90.0, 90.0] }
    }

    /// How many there are, which is at least one.
    pub fn count(&self) -> u32 {
        match self {
            Self::Around { count, .. } => count.get(),
            Self::Listed(file) => file.count(),
        }
    }

    /// The size of a camera's picture, if its file gives one.
    pub fn size(&self, number: u32) -> Option<UVec2> {
        self.file()?.size(number % self.count())
    }

    /// The file that they were read from.
    pub fn file(&self) -> Option<&TransformsFile> {
        if let Self::Listed(file) = self { Some(file) } else { None }
    }

    /// One camera, for a picture of `size`. It takes from `fallback` whatever it leaves open.
    pub(crate) fn viewpoint(&self, number: u32, size: UVec2, subject: Sphere, fallback: Viewpoint) -> Viewpoint {
        let (index, count) = (number % self.count(), f64::from(self.count()));
        let ([low, high], step) = match self {
            Self::Listed(file) => return file.viewpoint(index, size, subject).or(fallback),
            Self::Around { elevations, .. } => (*elevations, f64::from(index)),
        };
        let (turn, elevation) = if low == high {
            (360.0 * step / count, low)
        } else {
            // Bands of equal height on a sphere have equal areas.
            let [bottom, top] = [low, high].map(|degrees| libm::sin(degrees.to_radians()));
            (GOLDEN_ANGLE * step % 360.0, libm::asin(top + (bottom - top) * (step + 0.5) / count).to_degrees())
        };
        Viewpoint { azimuth: Some(fallback.azimuth.unwrap_or(0.0) + turn), elevation: Some(elevation), ..fallback }
    }
}
