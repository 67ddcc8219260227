//! Chooses the part of a model that an automatic camera frames.
//!
//! That part, the subject, is normally all of it. Far geometry is left out when it is a stray speck or spike, or a
//! ground so large that whatever stands on it would shrink to a few pixels.

mod ground;
mod outline;
mod strays;
mod volume;

use glam::DVec3;

pub(crate) use outline::{Outline, OutlineBuilder};
use strays::{cluster_center, without_strays};
pub use volume::Sphere;
pub(crate) use volume::{Aabb, greatest_scale};

/// How many primitives are sampled to decide whether all of them need a closer look.
const SAMPLED_PRIMITIVES: u64 = 512;

/// What is to be seen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Framing {
    /// What an automatic camera fits into the picture.
    pub subject: Sphere,
    /// All the geometry, which automatic near and far planes keep between them.
    pub contents: Sphere,
}

/// Points, lines and triangles in world space that can be read more than once.
pub(crate) trait Primitives {
    fn count(&self) -> u64;

    /// Hands over the one, two or three finite corners of every `step`th primitive.
    fn visit(&self, step: u64, visitor: &mut dyn FnMut(&[DVec3]));
}

impl Framing {
    pub fn whole(contents: Sphere) -> Self {
        Self { subject: contents, contents }
    }

    /// Finds the subject among `primitives`, all of which lie in `contents`.
    pub fn of(primitives: &dyn Primitives, contents: Sphere) -> Self {
        let (mut by_area, mut area_sum) = (Vec::new(), DVec3::ZERO);
        primitives.visit(primitives.count().div_ceil(SAMPLED_PRIMITIVES).max(1), &mut |corners| {
            let area = ground::area_vector(corners);
            area_sum = ground::add_unoriented(area_sum, area);
            by_area.extend(corners.iter().map(|&corner| (corner, area.length())));
        });
        let by_count: Vec<_> = by_area.iter().map(|&(corner, _)| (corner, 1.0)).collect();
        let mut middles = [&by_area, &by_count].into_iter().filter_map(|sample| cluster_center(sample, contents));
        let whole = middles.find_map(|middle| without_strays(middle, primitives)).unwrap_or(contents);
        let may_have_ground = ground::is_possible(by_area.iter().map(|&(corner, _)| corner), area_sum, whole);
        let standing = may_have_ground.then(|| ground::subject_on(primitives, whole)).flatten();
        Self { subject: standing.unwrap_or(whole), contents }
    }
}
