//! What one draw of level triangles that do not overlap should make of each sample of its targets.

use super::state::State;
use crate::rig::*;
use crate::scalar_blender::blended;
use crate::scalar_codec::Codec;
use crate::scalar_rasterizer::stencil_test;
use fastrand::Rng;
use qlpipe::glam::{DVec4, Vec2, Vec4, vec2};
use qlpipe::*;
use std::collections::HashSet;

pub const STENCIL_REFERENCE: u8 = 0x55;

/// The depths that triangles and images have. Those that differ by a hair are equal at 16 bits.
pub const DEPTHS: [f32; 5] = [0.25, 0.250_001, 0.5, 0.75, 0.749_999];

pub struct Triangle {
    /// In pixels, on a grid that puts many samples on edges.
    pub corners: [Vec2; 3],
    pub depth: f32,
    pub color: Vec4,
}

/// A colour that every conversion in the shaders takes exactly.
pub fn random_color(random: &mut Rng) -> Vec4 {
    Vec4::from([(); 4].map(|()| random.i32(-16..80) as f32 / 64.0))
}

impl Triangle {
    /// Most of the triangles of a jittered grid, facing either way.
    pub fn grid(random: &mut Rng, [width, height]: [u32; 2]) -> Vec<Self> {
        let cell = [3, 11, 150][random.usize(..3)];
        let (columns, rows) = (width / cell + 2, height / cell + 2);
        let mut jitter = || random.i32(-3..4) as f32 / 16.0;
        let points: Vec<_> = each_pixel([columns, rows])
            .map(|(x, y)| cell as f32 * vec2(x as f32 + jitter(), y as f32 + jitter()))
            .collect();
        let (palette, mut triangles) = ([(); 3].map(|()| random_color(random)), Vec::new());
        for (x, y) in each_pixel([columns - 1, rows - 1]) {
            for offsets in [[0, 1, columns], [1, columns + 1, columns]] {
                let mut corners = offsets.map(|offset| points[(y * columns + x + offset) as usize]);
                random.shuffle(&mut corners);
                let (depth, color) = (DEPTHS[random.usize(..DEPTHS.len())], palette[random.usize(..3)]);
                triangles.extend((random.u8(..8) != 0).then_some(Self { corners, depth, color }));
            }
        }
        triangles
    }

    fn is_front(&self) -> bool {
        let [a, b, c] = self.corners;
        (b - a).perp_dot(c - a) < 0.0
    }

    /// By the top-left rule.
    fn covers(&self, point: Vec2) -> bool {
        let [a, b, c] = self.corners.map(|corner| corner.as_dvec2());
        let edges = if self.is_front() { [(a, c), (c, b), (b, a)] } else { [(a, b), (b, c), (c, a)] };
        edges.into_iter().all(|(from, to)| {
            let (edge, side) = (to - from, (to - from).perp_dot(point.as_dvec2() - from));
            side > 0.0 || (side == 0.0 && (edge.y < 0.0 || (edge.y == 0.0 && edge.x > 0.0)))
        })
    }
}

/// The bytes of a sample, which is counted through all of an image's samples.
pub fn texel(image: &Image, index: usize) -> &[u8] {
    &image.bytes()[index * image.format().bytes()..][..image.format().bytes()]
}

/// Whether a texel is what some colour very near `exact` rounds to.
pub fn is_rounding_of(codec: &Codec, found: &[u8], exact: DVec4) -> bool {
    let [low, high] = [-1e-4, 1e-4].map(|error| DVec4::from(codec.decode(&codec.encode((exact + error).to_array()))));
    let found = DVec4::from(codec.decode(found));
    low.cmple(found).all() && found.cmple(high).all()
}

/// Checks a draw that turned `before` into `after`, which are colour images and then depth and stencil. Returns how
/// many samples passed.
pub fn check_draw(state: &State, triangles: &[Triangle], area: Rect, before: &[Image], after: &[Image]) -> u64 {
    let (colors, size, samples) = (before.len() - 2, before[0].size(), before[0].samples());
    let codecs: Vec<_> = before.iter().map(|image| Codec::of(image.format())).collect();
    let mut expected: Vec<_> = before.iter().map(|image| image.bytes().to_vec()).collect();
    let (mut passed, mut checked) = (0, HashSet::new());
    let shown = triangles.iter().filter(|it| state.cull != if it.is_front() { Cull::Front } else { Cull::Back });
    for (triangle, (sample, location)) in
        shown.flat_map(|it| sample_locations(samples).into_iter().enumerate().map(move |at| (it, at)))
    {
        let [low, high] =
            [Vec2::min, Vec2::max].map(|pick| triangle.corners.into_iter().reduce(pick).unwrap().as_uvec2());
        let columns = low.x.max(area.x)..(high.x + 1).min(area.x + area.width);
        let rows = low.y.max(area.y)..(high.y + 1).min(area.y + area.height);
        for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
            if !triangle.covers(vec2(x as f32, y as f32) + location) || (state.discards && (x + 2 * y) % 3 == 0) {
                continue;
            }
            let covered = (state.output(0, triangle.color, sample).w.clamp(0.0, 1.0) * samples.count() as f64).round();
            let mask = state.sample_mask & if state.writes_mask { x + y } else { u32::MAX };
            if mask >> sample & 1 == 0 || (state.alpha_to_coverage && sample >= covered as usize) {
                continue;
            }
            let index = ((sample as u32 * size.y + y) * size.x + x) as usize;
            let depth = codecs[colors]
                .encode([if state.writes_depth { 1.0 - triangle.depth } else { triangle.depth }.into(); 4]);
            let [own, stored] =
                [&depth[..], texel(&before[colors], index)].map(|bytes| codecs[colors].decode(bytes)[0]);
            let is_nearer = state.depth.is_none_or(|test| compares(test.compare, own, stored));
            let stencil = &mut expected[colors + 1][4 * index];
            let is_allowed = state
                .stencil
                .is_none_or(|it| stencil_test(it, triangle.is_front(), is_nearer, STENCIL_REFERENCE, stencil));
            if !(is_nearer && is_allowed) {
                continue;
            }
            passed += 1;
            if state.depth.is_some_and(|test| test.write) {
                expected[colors][index * depth.len()..][..depth.len()].copy_from_slice(&depth);
            }
            for (at, &target) in state.targets.iter().enumerate() {
                let (old, new, source) =
                    (texel(&before[at], index), texel(&after[at], index), state.output(at, triangle.color, sample));
                if checked.insert((at, source.to_array().map(f64::to_bits), old, new)) {
                    let second =
                        state.output(at + usize::from(target.blend.has_second_source()), triangle.color, sample);
                    let [source, second, old] = [source, second, codecs[at].decode(old).into()].map(|it| it.as_vec4());
                    let exact = blended(target, source, second, old).as_dvec4();
                    assert!(
                        is_rounding_of(&codecs[at], new, exact),
                        "{source} on {old} gave {new:?}, not {exact}: {target:?}"
                    );
                }
                expected[at][index * new.len()..][..new.len()].copy_from_slice(new);
            }
        }
    }
    for (at, (expected, image)) in expected.iter().zip(after).enumerate() {
        let wrong = expected.iter().zip(image.bytes()).position(|(expected, found)| expected != found);
        assert_eq!(
            wrong.map(|byte| byte / image.format().bytes()),
            None,
            "a sample of image {at}, {image:?}, is wrong"
        );
    }
    passed
}
