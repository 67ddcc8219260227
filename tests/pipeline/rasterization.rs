//! Winding, polygon modes, wide lines, depth clamp, flipped viewports, logic operations and alpha to one.

use crate::rig::*;
use qlpipe::glam::{Vec2, Vec4, vec2, vec4};
use qlpipe::*;

const SIZE: [u32; 2] = [24, 20];

/// Red says that a pixel was drawn, green that it faces front, blue has the flat varying, and alpha the depth.
const SOURCE: &str = "
    struct Vertex { @position clip: Vec4, @flat first: F32, @point_size size: F32 }
    @vertex fn place(position: Vec4, @vertex_index index: I32) -> Vertex {
        Vertex { clip: position, first: index as F32 + 1.0, size: 3.0 }
    }
    @fragment fn shade(vertex: Vertex, @front_facing front: Bool) -> Vec4 { vec4(1.0, front, vertex.first, vertex.clip.z) }";

fn draw(renderer: &Renderer, state: Rasterization, topology: Topology, points: &[(Vec2, f32)]) -> Draw {
    let pipeline = float_pipeline(renderer, &shader(&[SOURCE])).rasterization(state).build().unwrap();
    let positions: Vec<_> = points.iter().map(|&(point, depth)| at(SIZE, point, depth)).collect();
    Draw::new(&pipeline).mesh(&mesh(topology, &positions))
}

/// It appears clockwise.
const TRIANGLE: [(Vec2, f32); 3] = [(vec2(2.5, 2.5), 0.5), (vec2(18.5, 2.5), 0.5), (vec2(2.5, 14.5), 0.5)];

#[test]
fn the_front_face_and_the_viewport_decide_what_is_culled() {
    let renderer = any_renderer();
    for (front_face, is_flipped) in
        [FrontFace::Clockwise, FrontFace::CounterClockwise].into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        for cull in [Cull::None, Cull::Front, Cull::Back, Cull::All] {
            let state = Rasterization { cull, front_face, ..Rasterization::default() };
            // Nine copies, so that they are also culled eight at a time.
            let draw = draw(&renderer, state, Topology::Triangles, &TRIANGLE.repeat(9));
            let draw = if is_flipped { draw.viewport(Viewport::new(0.0, 20.0, 24.0, -20.0)) } else { draw };
            let (image, is_front) =
                (render(&renderer, SIZE, &[draw]), (front_face == FrontFace::Clockwise) != is_flipped);
            let is_drawn = cull == Cull::None || cull == if is_front { Cull::Back } else { Cull::Front };
            let [inside, outside] = if is_flipped { [15, 4] } else { [4, 15] }.map(|y| pixel(&image, 12, y));
            assert_eq!(
                [inside, outside],
                [lit(is_drawn) * vec4(1.0, lit(is_front).x, 25.0, 0.5), Vec4::ZERO],
                "{state:?}"
            );
        }
    }
}

#[test]
fn edges_and_vertices_keep_their_triangles_facing_flat_varyings_and_bias() {
    let depth_bias = DepthBias { constant: 1 << 22, ..DepthBias::default() };
    on_every_shape(|renderer| {
        let image = |polygon_mode, cull| {
            let state = Rasterization { polygon_mode, cull, depth_bias, ..Rasterization::default() };
            render(renderer, SIZE, &[draw(renderer, state, Topology::Triangles, &TRIANGLE)])
        };
        let (edges, points, own) =
            (image(PolygonMode::Line, Cull::Front), image(PolygonMode::Point, Cull::None), vec4(1.0, 0.0, 1.0, 0.75));
        assert_eq!([(9, 2), (2, 9), (10, 8), (6, 6)].map(|(x, y)| pixel(&edges, x, y)), [own, own, own, Vec4::ZERO]);
        let is_near_vertex =
            |x, y| TRIANGLE.iter().any(|(vertex, _)| (centre(x, y) - *vertex).abs().max_element() < 1.5);
        assert_pixels(&points, 0.0, |x, y| lit(is_near_vertex(x, y)) * own);
        assert_pixels(&image(PolygonMode::Line, Cull::Back), 0.0, |_, _| Vec4::ZERO);
        edges
    });
}

#[test]
fn a_wide_line_is_a_rectangle_or_a_parallelogram() {
    let (renderer, [from, to]) = (any_renderer(), [vec2(4.2, 5.1), vec2(20.2, 14.3)]);
    for line_mode in [LineMode::Rectangular, LineMode::Parallelogram] {
        let state = Rasterization { line_mode, line_width: 5.0, ..Rasterization::default() };
        let image = render(&renderer, SIZE, &[draw(&renderer, state, Topology::Lines, &[(from, 0.5), (to, 0.5)])]);
        let across = if line_mode == LineMode::Rectangular { (to - from).perp().normalize() } else { Vec2::Y };
        let to_line = glam::Mat2::from_cols(to - from, 5.0 * across).inverse();
        for (x, y) in each_pixel(SIZE) {
            let distance = (to_line * (centre(x, y) - from.midpoint(to))).abs().max_element() - 0.5;
            assert!(distance.abs() < 1e-3 || (pixel(&image, x, y).x == 1.0) == (distance < 0.0), "pixel {x},{y}");
        }
    }
}

#[test]
fn a_fan_with_unclipped_depth_is_drawn_beyond_both_planes() {
    let corners = [(vec2(0.0, 0.0), -1.0), (vec2(24.0, 0.0), 2.0), (vec2(24.0, 20.0), 2.0), (vec2(0.0, 20.0), -1.0)];
    on_every_shape(|renderer| {
        let state = Rasterization { depth_clip: false, ..Rasterization::default() };
        let image = render(renderer, SIZE, &[draw(renderer, state, Topology::TriangleFan, &corners)]);
        let first = |x, y| if centre(x, y).perp_dot(vec2(24.0, 20.0)) >= 0.0 { 2.0 } else { 3.0 };
        assert_pixels(&image, 1e-6, |x, y| vec4(1.0, 0.0, first(x, y), centre(x, y).x / 8.0 - 1.0));
        image
    });
}

#[test]
fn every_logic_operation_combines_bits_and_spares_floats() {
    let source = "struct Out { bytes: Vec4, word: U32, float: F32 }
        @fragment fn shade() -> Out { Out { bytes: vec4(0.2), word: 0x33, float: 0.25 } }";
    let (renderer, shader, (s, d)) = (any_renderer(), shader(&[source]), (0x33u32, 0x5555_5555u32));
    let results = |s: u32| {
        [0, s & d, s & !d, s, !s & d, d, s ^ d, s | d, !(s | d), !(s ^ d), !d, s | !d, !s, !s | d, !(s & d), !0]
    };
    for (index, op) in LogicOp::ALL.into_iter().enumerate() {
        let formats = [Format::Rgba8, Format::R32Uint, Format::R32Float];
        let mut images = formats.map(|format| Image::from_pixels(1, 1, format, &[d]).unwrap());
        let pipeline = renderer.pipeline(&shader).targets(formats).logic_op(op).build().unwrap();
        render_over(&renderer, &mut images, &[Draw::new(&pipeline)]);
        let expected = [results(s * 0x0101_0101)[index], results(s)[index], 0.25f32.to_bits()];
        assert_eq!(images.map(|image| image.words()[0]), expected, "{op:?}");
    }
}

#[test]
fn alpha_becomes_one_after_it_has_given_coverage() {
    let renderer = any_renderer();
    let builder = float_pipeline(&renderer, &shader(&[TINT])).samples(Samples::Four).alpha_to_coverage(true);
    let draw = Draw::new(&builder.alpha_to_one(true).build().unwrap()).with("tint", Vec4::splat(0.5)).unwrap();
    assert_pixels(&render(&renderer, [2, 2], &[draw]), 0.0, |_, _| vec4(0.25, 0.25, 0.25, 0.5));
}

#[test]
fn a_pass_with_an_area_needs_no_target() {
    let renderer = any_renderer();
    let pipeline = renderer.pipeline(&shader(&[PLACE])).samples(Samples::Four).build().unwrap();
    let pass = Pass::new().area(Rect { x: 0, y: 0, width: 70, height: 130 });
    let report = renderer.render(pass, [&Draw::new(&pipeline).mesh(&sheet(0.5)).count_samples(true)]).unwrap();
    assert_eq!(report.samples_passed[&0], 4 * 70 * 130);
}
