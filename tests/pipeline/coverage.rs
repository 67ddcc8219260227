//! Which samples a triangle covers.

use crate::rig::*;
use fastrand::Rng;
use qlpipe::glam::{Vec2, Vec4, vec2, vec4};
use qlpipe::*;

const SIZE: [u32; 2] = [150, 71];

/// Adds each fragment's colour to the target, so that a pixel counts what covered it.
fn counter(renderer: &Renderer, samples: Samples) -> Pipeline {
    float_pipeline(renderer, &shader(&[PLACE, TINT])).blend(Blend::ADD).samples(samples).build().unwrap()
}

/// A grid from -1 to 1 with shaken vertices, random diagonals and random winding. `place` makes its vertices.
fn shaken_grid(random: &mut Rng, cells: u32, mut place: impl FnMut(Vec2) -> Vec4) -> Mesh {
    let mut shake = |at: u32| {
        let offset = if at.is_multiple_of(cells) { 0.0 } else { between(random, -0.2, 0.2) };
        2.0 * (at as f32 + offset) / cells as f32 - 1.0
    };
    let positions: Vec<_> = each_pixel([cells + 1; 2]).map(|(x, y)| place(vec2(shake(x), shake(y)))).collect();
    let mut indices = Vec::new();
    for (x, y) in each_pixel([cells; 2]) {
        let mut ring = [0, 1, cells + 2, cells + 1].map(|step| y * (cells + 1) + x + step);
        ring.rotate_left(random.usize(..4));
        for mut triangle in [[ring[0], ring[1], ring[2]], [ring[0], ring[2], ring[3]]] {
            random.shuffle(&mut triangle);
            indices.extend(triangle);
        }
    }
    mesh(Topology::Triangles, &positions).indices(&indices)
}

/// The stencil counts too, since an average cannot tell one sample covered twice from its neighbour missed.
#[test]
fn a_mesh_covers_each_sample_once() {
    let (random, ws) = (&mut Rng::with_seed(1), &mut Rng::with_seed(2));
    let mut meshes = Vec::new();
    for cells in [1, 2, 3, 7, 20, 60] {
        let flat = |point: Vec2| vec4(point.x, point.y, 0.5, 1.0);
        meshes.push(shaken_grid(random, cells, flat));
        meshes.push(shaken_grid(random, cells, |point| flat(1.3 * point) * between(ws, 0.01, 50.0)));
        // Far beyond the guard band.
        meshes.push(shaken_grid(random, cells, |point| flat(point * vec2(3000.0, 1.1)) * between(ws, 0.5, 2.0)));
        meshes.push(shaken_grid(random, cells, |point| flat(point * 1e5)));
        // A slanted wall that fills the view, and goes on through the near plane and behind the eye.
        meshes.push(shaken_grid(random, cells, |point| {
            let distance = 1.0 + 4.0 * point.x + 2.0 * point.y;
            vec4(12.0 * point.x, 12.0 * point.y, distance - 0.4, distance)
        }));
    }
    let once = StencilFace { compare: Compare::Equal, pass: StencilOperation::Invert, ..StencilFace::default() };
    let shader = shader(&[PLACE, TINT]);
    on_every_shape(|renderer| {
        for samples in ALL_SAMPLES {
            let all = counter(renderer, samples);
            let first =
                float_pipeline(renderer, &shader).blend(Blend::ADD).samples(samples).stencil(Stencil::from(once));
            let (first, opaque) =
                (first.build().unwrap(), float_pipeline(renderer, &shader).samples(samples).build().unwrap());
            for (index, mesh) in meshes.iter().enumerate() {
                for pipeline in [&all, &first, &opaque] {
                    let image = render(renderer, SIZE, &[Draw::new(pipeline).mesh(mesh)]);
                    let wrong = image.floats().iter().position(|&count| count != 1.0);
                    assert_eq!(wrong.map(|at| (at / 4, image.floats()[at])), None, "mesh {index}, {samples:?}");
                }
            }
        }
    });
}

#[test]
fn a_mesh_of_several_batches_covers_each_pixel_once() {
    let mesh = shaken_grid(&mut Rng::with_seed(3), 400, |point| vec4(point.x, point.y, 0.5, 1.0));
    on_every_shape(|renderer| {
        for samples in [Samples::One, Samples::Four] {
            let draw = Draw::new(&counter(renderer, samples)).mesh(&mesh);
            assert_pixels(&render(renderer, SIZE, &[draw]), 0.0, |_, _| Vec4::ONE);
        }
    });
}

fn rectangle(size: [u32; 2], min: Vec2, max: Vec2) -> Mesh {
    let corners = [min, vec2(min.x, max.y), vec2(max.x, min.y), max];
    mesh(Topology::TriangleStrip, &corners.map(|corner| at(size, corner, 0.5)))
}

#[test]
fn edges_snap_to_256ths_and_own_the_samples_on_their_top_and_left() {
    on_every_shape(|renderer| {
        for samples in ALL_SAMPLES {
            let (pipeline, locations) = (counter(renderer, samples), sample_locations(samples));
            for (sixteenths, nudge) in (0..16u8).flat_map(|step| [0.0, 0.4, 0.6, -0.6].map(|nudge| (step, nudge))) {
                let offset = f32::from(sixteenths) / 16.0 + nudge / 256.0;
                let (min, max) = (vec2(1.0 + offset, 3.0 - offset), vec2(5.0 - offset, 6.0 + offset));
                let image = render(renderer, [8, 8], &[Draw::new(&pipeline).mesh(&rectangle([8, 8], min, max))]);
                let [min, max] = [min, max].map(|corner| (corner * 256.0).round() / 256.0);
                assert_pixels(&image, 0.0, |x, y| {
                    let points = locations.iter().map(|location| centre(x, y) - 0.5 + location);
                    points.map(|point| lit(point.cmpge(min).all() && point.cmplt(max).all())).sum::<Vec4>()
                        / locations.len() as f32
                });
            }
        }
    });
}

#[test]
fn triangles_that_are_not_finite_or_have_no_area_draw_nothing() {
    let good = [vec4(-0.9, -0.9, 0.5, 1.0), vec4(0.9, -0.9, 0.5, 1.0), vec4(0.0, 0.9, 0.5, 1.0)];
    let mut positions = Vec::new();
    for bad in [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        for (corner, axis) in each_pixel([3, 4]) {
            let mut triangle = good;
            triangle[corner as usize][axis as usize] = bad;
            positions.extend(triangle);
        }
    }
    let line = [-0.5, 0.0, 0.5].map(|along| vec4(along, 0.0, 0.5, 1.0));
    let flat = [[good[0]; 3], [good[0], good[1], good[0]], line, [Vec4::ZERO; 3], [good[0], good[1], Vec4::ZERO]];
    let unseen =
        [good.map(|corner| -corner), good.map(|corner| corner.with_z(1.5)), good.map(|corner| corner.with_z(-0.1))];
    positions.extend(flat.into_iter().chain(unseen).flatten());
    on_every_shape(|renderer| {
        for samples in [Samples::One, Samples::Four] {
            let draw = Draw::new(&counter(renderer, samples)).mesh(&mesh(Topology::Triangles, &positions));
            assert_pixels(&render(renderer, SIZE, &[draw]), 0.0, |_, _| Vec4::ZERO);
        }
    });
}

#[test]
fn huge_triangles_keep_their_edges() {
    on_every_shape(|renderer| {
        let pipeline = counter(renderer, Samples::One);
        let draw = |corners: [Vec4; 3]| {
            render(renderer, [96, 96], &[Draw::new(&pipeline).mesh(&mesh(Topology::Triangles, &corners))])
        };
        for far in [3.0, 200.0, 1e3, 1e6, 1e12, 1e20, 1e30, 3e38] {
            println!("{far}");
            let around = [vec4(-far, -far, 0.5, 1.0), vec4(far, -far, 0.5, 1.0), vec4(0.0, far, 0.5, 1.0)];
            assert_pixels(&draw(around), 0.0, |_, _| Vec4::ONE);
            let right_half = [vec4(0.0, -far, 0.5, 1.0), vec4(far, 0.0, 0.5, 1.0), vec4(0.0, far, 0.5, 1.0)];
            assert_pixels(&draw(right_half), 0.0, |x, _| lit(x >= 48));
            let below_slope =
                [vec4(-far, -far / 2.0, 0.5, 1.0), vec4(far, -far, 0.5, 1.0), vec4(far, far / 2.0, 0.5, 1.0)];
            assert_pixels(&draw(below_slope), 0.0, |x, y| lit(48.0 - centre(x, y).y < (centre(x, y).x - 48.0) / 2.0));
        }
        // Directions, with w = 0, are vertices too.
        let quadrant = [vec4(0.0, 0.0, 0.5, 1.0), vec4(1.0, 0.0, 0.0, 0.0), vec4(0.0, 1.0, 0.0, 0.0)];
        assert_pixels(&draw(quadrant), 0.0, |x, y| lit(x >= 48 && y < 48));
    });
}

#[test]
fn arbitrary_coordinates_give_the_same_picture_everywhere() {
    let random = &mut Rng::with_seed(4);
    let extremes = [0.0, -0.0, 1.0, -1.0, 1e-45, 1e-30, 1e30, f32::MAX, f32::MIN, f32::NAN, f32::INFINITY];
    let mut coordinate = || match random.u8(..6) {
        0 => f32::from_bits(random.u32(..)),
        1 => extremes[random.usize(..extremes.len())],
        _ => between(random, -1.0, 2.0),
    };
    let positions: Vec<_> = (0..3000).map(|_| vec4(coordinate(), coordinate(), coordinate(), coordinate())).collect();
    let shader = shader(&["
        struct Corner { @position clip: Vec4, @point_size size: F32, color: Vec4 }
        @vertex fn place(position: Vec4) -> Corner { Corner { clip: position, size: position.z * 9.0, color: position } }
        @fragment fn shade(color: Vec4) -> Vec4 { color }"]);
    on_every_shape(|renderer| {
        let pipeline = float_pipeline(renderer, &shader).depth(Depth::LESS).build().unwrap();
        [Topology::Triangles, Topology::Lines, Topology::Points].map(|topology| {
            let image = render(renderer, SIZE, &[Draw::new(&pipeline).mesh(&mesh(topology, &positions))]);
            assert!(image.words().iter().any(|&word| word != 0));
            image
        })
    });
}

#[test]
fn the_viewport_places_and_bounds_a_draw_and_the_scissor_cuts_it() {
    let shader = shader(&["
        struct Corner { @position clip: Vec4, place: Vec2 }
        @vertex fn place(position: Vec4) -> Corner { Corner { clip: position * vec4(2, 2, 1, 1), place: 2.0 * position.xy } }
        @fragment fn shade(corner: Corner) -> Vec4 { vec4(corner.place, corner.clip.z, 1.0) }"]);
    let whole = Rect { x: 0, y: 0, width: u32::MAX, height: u32::MAX };
    let cases = [
        (Viewport::new(10.0, 5.0, 100.0, 60.0), whole),
        (Viewport { depth: [0.2, 0.6], ..Viewport::new(-30.0, -20.0, 300.0, 50.0) }, whole),
        (Viewport::new(10.25, 4.75, 70.5, 33.5), whole),
        (Viewport::new(0.0, 0.0, 150.0, 71.0), Rect { x: 61, y: 3, width: 7, height: 63 }),
        (Viewport::new(20.0, 20.0, 64.0, 64.0), Rect { x: 1, y: 33, width: 500, height: 1 }),
        (Viewport::new(20.0, 20.0, 64.0, 64.0), Rect { x: 30, y: 30, width: 0, height: 9 }),
        (Viewport::new(400.0, 0.0, 64.0, 64.0), whole),
    ];
    on_every_shape(|renderer| {
        for (blend, samples) in [(Blend::REPLACE, Samples::One), (Blend::ADD, Samples::Four)] {
            let pipeline = float_pipeline(renderer, &shader).blend(blend).samples(samples).build().unwrap();
            for (viewport, scissor) in cases {
                let draw = Draw::new(&pipeline).mesh(&sheet(0.25)).viewport(viewport).scissor(scissor);
                assert_pixels(&render(renderer, SIZE, &[draw]), 1e-5, |x, y| {
                    let place = ((centre(x, y) - viewport.origin) / viewport.size * 2.0 - 1.0) * vec2(1.0, -1.0);
                    let is_kept = x.checked_sub(scissor.x).is_some_and(|x| x < scissor.width)
                        && y.checked_sub(scissor.y).is_some_and(|y| y < scissor.height);
                    let depth = 0.75 * viewport.depth[0] + 0.25 * viewport.depth[1];
                    lit(is_kept && place.abs().max_element() < 1.0) * vec4(place.x, place.y, depth, 1.0)
                });
            }
        }
    });
}

#[test]
fn the_largest_sides_are_covered() {
    on_every_shape(|renderer| {
        let draws = [Draw::new(&counter(renderer, Samples::One)).mesh(&sheet(0.5))];
        for size in [[MAX_SIZE, 2], [3, MAX_SIZE], [1, 1]] {
            assert_pixels(&render(renderer, size, &draws), 0.0, |_, _| Vec4::ONE);
        }
    });
}
