//! Where varyings are interpolated, what a shader sees of its samples, and samples that outlast a pass.

use crate::rig::*;
use qlpipe::glam::{UVec2, Vec2, Vec4, vec2, vec4};
use qlpipe::*;

const SIZE: [u32; 2] = [19, 13];
const CORNERS: [Vec2; 3] = [vec2(1.3125, 0.6875), vec2(3.1875, 12.4375), vec2(17.8125, 5.0625)];

/// A triangle whose corners have these values of w, and their position in pixels as the attribute `point`.
fn triangle(ws: [f32; 3]) -> Mesh {
    let positions: Vec<_> = CORNERS.iter().zip(ws).map(|(&corner, w)| w * at(SIZE, corner, 0.5)).collect();
    mesh(Topology::Triangles, &positions).attribute("point", &CORNERS)
}

/// The screen-space weights of the triangle's corners at a point.
fn weights(point: Vec2) -> [f32; 3] {
    let [a, b, c] = CORNERS;
    [(b, c), (c, a), (a, b)].map(|(from, to)| (to - from).perp_dot(point - from) / (b - a).perp_dot(c - a))
}

fn is_inside(point: Vec2) -> bool {
    weights(point).iter().all(|&weight| weight > 0.0)
}

fn shader_with(attributes: &str, parameters: &str, color: &str) -> Shader {
    shader(&[&format!(
        "struct Vertex {{ @position clip: Vec4, {attributes} point: Vec2 }}
        @vertex fn place(position: Vec4, point: Vec2) -> Vertex {{ Vertex {{ clip: position, point }} }}
        @fragment fn shade(vertex: Vertex, {parameters}) -> Vec4 {{ {color} }}"
    )])
}

/// Draws into an image of floats that keeps its samples, and starts at -1.
fn samples_of(renderer: &Renderer, shader: &Shader, samples: Samples, mesh: &Mesh) -> Image {
    let pipeline = float_pipeline(renderer, shader).samples(samples).build().unwrap();
    let mut image = Image::multisampled(SIZE[0], SIZE[1], Format::Rgba32Float, samples).unwrap();
    renderer.render(Pass::new().color(&mut image, Vec4::NEG_ONE), [&Draw::new(&pipeline).mesh(mesh)]).unwrap();
    image
}

/// Calls `check` with the pixel, the index, the position and the colour of each sample that the triangle covers.
fn each_covered(image: &Image, mut check: impl FnMut(Vec2, usize, Vec2, Vec4)) {
    let mut covered = 0;
    for (index, location) in sample_locations(image.samples()).into_iter().enumerate() {
        for (x, y) in each_pixel(SIZE) {
            let (corner, color) = (vec2(x as f32, y as f32), pixel(image, x, y + index as u32 * SIZE[1]));
            if color != Vec4::NEG_ONE {
                check(corner, index, corner + location, color);
                covered += 1;
            }
        }
    }
    assert!(covered > 80 * image.samples().count(), "only {covered} samples are covered");
}

#[test]
fn a_linear_varying_ignores_perspective() {
    let shader = shader_with("@linear", "", "vec4(vertex.point, 0.0, 0.0)");
    on_every_shape(|renderer| {
        let image = samples_of(renderer, &shader, Samples::One, &triangle([1.0, 4.0, 16.0]));
        each_covered(&image, |_, _, point, color| assert!(color.truncate().truncate().abs_diff_eq(point, 1e-4)));
        image
    });
}

#[test]
fn a_linear_varying_survives_clipping() {
    let shader = shader_with("@linear", "", "vec4(vertex.point, 0.0, 0.0)");
    let mut positions = [(0, 1.0), (1, 4.0), (2, 16.0)].map(|(corner, w)| w * at(SIZE, CORNERS[corner], 0.5));
    positions[0].z = -0.5;
    let mesh = mesh(Topology::Triangles, &positions).attribute("point", &CORNERS);
    let image = samples_of(&any_renderer(), &shader, Samples::One, &mesh);
    let drawn: Vec<_> = each_pixel(SIZE).filter(|&(x, y)| pixel(&image, x, y).w == 0.0).collect();
    assert!((40..80).contains(&drawn.len()), "{} pixels are left", drawn.len());
    for (x, y) in drawn {
        assert!(pixel(&image, x, y).abs_diff_eq(centre(x, y).extend(0.0).extend(0.0), 0.01), "pixel {x},{y}");
    }
}

#[test]
fn a_centroid_varying_stays_within_the_triangle_and_the_pixel() {
    for (attributes, ws) in [("@centroid", [1.0; 3]), ("@linear @centroid", [1.0, 2.0, 8.0])] {
        let shader = shader_with(attributes, "", "vec4(vertex.point, 0.0, 0.0)");
        on_every_shape(|renderer| {
            let (image, mut moved) = (samples_of(renderer, &shader, Samples::Eight, &triangle(ws)), 0);
            each_covered(&image, |corner, _, _, color| {
                let (point, centre) = (vec2(color.x, color.y), corner + 0.5);
                assert!(weights(point).iter().all(|&weight| weight > -1e-5), "{point} is outside the triangle");
                let places = sample_locations(Samples::Eight).into_iter().map(|location| corner + location);
                let is_at_sample = places.into_iter().any(|place| place.abs_diff_eq(point, 1e-4));
                assert!(if is_inside(centre) { point.abs_diff_eq(centre, 1e-4) } else { is_at_sample }, "{point}");
                moved += usize::from(is_at_sample);
            });
            assert!(moved > 20);
            image
        });
    }
}

#[test]
fn a_sample_varying_shades_each_sample_at_its_own_position() {
    let ws = [1.0, 2.0, 8.0];
    let shader = shader_with(
        "@sample",
        "@sample_index index: I32, @sample_mask mask: U32",
        "{
        assert(dfdx(vertex.clip.x) == 1.0 && mask == 1 << index as U32)
        vec4(vertex.point.x, vertex.clip.xy, index)
    }",
    );
    for samples in ALL_SAMPLES {
        on_every_shape(|renderer| {
            let image = samples_of(renderer, &shader, samples, &triangle(ws));
            each_covered(&image, |_, index, point, color| {
                let weighed = [0, 1, 2].map(|corner| weights(point)[corner] / ws[corner]);
                let x =
                    (0..3).map(|corner| weighed[corner] * CORNERS[corner].x).sum::<f32>() / weighed.iter().sum::<f32>();
                assert!(color.abs_diff_eq(vec4(x, point.x, point.y, index as f32), 1e-4), "{color} at {point}");
            });
            image
        });
    }
}

#[test]
fn the_sample_mask_input_has_hidden_samples_too() {
    let (shader, plain) = (shader_with("", "@sample_mask mask: U32", "vec4(mask)"), shader(&[PLACE, TINT]));
    on_every_shape(|renderer| {
        let build = |shader| float_pipeline(renderer, shader).samples(Samples::Four).depth(Depth::LESS);
        let front = Draw::new(&build(&plain).sample_mask(1).build().unwrap()).mesh(&sheet(0.25));
        let front = front.with("tint", Vec4::NEG_ONE).unwrap();
        let behind = Draw::new(&build(&shader).build().unwrap()).mesh(&triangle([1.0; 3]));
        let mut image = Image::multisampled(SIZE[0], SIZE[1], Format::Rgba32Float, Samples::Four).unwrap();
        renderer.render(Pass::new().color(&mut image, Vec4::NEG_ONE), [&front, &behind]).unwrap();
        for (x, y) in each_pixel(SIZE) {
            let covers = |location: &Vec2| is_inside(vec2(x as f32, y as f32) + *location);
            let mask = sample_locations(Samples::Four)
                .iter()
                .rfold(0, |mask, location| mask << 1 | u8::from(covers(location)));
            let expected = if mask & 2 != 0 { mask.into() } else { -1.0 };
            assert_eq!(
                [0, 1].map(|sample| pixel(&image, x, y + sample * SIZE[1]).x),
                [-1.0, expected],
                "pixel {x},{y}"
            );
        }
        image
    });
}

#[test]
fn a_depth_pre_pass_changes_no_sample_in_any_depth_format() {
    let (renderer, shader) = (any_renderer(), shader(&[PLACE, TINT]));
    let builder = || float_pipeline(&renderer, &shader).samples(Samples::Four);
    let depth_only = builder().targets([Format::Rgba8; 0]).depth(Depth::LESS).build().unwrap();
    let equal = builder().depth(Depth { compare: Compare::Equal, write: false }).build().unwrap();
    // This one tests depth in its kernel, and not in the rasterizer.
    let stencil = builder()
        .depth(Depth { compare: Compare::Equal, write: false })
        .stencil(Stencil::from(StencilFace::default()))
        .build()
        .unwrap();
    for format in [Format::Depth16Unorm, Format::Depth24Unorm, Format::Depth32Float] {
        let mut depth = Image::multisampled(SIZE[0], SIZE[1], format, Samples::Four).unwrap();
        let first = Draw::new(&depth_only).mesh(&ramp(0.1, 0.9));
        renderer.render(Pass::new().depth(&mut depth, Load::Clear(1.0)), [&first]).unwrap();
        for pipeline in [&equal, &stencil] {
            let (mut image, second) = (Image::new(SIZE[0], SIZE[1], Format::Rgba32Float).unwrap(), Draw::new(pipeline));
            let pass = Pass::new().color(&mut image, Vec4::ZERO).depth(&mut depth, Load::Keep);
            renderer.render(pass, [&second.mesh(&ramp(0.1, 0.9))]).unwrap();
            assert_pixels(&image, 0.0, |_, _| Vec4::ONE);
        }
    }
}

#[test]
fn a_constant_depth_bias_counts_pairs_of_an_integer_formats_steps() {
    let renderer = any_renderer();
    let builder = renderer.pipeline(&shader(&[PLACE])).depth(Depth::LESS);
    let pipeline = builder.depth_bias(DepthBias { constant: 3, ..DepthBias::default() }).build().unwrap();
    let mut depth = Image::new(2, 1, Format::Depth16Unorm).unwrap();
    renderer
        .render(Pass::new().depth(&mut depth, Load::Clear(1.0)), [&Draw::new(&pipeline).mesh(&sheet(0.2))])
        .unwrap();
    assert_eq!(depth.bytes(), [13107u16 + 6; 2].map(u16::to_le_bytes).as_flattened());
}

#[test]
fn a_discarded_target_is_only_read() {
    let renderer = any_renderer();
    let pipeline = float_pipeline(&renderer, &shader(&[TINT])).blend(Blend::ADD).build().unwrap();
    let mut kept = Image::from_pixels(1, 1, Format::Rgba32Float, &[Vec4::splat(2.0)]).unwrap();
    let mut resolve = Image::new(1, 1, Format::Rgba32Float).unwrap();
    let pass = Pass::new().color(&mut kept, Load::Keep).discard().resolve(&mut resolve);
    renderer.render(pass, [&Draw::new(&pipeline)]).unwrap();
    assert_eq!([pixel(&kept, 0, 0).x, pixel(&resolve, 0, 0).x], [2.0, 3.0]);
}

#[test]
fn samples_and_areas_that_do_not_fit_are_refused() {
    let renderer = any_renderer();
    let image = |samples| Image::multisampled(8, 8, Format::Rgba8, samples).unwrap();
    let draw = Draw::new(&renderer.pipeline(&shader(&[TINT])).build().unwrap());
    let error = |pass: Pass<'_>| renderer.render(pass, [&draw]).unwrap_err().to_string();
    let [one, four, eight] = &mut ALL_SAMPLES.map(image);
    assert!(
        error(Pass::new().color(&mut *four, Vec4::ZERO)).contains("has 1 samples for each pixel, but the pass has 4")
    );
    assert!(error(Pass::new().color(&mut *four, Vec4::ZERO).color(&mut *eight, Vec4::ZERO)).contains("4 and 8"));
    assert!(error(Pass::new().color(&mut *eight, Vec4::ZERO).resolve(four)).contains("cannot be resolved"));
    let area = Rect { x: 4, y: 0, width: 5, height: 8 };
    assert!(error(Pass::new().color(one, Vec4::ZERO).area(area)).contains("not within 8x8"));
}

#[test]
fn a_trace_says_which_samples_a_mask_left_out() {
    let renderer = any_renderer();
    let pipeline = renderer.pipeline(&shader(&[TINT])).samples(Samples::Four).alpha_to_coverage(true).build().unwrap();
    let (draw, mut image) =
        (Draw::new(&pipeline).with("tint", Vec4::splat(0.5)).unwrap(), Image::new(4, 4, Format::Rgba8).unwrap());
    let fragments = renderer.trace(Pass::new().color(&mut image, Vec4::ZERO), [&draw], UVec2::ONE).unwrap();
    let fates: Vec<_> = fragments[0].samples.iter().map(|sample| sample.fate).collect();
    assert_eq!(fates, [Fate::Visible, Fate::Visible, Fate::Masked, Fate::Masked]);
}
