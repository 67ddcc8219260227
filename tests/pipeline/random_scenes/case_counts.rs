//! Counts the hard cases that scenes hold. It goes by the triangles and by what the scalar rasterizer made of them,
//! not by what the generator meant, and a triangle counts only if it covers a sample that is not in doubt.

use super::scene::Scene;
use crate::rig::COMPARISONS;
use crate::scalar_rasterizer::{Canvas, Outcome, State, Triangle};
use qlpipe::glam::{Vec2, Vec4Swizzles};
use std::collections::BTreeMap;

/// The side of a tile, and how far the guard band reaches, in pixels.
const TILE: usize = 64;
const GUARD_BAND: f32 = 16_384.0;

/// A case that was looked for and never found has a count of zero.
#[derive(Debug, Default)]
pub struct CaseCounts(BTreeMap<String, usize>);

impl CaseCounts {
    fn count(&mut self, cases: &[(&str, bool)]) {
        for &(case, holds) in cases {
            match self.0.get_mut(case) {
                Some(count) => *count += usize::from(holds),
                None => drop(self.0.insert(case.to_owned(), holds.into())),
            }
        }
    }

    pub fn missing(&self) -> Vec<&String> {
        self.0.iter().filter(|(_, count)| **count == 0).map(|(case, _)| case).collect()
    }

    pub fn count_scene(&mut self, scene: &Scene) {
        use super::scene::Start::*;
        let [width, height] = scene.expected.size;
        self.count(&[
            ("scenes", true),
            ("scenes of odd width", width % 2 == 1),
            ("scenes of odd height", height % 2 == 1),
            ("scenes over kept images", scene.start == Kept),
            ("scenes over cleared images", scene.start == Cleared),
            ("scenes with no depth image", scene.start == ColorOnly),
        ]);
    }

    pub fn count_draw(&mut self, canvas: &Canvas, state: &State, drawn: &[(Triangle, Outcome)]) {
        let (half, samples) = (Vec2::from(canvas.size.map(|side| side as f32)) / 2.0, canvas.samples.count());
        let mut small = 0;
        for (index, (triangle, outcome)) in drawn.iter().enumerate().filter(|(_, (_, outcome))| outcome.covered > 0) {
            let clip = triangle.map(|vertex| vertex.clip);
            let [a, b, c] = clip.map(|vertex| vertex.xy() / vertex.w * half);
            let (length, is_whole) =
                (a.distance(b).max(b.distance(c)).max(c.distance(a)), clip.iter().all(|v| v.w > 0.0));
            let shares_edge =
                index > 0 && drawn[index - 1].0.iter().filter(|vertex| clip.contains(&vertex.clip)).count() == 2;
            small += usize::from(length < 6.0);
            self.count(&[
                ("triangles", true),
                ("slivers", is_whole && length > 8.0 && (b - a).perp_dot(c - a).abs() < 0.5 * length),
                ("triangles under a pixel across", is_whole && length < 1.0),
                ("triangles with a shared edge and a sample on an edge", shares_edge && outcome.on_edge > 0),
                ("triangles through the near plane", clip.iter().any(|v| v.z < 0.0)),
                ("triangles through the far plane", clip.iter().any(|v| v.w > 0.0 && v.z > v.w)),
                ("triangles from behind the eye", !is_whole),
                ("triangles out of the guard band", [a, b, c].iter().any(|v| v.abs().max_element() > GUARD_BAND)),
                ("level triangles at an equal depth", outcome.tied > 0 && is_level(triangle)),
                ("leaning triangles at an equal depth", outcome.tied > 0 && !is_level(triangle)),
                (
                    "blended triangles larger than a tile",
                    state.blend.is_some() && outcome.passed > TILE * TILE * samples,
                ),
            ]);
        }
        let shows = drawn.iter().any(|(_, outcome)| outcome.passed > 0);
        self.count(&[
            ("draws of over 100 small triangles", small > 100),
            ("draws that blend", shows && state.blend.is_some()),
            ("draws with a stencil test", shows && state.stencil.is_some()),
            ("draws that discard", shows && state.discards),
            ("draws that take derivatives", shows && state.takes_derivatives),
            ("draws that discard and take derivatives", shows && state.discards && state.takes_derivatives),
            ("draws that interpolate", shows && state.is_smooth),
            ("draws that write their own depth", shows && state.writes_depth),
            ("draws of depth alone", shows && state.has_no_color),
        ]);

        let is_deep =
            drawn.iter().map(|(_, outcome)| outcome.covered).sum::<usize>() > 4 * samples * canvas.pixels.len();
        let [first, last] = [0, drawn.len() - 1].map(|index| drawn[index].0[0].clip).map(|clip| clip.z / clip.w);
        for compare in COMPARISONS {
            let holds = is_deep && state.depth.is_some_and(|test| test.compare == compare);
            self.count(&[
                (&format!("deep overdraw with {compare:?}, near to far"), holds && first < last),
                (&format!("deep overdraw with {compare:?}, far to near"), holds && first > last),
            ]);
        }
    }
}

fn is_level(triangle: &Triangle) -> bool {
    let depths = triangle.map(|vertex| vertex.clip.z / vertex.clip.w);
    depths == [depths[0]; 3]
}
