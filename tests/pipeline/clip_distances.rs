//! Clip distances, which cut primitives where a value of the vertex stage is negative.

use crate::rig::*;
use qlpipe::glam::{Vec2, Vec3, Vec4, vec2, vec3, vec4};
use qlpipe::*;

const SIZE: [u32; 2] = [70, 40];

/// Each distance is a plane in pixels. The colour is a quarter, with the first distance as its alpha.
const SOURCE: &str = "
    @uniform static planes: [Vec3; 8]
    struct Vertex { @position clip: Vec4, @clip_distance distances: [F32; 8] }
    @vertex fn place(position: Vec4) -> Vertex {
        let point = vec3(35.0 * (position.w + position.x), 20.0 * (position.w - position.y), position.w)
        var distances = [0.0; 8]
        for at in 0..8 { distances[at] = dot(planes[at], point) }
        Vertex { clip: position, distances }
    }
    @fragment fn shade(vertex: Vertex) -> Vec4 { vec4(vec3(0.25), vertex.distances[0] * vertex.clip.w) }";

fn draw(renderer: &Renderer, planes: &[Vec3], mesh: &Mesh) -> Image {
    let pipeline = float_pipeline(renderer, &shader(&[SOURCE])).blend(Blend::ADD).build().unwrap();
    let planes: Vec<_> = planes.iter().copied().chain([Vec3::Z; 8]).take(8).collect();
    render(renderer, SIZE, &[Draw::new(&pipeline).mesh(mesh).with("planes", planes).unwrap()])
}

#[test]
fn eight_distances_cut_a_mesh_to_an_octagon_with_no_crack_or_overlap() {
    let normals = (0..8).map(|side| Vec2::from_angle(0.2 + side as f32 * std::f32::consts::FRAC_PI_4));
    let planes: Vec<_> = normals.map(|normal| normal.extend(17.0 - normal.dot(vec2(35.0, 20.0)))).collect();
    let vertex =
        |(x, y): (u32, u32)| (1 << ((x + y) % 3)) as f32 * at(SIZE, vec2(x as f32 * 14.0, y as f32 * 10.0), 0.5);
    let indices = each_pixel([5, 4]).flat_map(|(x, y)| [0, 6, 1, 1, 6, 7].map(|offset| 6 * y + x + offset));
    let grid = mesh(Topology::Triangles, &each_pixel([6, 5]).map(vertex).collect::<Vec<_>>());
    let grid = grid.indices(&indices.collect::<Vec<_>>());
    on_every_shape(|renderer| {
        let image = draw(renderer, &planes, &grid);
        for (x, y) in each_pixel(SIZE) {
            let distances = || planes.iter().map(|plane| plane.dot(centre(x, y).extend(1.0)));
            let least = distances().fold(f32::MAX, f32::min);
            let expected = if least > 0.0 { Vec3::splat(0.25).extend(distances().next().unwrap()) } else { Vec4::ZERO };
            assert!(least.abs() < 0.01 || pixel(&image, x, y).abs_diff_eq(expected, 0.02), "pixel {x},{y}");
        }
        image
    });
}

#[test]
fn lines_are_cut_and_points_are_dropped() {
    let (renderer, right_of_20) = (any_renderer(), [vec3(1.0, 0.0, -20.0)]);
    let ends = [vec2(4.0, 8.5), vec2(60.0, 8.5)].map(|end| at(SIZE, end, 0.5));
    let line = draw(&renderer, &right_of_20, &mesh(Topology::Lines, &ends));
    assert_pixels(&line, 0.01, |x, y| lit(y == 8 && (20..60).contains(&x)) * vec4(0.25, 0.25, 0.25, x as f32 - 19.5));
    let centres = [vec2(19.5, 3.5), vec2(20.5, 3.5)].map(|centre| at(SIZE, centre, 0.5));
    let points = draw(&renderer, &right_of_20, &mesh(Topology::Points, &centres));
    assert_pixels(&points, 0.01, |x, y| lit((x, y) == (20, 3)) * vec4(0.25, 0.25, 0.25, 0.5));
}

#[test]
fn a_distance_of_nan_draws_nothing_and_one_of_infinity_everything() {
    let renderer = any_renderer();
    let red = |distance| pixel(&draw(&renderer, &[Vec3::Z, distance * Vec3::Z], &sheet(0.5)), 30, 10).x;
    let drawn = |distance| pixel(&draw(&renderer, &[Vec3::Z, vec3(0.0, 0.0, distance)], &ramp(-1.0, 1.0)), 60, 10).x;
    assert_eq!([red(f32::NAN), red(0.0), drawn(f32::INFINITY), drawn(f32::NEG_INFINITY)], [0.0, 0.25, 0.25, 0.0]);
}
