//! What a fragment is given, and how often it is shaded.

use crate::rig::*;
use qlpipe::glam::{Mat3, Vec3, Vec4, Vec4Swizzles, vec2, vec3, vec4};
use qlpipe::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

const SIZE: [u32; 2] = [80, 70];

/// Triangles that cover the image, with a different w at each corner. The last two are clipped.
fn slanted_triangles() -> [[Vec4; 3]; 4] {
    let [a, b, c] = [vec4(-1.5, -1.5, 0.1, 1.0), vec4(4.5, -1.5, 0.9, 1.0) * 5.0, vec4(-1.5, 4.5, 0.5, 1.0) * 2.0];
    let behind_the_eye = [vec4(-9.0, -9.0, -1.25, -1.0), vec4(40.0, -9.0, 2.75, 3.0), vec4(-9.0, 40.0, 3.75, 4.0)];
    [[a, b, c], [b, a, c], [a, vec4(9e3, -1.5, 0.9, 1.0) * 5.0, c], behind_the_eye]
}

/// The weights of the corners for the point of the triangle that is seen at a pixel's centre.
fn weights(triangle: [Vec4; 3], x: u32, y: u32) -> Vec3 {
    let matrix = Mat3::from_cols(triangle[0].xyw(), triangle[1].xyw(), triangle[2].xyw()).as_dmat3();
    let weights = matrix.inverse() * at(SIZE, centre(x, y), 0.0).xyw().as_dvec3();
    (weights / weights.element_sum()).as_vec3()
}

const WEIGHTED: &str = "
    struct Corner { @position clip: Vec4, weights: Vec3, @flat first: Vec3, @flat id: U32 }
    @vertex fn place(position: Vec4, weights: Vec3, @vertex_index index: U32) -> Corner {
        Corner { clip: position, weights, first: weights, id: 0xfffffff0 + index }
    }\n";

fn check_slanted(body: &str, tolerance: f32, expected: impl Fn([Vec4; 3], u32, u32) -> Vec4) {
    let shader = shader(&[WEIGHTED, "@fragment fn shade(corner: Corner) -> Vec4 {", body, "}"]);
    on_every_shape(|renderer| {
        [(Blend::REPLACE, Samples::One), (Blend::ADD, Samples::One), (Blend::REPLACE, Samples::Four)].map(
            |(blend, samples)| {
                let pipeline = float_pipeline(renderer, &shader).blend(blend).samples(samples).build().unwrap();
                slanted_triangles().map(|triangle| {
                    let mesh = mesh(Topology::Triangles, &triangle).attribute("weights", &Vec3::AXES);
                    let image = render(renderer, SIZE, &[Draw::new(&pipeline).mesh(&mesh)]);
                    assert_pixels(&image, tolerance, |x, y| expected(triangle, x, y));
                    image
                })
            },
        )
    });
}

#[test]
fn varyings_are_perspective_correct() {
    check_slanted("vec4(corner.weights, 1.0)", 3e-5, |triangle, x, y| weights(triangle, x, y).extend(1.0));
}

#[test]
fn flat_varyings_come_from_the_first_vertex() {
    check_slanted("vec4(corner.first, (corner.id - 0xffffffe9) as F32)", 0.0, |_, _, _| vec4(1.0, 0.0, 0.0, 7.0));
}

#[test]
fn position_is_the_centre_the_depth_and_the_reciprocal_of_w() {
    check_slanted("corner.clip", 1e-4, |triangle @ [a, b, c], x, y| {
        let weights = weights(triangle, x, y);
        let point = a * weights.x + b * weights.y + c * weights.z;
        centre(x, y).extend(point.z / point.w).extend(1.0 / point.w)
    });
}

#[test]
fn derivatives_are_fine_differences_within_a_quad() {
    let body =
        "let v = corner.weights; vec4(dfdx(v.y), dfdy(v.y), fwidth(v.z), dfdx(corner.clip.x * corner.clip.y) / 64.0)";
    check_slanted(body, 1e-5, |triangle, x, y| {
        let across = weights(triangle, x | 1, y) - weights(triangle, x & !1, y);
        let down = weights(triangle, x, y | 1) - weights(triangle, x, y & !1);
        vec4(across.y, down.y, across.z.abs() + down.z.abs(), centre(x, y).y / 64.0)
    });
}

#[test]
fn a_derivative_sees_discarded_neighbours_and_those_in_another_branch() {
    let shader = shader(&["@fragment fn shade(@position pixel: Vec4) -> Vec4 {
        let (x, y) = (pixel.x as I32, pixel.y as I32)
        var apart = vec2(9.0)
        if x % 4 != 0 { apart = vec2(dfdx(3.0 * pixel.x), dfdy(5.0 * pixel.y)) }
        if y % 4 == 0 { discard() }
        vec4(apart, dfdy(7.0 * pixel.y), 1.0)
    }"]);
    on_every_shape(|renderer| {
        let image = render(renderer, [13, 7], &[Draw::new(&float_pipeline(renderer, &shader).build().unwrap())]);
        let apart = [vec2(9.0, 9.0), vec2(3.0, 5.0), vec2(3.0, 5.0), vec2(3.0, 5.0)];
        assert_pixels(&image, 0.0, |x, y| lit(y % 4 != 0) * apart[x as usize % 4].extend(7.0).extend(1.0));
    });
}

#[test]
fn counter_clockwise_faces_front_and_primitives_count_from_zero_in_each_instance() {
    // One small triangle about the centre of each pixel of a row, and a row for each instance. Every third is clockwise.
    let size = [5000, 2];
    let corners = |index: u32| {
        let mut corners =
            [vec2(0.0, -0.4), vec2(-0.4, 0.3), vec2(0.4, 0.3)].map(|step| at(size, centre(index, 0) + step, 0.5));
        corners.swap(0, usize::from(index.is_multiple_of(3)));
        corners
    };
    let mesh = mesh(Topology::Triangles, &(0..size[0]).flat_map(corners).collect::<Vec<_>>());
    let shader = shader(&["
        @vertex fn place(position: Vec4, @instance_index row: I32) -> Vec4 { position - vec4(0, row as F32, 0, 0) }
        @fragment fn shade(@front_facing front: Bool, @primitive_index index: I32, @position pixel: Vec4) -> Vec4 {
            vec4(front as F32, index as F32, dfdx(pixel.x), 1.0)
        }"]);
    on_every_shape(|renderer| {
        for cull in [Cull::None, Cull::Back, Cull::Front] {
            let draw =
                Draw::new(&float_pipeline(renderer, &shader).cull(cull).build().unwrap()).mesh(&mesh).instances(2);
            assert_pixels(&render(renderer, size, &[draw]), 0.0, |x, _| {
                let is_front = x % 3 != 0;
                lit(cull != if is_front { Cull::Front } else { Cull::Back })
                    * vec3(lit(is_front).x, x as f32, 1.0).extend(1.0)
            });
        }
    });
}

/// The number of calls to the host when sheets at these depths are drawn with this fragment code.
fn shadings(renderer: &Renderer, body: &str, samples: Samples, blend: Blend, depths: &[f32]) -> u32 {
    let calls = Arc::new(AtomicU32::new(0));
    let counter = Arc::clone(&calls);
    let functions = HostFunctions::new().register("count", move || counter.fetch_add(1, Ordering::Relaxed) as f32);
    let shader = shader(&[
        PLACE,
        "extern \"c\" fn count() -> F32\n@fragment fn shade(@position pixel: Vec4) -> Vec4 {",
        body,
        "}",
    ]);
    let builder = float_pipeline(renderer, &shader).depth(Depth::LESS).samples(samples).blend(blend);
    let pipeline = builder.host_functions(&functions).build().unwrap();
    let covering =
        |depth: f32| [vec4(-1.0, -1.0, depth, 1.0), vec4(3.0, -1.0, depth, 1.0), vec4(-1.0, 3.0, depth, 1.0)];
    let draws: Vec<_> =
        depths.iter().map(|&depth| Draw::new(&pipeline).mesh(&mesh(Topology::Triangles, &covering(depth)))).collect();
    render(renderer, [75, 67], &draws);
    calls.load(Ordering::Relaxed)
}

#[test]
fn an_opaque_pixel_is_shaded_once_and_a_blended_one_for_each_triangle() {
    let back_to_front = [0.9, 0.7, 0.5, 0.3, 0.1];
    on_every_shape(|renderer| {
        for body in ["vec4(count())", "vec4(count() + dfdx(pixel.x))"] {
            for samples in [Samples::One, Samples::Four] {
                assert_eq!(shadings(renderer, body, samples, Blend::REPLACE, &back_to_front), 75 * 67);
                assert_eq!(shadings(renderer, body, samples, Blend::ADD, &back_to_front), 5 * 75 * 67);
            }
        }
    });
}

#[test]
fn many_varyings_of_every_kind_survive_clipping() {
    let shader = shader(&["
        struct Corner { @position clip: Vec4, list: [Vec3; 9], @flat wide: (I64, Bool, U8), turn: Mat2, unused: Vec4 }
        @vertex fn place(position: Vec4, weights: Vec3) -> Corner {
            var list = [weights; 9]
            for index in 0..9 { list[index] += index as F32 }
            let wide = ((weights.x as I64) << 40, weights.x == 1.0, 200 + weights.y as U8)
            Corner { clip: position, list, wide, turn: mat2(0, 0, weights.z, 0), unused: position }
        }
        @fragment fn shade(corner: Corner) -> Vec4 {
            let (long, truth, byte) = corner.wide
            vec4(corner.list[corner.clip.x as I32 % 9].xy, corner.turn[1].x, (long >> 38) as F32 + truth as F32 + byte as F32)
        }"]);
    on_every_shape(|renderer| {
        let pipeline = float_pipeline(renderer, &shader).build().unwrap();
        for triangle in slanted_triangles() {
            let mesh = mesh(Topology::Triangles, &triangle).attribute("weights", &Vec3::AXES);
            assert_pixels(&render(renderer, SIZE, &[Draw::new(&pipeline).mesh(&mesh)]), 3e-5, |x, y| {
                (weights(triangle, x, y) + vec3(1.0, 1.0, 0.0) * (x % 9) as f32).extend(205.0)
            });
        }
    });
}

#[test]
fn barycentric_weights_are_linear_in_the_image_and_clockwise_from_the_first_corner() {
    let shader = shader(&[PLACE, "@fragment fn shade(@barycentric weights: Vec3) -> Vec4 { vec4(weights, 1.0) }"]);
    let [first, right, below] = [(vec2(0.0, 0.0), 1.0), (vec2(40.0, 0.0), 3.0), (vec2(0.0, 20.0), 0.5)]
        .map(|(corner, w)| at([16, 8], corner, 0.5) * w);
    on_every_shape(|renderer| {
        let pipeline = float_pipeline(renderer, &shader).build().unwrap();
        for corners in [[first, right, below], [first, below, right]] {
            let image = render(renderer, [16, 8], &[Draw::new(&pipeline).mesh(&mesh(Topology::Triangles, &corners))]);
            assert_pixels(&image, 1e-6, |x, y| {
                let weights = centre(x, y) / vec2(40.0, 20.0);
                vec4(1.0 - weights.x - weights.y, weights.x, weights.y, 1.0)
            });
        }
    });
}
