//! Skipping what is hidden, and scanning the nearest first. A stencil test rules out both, and so gives the reference.

use crate::rig::*;
use fastrand::Rng;
use qlpipe::glam::{Vec2, Vec4, vec2};
use qlpipe::*;

const SIZE: [u32; 2] = [150, 100];

/// A grid of triangles with gaps, at two depths that others share, or at a slope. It is padded to fill a chunk of its own.
fn layer(random: &mut Rng) -> Mesh {
    let (side, base) = ([13.0, 31.0, 90.0, 200.0][random.usize(..4)], random.u8(1..7) as f32 / 8.0);
    let slope =
        if random.bool() { Vec2::ZERO } else { vec2(between(random, -1.0, 1.0), between(random, -1.0, 1.0)) / 2000.0 };
    let (origin, cells) = (vec2(between(random, -9.0, 0.0), between(random, -9.0, 0.0)), (160.0 / side) as u32 + 1);
    let triangles = each_pixel([cells; 2]).flat_map(|(x, y)| {
        [[(0, 0), (0, 1), (1, 0)], [(1, 0), (0, 1), (1, 1)]]
            .map(|corners| corners.map(|(right, down)| origin + side * vec2((x + right) as f32, (y + down) as f32)))
    });
    let mut corners = Vec::new();
    for triangle in triangles {
        let depth = base + [0.0, 0.0, 0.0, 0.125][random.usize(..4)];
        let placed = triangle.map(|point| at(SIZE, point, depth + slope.dot(point)));
        corners.extend(placed.into_iter().take(if random.u8(..12) > 0 { 3 } else { 0 }));
    }
    corners.resize(3 * 3000, Vec4::W);
    mesh(Topology::Triangles, &corners)
}

#[test]
fn many_layers_look_as_if_each_was_tested_in_order() {
    let in_quads = "@uniform static tint: Vec4
        @fragment fn shade(@position pixel: Vec4) -> Vec4 { tint * dfdx(pixel.x) }";
    let with_depth = "@uniform static tint: Vec4
        struct Out { color: Vec4, @depth depth: F32 }
        @fragment fn shade() -> Out { Out { color: tint, depth: 0.5 } }";
    let shaders = [TINT, in_quads, with_depth].map(|stage| shader(&[PLACE, stage]));
    let cases = [
        (Compare::Less, Samples::One, Format::Depth32Float),
        (Compare::LessEqual, Samples::Four, Format::Depth32Float),
        (Compare::Greater, Samples::One, Format::Depth16Unorm),
        (Compare::GreaterEqual, Samples::One, Format::Depth32Float),
    ];
    on_every_shape(|renderer| {
        let picture = |(compare, samples, format): (Compare, Samples, Format), stencil: Option<Stencil>| {
            let pipeline = |shader, compare, write, blend| {
                let builder = float_pipeline(renderer, shader).samples(samples).stencil(stencil);
                builder.depth(Depth { compare, write }).blend(blend).build().unwrap()
            };
            let opaque = [0, 1].map(|index| pipeline(&shaders[index], compare, true, Blend::REPLACE));
            let blended = pipeline(&shaders[0], compare, false, Blend::ADD);
            let anywhere = pipeline(&shaders[2], Compare::Always, true, Blend::REPLACE);
            let random = &mut Rng::with_seed(6);
            let draw = |index: usize| {
                let pipeline = match index {
                    14..17 | 38.. => &blended,
                    17 => &anywhere,
                    _ => &opaque[random.usize(..2)],
                };
                Draw::new(pipeline).mesh(&layer(random)).with("tint", Vec4::splat(1.0 + index as f32)).unwrap()
            };
            let draws: Vec<_> = (0..41).map(draw).collect();
            // Some layers tie with the cleared depth.
            let clear = if matches!(compare, Compare::Less | Compare::LessEqual) { 0.75 } else { 0.125 };
            [14, 17, 20, 41].map(|count| {
                let [mut color, mut depth] =
                    [Format::Rgba32Float, format].map(|it| Image::new(SIZE[0], SIZE[1], it).unwrap());
                let pass = Pass::new().color(&mut color, Vec4::ZERO).depth(&mut depth, Load::Clear(clear));
                renderer.render(pass, &draws[..count]).unwrap();
                [color, depth]
            })
        };
        cases.map(|case| {
            let found = picture(case, None);
            assert!(found == picture(case, Some(StencilFace::default().into())), "{case:?}");
            assert!(colors(&found[0][0]).iter().all(|color| color.x > 0.0));
            found
        })
    });
}
