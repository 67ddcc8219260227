//! Points, lines and strips, and the ways to feed a vertex stage.

use crate::rig::*;
use qlpipe::glam::{IVec2, Mat4, Vec2, Vec3, Vec4, ivec2, vec2, vec3, vec4};
use qlpipe::*;

const SIZE: [u32; 2] = [128, 32];

fn on_screen(topology: Topology, points: &[Vec2]) -> Mesh {
    mesh(topology, &points.iter().map(|&point| at(SIZE, point, 0.5)).collect::<Vec<_>>())
}

#[test]
fn a_point_is_a_square_with_its_own_coordinates() {
    let shader = shader(&["
        struct Point { @position clip: Vec4, @point_size size: F32, label: F32 }
        @vertex fn place(position: Vec4, size: F32) -> Point { Point { clip: position * 3.0, size, label: size } }
        @fragment fn shade(label: F32, @point_coord within: Vec2, @front_facing front: Bool) -> Vec4 {
            vec4(within, label, front as F32)
        }"]);
    let points = [
        (vec2(3.5, 3.5), 1.0),
        (vec2(10.0, 10.0), 4.0),
        (vec2(63.25, 20.5), 7.0),
        (vec2(127.0, 1.0), 9.5),
        (vec2(30.5, 9.5), 2.0),
    ];
    let mesh =
        on_screen(Topology::Points, &points.map(|point| point.0)).attribute("size", &points.map(|point| point.1));
    on_every_shape(|renderer| {
        for blend in [Blend::REPLACE, Blend::ADD] {
            let pipeline = float_pipeline(renderer, &shader).blend(blend).cull(Cull::Front).build().unwrap();
            assert_pixels(&render(renderer, SIZE, &[Draw::new(&pipeline).mesh(&mesh)]), 1e-6, |x, y| {
                let square = |&(middle, size): &(Vec2, f32)| {
                    let within = (centre(x, y) - middle) / size + 0.5;
                    lit(within.min_element() >= 0.0 && within.max_element() < 1.0) * within.extend(size).extend(1.0)
                };
                points.iter().map(square).sum()
            });
        }
    });
}

#[test]
fn a_line_has_one_pixel_for_each_step_along_its_longer_axis() {
    let shader = shader(&["
        struct End { @position clip: Vec4, along: F32 }
        @vertex fn place(position: Vec4, along: F32) -> End { End { clip: position * (1.0 + 2.0 * along), along } }
        @fragment fn shade(along: F32) -> Vec4 { vec4(along, 1.0, 1.0, 1.0) }"]);
    let lines = [
        [vec2(2.0, 3.5), vec2(100.0, 3.5)],
        [vec2(70.5, 30.0), vec2(70.5, 2.0)],
        [vec2(3.0, 2.25), vec2(124.0, 29.25)],
        [vec2(90.25, 1.0), vec2(79.25, 30.0)],
        [vec2(-40000.0, 9.5), vec2(60.0, 9.5)],
    ];
    on_every_shape(|renderer| {
        let pipeline = float_pipeline(renderer, &shader).blend(Blend::ADD).cull(Cull::Back).build().unwrap();
        for [from, to] in lines {
            let mesh = on_screen(Topology::Lines, &[from, to]).attribute("along", &[0.0f32, 1.0]);
            let major = (to - from).abs().max_position();
            assert_pixels(&render(renderer, SIZE, &[Draw::new(&pipeline).mesh(&mesh)]), 1e-4, |x, y| {
                let share = (centre(x, y) - from)[major] / (to - from)[major];
                let is_on = (0.0..1.0).contains(&share) && from.lerp(to, share).distance(centre(x, y)) < 0.5;
                // w is 1 at the start and 3 at the end.
                if is_on { vec4(share / (3.0 - 2.0 * share), 1.0, 1.0, 1.0) } else { Vec4::ZERO }
            });
        }
    });
}

const NUMBERED: &str = "
    struct Corner { @position clip: Vec4, @flat first: I32 }
    @vertex fn place(position: Vec4, @vertex_index first: I32) -> Corner { Corner { clip: position, first } }
    @fragment fn shade(@flat first: I32, @primitive_index index: I32, @front_facing front: Bool) -> Vec4 {
        vec4(first as F32, index as F32, front as F32, 1.0)
    }";

/// Strips against the lists that WebGPU says they stand for. They are long enough to span several groups of primitives.
#[test]
fn strips_restart_and_keep_their_facing() {
    const COUNT: u32 = 9000;
    let zigzag = |index: u32| {
        let (column, row) = (index / 2 % 250, index / 500);
        vec2(column as f32 * 0.51, row as f32 * 1.75 + (index % 2) as f32 * 1.7)
    };
    let points: Vec<_> = (0..COUNT).map(zigzag).collect();
    let runs: Vec<Vec<u32>> = [0..7, 8..9, 10..12, 12..12, 13..5001, 5002..COUNT].map(Iterator::collect).into();
    let wide = runs.join(&u32::MAX);
    let narrow: Vec<_> = wide.iter().map(|&index| index as u16).collect();
    let list = |topology, run: &[u32]| -> Vec<u32> {
        match topology {
            Topology::LineStrip => run.windows(2).flatten().copied().collect(),
            _ => run.windows(3).enumerate().flat_map(|(at, v)| [v[0], v[1 + at % 2], v[2 - at % 2]]).collect(),
        }
    };
    on_every_shape(|renderer| {
        let pipeline = float_pipeline(renderer, &shader(&[NUMBERED])).blend(Blend::ADD).build().unwrap();
        let draw = |mesh: Mesh| render(renderer, SIZE, &[Draw::new(&pipeline).mesh(&mesh)]);
        for (strip, separate) in
            [(Topology::TriangleStrip, Topology::Triangles), (Topology::LineStrip, Topology::Lines)]
        {
            let indices: Vec<_> = runs.iter().flat_map(|run| list(strip, run)).collect();
            let expected = draw(on_screen(separate, &points).indices(&indices));
            assert!(expected.floats().iter().filter(|&&channel| channel != 0.0).count() > 8000);
            for mesh in [on_screen(strip, &points).indices(&wide), on_screen(strip, &points).indices(&narrow)] {
                assert_pixels(&draw(mesh), 0.0, |x, y| pixel(&expected, x, y));
            }
            let expected = draw(on_screen(separate, &points).indices(&list(strip, &Vec::from_iter(0..COUNT))));
            assert_pixels(&draw(on_screen(strip, &points)), 0.0, |x, y| pixel(&expected, x, y));
        }
    });
}

#[test]
fn indices_of_either_size_or_none_choose_vertices() {
    let points: Vec<_> = (0..70_000).map(|index| centre(index % 128, 0)).collect();
    let all = on_screen(Topology::Points, &points);
    let cases = [
        (all.clone().vertices(3), vec![0, 1, 2]),
        // Only in a strip is the greatest index special.
        (all.clone().indices(&[9u16, 65535, 300]), vec![9, 65535, 300]),
        (all.clone().indices(&[69_999u32, 4, 65536]), vec![69_999, 4, 65536]),
        (all.clone().indices::<u16>(&[]), vec![]),
    ];
    on_every_shape(|renderer| {
        let pipeline = float_pipeline(renderer, &shader(&[NUMBERED])).build().unwrap();
        for (mesh, vertices) in &cases {
            assert_pixels(&render(renderer, SIZE, &[Draw::new(&pipeline).mesh(mesh)]), 0.0, |x, y| {
                let index = vertices.iter().position(|vertex| (vertex % 128, 0) == (x, y));
                index.map_or(Vec4::ZERO, |index| vec4(vertices[index] as f32, index as f32, 1.0, 1.0))
            });
        }
    });
}

#[test]
fn attributes_come_from_the_vertex_or_the_instance() {
    let shader = shader(&["
        struct Point { @position clip: Vec4, @flat data: Vec4 }
        @vertex fn place(position: Vec4, shift: Mat4, pair: IVec2, large: U32, part: Vec2) -> Point {
            Point { clip: shift * position, data: vec4(vec2(pair), (large - 0xf0000000) as F32, part.y) }
        }
        @fragment fn shade(data: Vec4) -> Vec4 { data }"]);
    let columns: Vec<Vec3> = (0..128).map(|x| at(SIZE, centre(x, 0), 0.5).truncate()).collect();
    let shifts: Vec<_> = (0..32u8).map(|y| Mat4::from_translation(vec3(0.0, -f32::from(y) / 16.0, 0.0))).collect();
    let mesh = Mesh::new(Topology::Points)
        .instance_attribute("shift", &shifts)
        .attribute("position", &columns)
        .attribute("pair", &(0..128).map(|x| ivec2(x, -x)).collect::<Vec<IVec2>>())
        .instance_attribute("large", &Vec::from_iter(0xf000_0000u32..0xf000_0020))
        .attribute("part", &(0..128u8).map(|x| [0.0, f32::from(x) / 2.0, 9.0, 9.0]).collect::<Vec<_>>());
    on_every_shape(|renderer| {
        let pipeline = float_pipeline(renderer, &shader).build().unwrap();
        for instances in [0, 1, 31, 32] {
            let image = render(renderer, SIZE, &[Draw::new(&pipeline).mesh(&mesh).instances(instances)]);
            assert_pixels(&image, 0.0, |x, y| {
                lit(y < instances) * vec4(x as f32, -(x as f32), y as f32, x as f32 / 2.0)
            });
        }
    });
}

#[test]
fn instances_land_in_order_and_need_no_attributes() {
    let shader = shader(&["
        struct Corner { @position clip: Vec4, @flat number: F32 }
        @vertex fn place(@vertex_index index: I32, @instance_index instance: I32) -> Corner {
            Corner { clip: vec4(4 * (index % 3 & 1) - 1, 2 * (index % 3 & 2) - 1, 0, 1), number: instance as F32 }
        }
        @fragment fn shade(number: F32) -> Vec4 { vec4(number) }"]);
    // The destination's sign flips with each triangle, so any two that changed places would show.
    let alternating = BlendComponent { operation: BlendOperation::Subtract, ..Blend::ADD.color };
    on_every_shape(|renderer| {
        let pipeline = float_pipeline(renderer, &shader).blend(Blend::both(alternating)).build().unwrap();
        for (triangles, instances) in [(1, 20_000), (5001, 4)] {
            let draw =
                Draw::new(&pipeline).mesh(&Mesh::new(Topology::Triangles).vertices(3 * triangles)).instances(instances);
            assert_pixels(&render(renderer, [3, 2], &[draw]), 0.0, |_, _| Vec4::splat(instances as f32 / 2.0));
        }
    });
}

#[test]
fn lines_and_points_are_multisampled_depth_tested_and_clipped() {
    // Depth runs from -1/2 to 3/2 along the line, so the planes leave its middle half, and the sheet hides half of that.
    let line = mesh(Topology::Lines, &[at(SIZE, vec2(0.0, 4.0), -0.5), at(SIZE, vec2(128.0, 4.0), 1.5)]);
    let points = [(10.0, 0.25), (20.0, 0.75), (30.0, -0.25)].map(|(x, depth)| at(SIZE, vec2(x, 20.5), depth));
    on_every_shape(|renderer| {
        for samples in [Samples::Four, Samples::Eight] {
            let pipeline = float_pipeline(renderer, &shader(&[PLACE, TINT])).samples(samples).depth(Depth::LESS);
            let draw = Draw::new(&pipeline.build().unwrap());
            let screen = draw.clone().mesh(&sheet(0.5)).with("tint", Vec4::ZERO).unwrap();
            let image = render(
                renderer,
                SIZE,
                &[screen, draw.clone().mesh(&line), draw.mesh(&mesh(Topology::Points, &points))],
            );
            assert_pixels(&image, 0.0, |x, y| 0.5 * lit(matches!((x, y), (32..64, 3 | 4) | (9 | 10, 20))));
        }
    });
}
