//! Meshes that are drawn from the caller's memory, in every vertex format.

use crate::rig::*;
use crate::scalar_codec::Codec;
use fastrand::Rng;
use qlpipe::glam::{DVec4, Vec4, vec2};
use qlpipe::*;
use qlpipe_jit::format::Usage;

const COUNT: u32 = 37;

fn render_borrowed(renderer: &Renderer, size: [u32; 2], draw: &Draw, mesh: &BorrowedMesh<'_>) -> Result<Image> {
    let mut image = Image::new(size[0], size[1], Format::Rgba32Float)?;
    renderer.render_borrowed(Pass::new().color(&mut image, Vec4::ZERO), [(draw, mesh)])?;
    Ok(image)
}

/// Draws the values of each of these attributes as a row of points.
fn shader_for(formats: &[Format]) -> Shader {
    let ty = |format: &Format| match format.scalar() {
        Scalar::F32 => "Vec4",
        Scalar::I32 => "IVec4",
        _ => "UVec4",
    };
    let parameters: String =
        formats.iter().enumerate().map(|(at, format)| format!("a{at}: {}, ", ty(format))).collect();
    let values: String = (0..formats.len()).map(|at| format!("vec4(a{at}), ")).collect();
    shader(&[&format!(
        "struct Point {{ @position clip: Vec4, @flat value: Vec4 }}
        @vertex fn place({parameters} @vertex_index x: I32, @instance_index y: I32) -> Point {{
            let at = (vec2(x, y) + 0.5) / vec2({COUNT}, {}) * 2.0 - 1.0
            Point {{ clip: vec4(at.x, -at.y, 0.0, 1.0), value: [{values}][y] }}
        }}
        @fragment fn shade(point: Point) -> Vec4 {{ point.value }}",
        formats.len()
    )])
}

#[test]
fn every_vertex_format_is_read_unaligned_and_up_to_the_last_byte() {
    let all: Vec<_> = Format::ALL.iter().copied().filter(|format| format.supports(Usage::VERTEX)).collect();
    assert!(all.len() > 50);
    let random = &mut Rng::with_seed(3);
    for formats in all.chunks(16) {
        let stride = |format: &Format| format.bytes() + format.bytes() % 3;
        let bytes =
            |format| (0..1 + (COUNT as usize - 1) * stride(format) + format.bytes()).map(|_| random.u8(..)).collect();
        let buffers: Vec<Vec<u8>> = formats.iter().map(bytes).collect();
        let (shader, names) = (shader_for(formats), (0..formats.len()).map(|at| format!("a{at}")).collect::<Vec<_>>());
        on_every_shape(|renderer| {
            let (mut builder, mut mesh) = (float_pipeline(renderer, &shader), BorrowedMesh::new(Topology::Points));
            for ((name, &format), bytes) in names.iter().zip(formats).zip(&buffers) {
                builder = builder.attribute(name, format);
                mesh = mesh.attribute(name, Strided { bytes: &bytes[1..], stride: stride(&format) as u32, format });
            }
            let (size, draw) = ([COUNT, formats.len() as u32], Draw::new(&builder.build().unwrap()));
            let draw = draw.instances(size[1]);
            // Without its last vertices, a mesh is read in place, and otherwise from copies.
            let images = [COUNT - 16, COUNT]
                .map(|count| render_borrowed(renderer, size, &draw, &mesh.clone().vertices(count)).unwrap());
            for (image, count) in images.iter().zip([COUNT - 16, COUNT]) {
                for (x, y) in each_pixel([count, size[1]]) {
                    let (format, found) = (formats[y as usize], pixel(image, x, y));
                    let exact = Codec::of(format).decode(&buffers[y as usize][1 + x as usize * stride(&format)..]);
                    let pairs = found.to_array().into_iter().zip(DVec4::from(exact).as_vec4().to_array());
                    let is_right = |(found, exact): (f32, f32)| {
                        found == exact || (found - exact).abs() < 2e-7 || (found.is_nan() && exact.is_nan())
                    };
                    assert!(pairs.into_iter().all(is_right), "{format:?} gave {found}, not {exact:?}");
                }
            }
            images
        });
    }
}

#[test]
fn a_borrowed_mesh_draws_what_an_owned_one_does() {
    const SIZE: [u32; 2] = [90, 70];
    let shader = shader(&["struct Vertex { @position clip: Vec4, color: Vec4 }
        @vertex fn place(position: Vec4, color: Vec4, shift: F32) -> Vertex { Vertex { clip: position + shift, color } }
        @fragment fn shade(vertex: Vertex, @primitive_index index: I32) -> Vec4 { vertex.color + index as F32 }"]);
    let random = &mut Rng::with_seed(1);
    let place = |(x, y): (u32, u32)| at(SIZE, vec2(x as f32, y as f32) * 0.7, 0.5);
    let positions: Vec<_> = each_pixel([128, 100]).map(place).collect();
    let (colors, shifts) =
        (positions.iter().map(|_| random_vector(random, 0.0, 1.0)).collect::<Vec<_>>(), [0.0f32, 0.1]);
    let index = |at: u16| if random.u8(..) == 0 { u16::MAX } else { at / 2 + random.u16(..3) * 128 };
    let strips: Vec<_> = (0..25_000).map(index).collect();
    let lists: Vec<_> = strips.iter().filter(|&&index| index != u16::MAX).map(|&index| u32::from(index)).collect();
    let renderer = any_renderer();
    let draw = Draw::new(&float_pipeline(&renderer, &shader).blend(Blend::ADD).build().unwrap()).instances(2);
    for topology in
        [Topology::Points, Topology::Lines, Topology::LineStrip, Topology::Triangles, Topology::TriangleStrip]
    {
        let owned = mesh(topology, &positions).attribute("color", &colors).instance_attribute("shift", &shifts);
        let borrowed = BorrowedMesh::new(topology).attribute("position", &positions).attribute("color", &colors);
        let borrowed = borrowed.instance_attribute("shift", &shifts);
        let indexed = match topology.is_strip() {
            true => (owned.clone().indices(&strips), borrowed.clone().indices(&strips)),
            false => (owned.clone().indices(&lists), borrowed.clone().indices(&lists)),
        };
        for (owned, borrowed) in [indexed, (owned, borrowed)] {
            let expected = render(&renderer, SIZE, &[draw.clone().mesh(&owned)]);
            assert!(expected.floats().iter().any(|&value| value > 4096.0), "{topology:?} has only one meshlet");
            assert!(render_borrowed(&renderer, SIZE, &draw, &borrowed).unwrap() == expected, "{topology:?}");
        }
    }
}

#[test]
fn buffers_that_do_not_suit_the_pipeline_are_refused() {
    let (renderer, shader) = (any_renderer(), shader(&[PLACE, TINT]));
    let builder = || float_pipeline(&renderer, &shader);
    let build_error = |name, format| builder().attribute(name, format).build().err().unwrap().to_string();
    assert!(build_error("postion", Format::Rgba8).contains("did you mean `position`"));
    assert!(build_error("position", Format::Depth32Float).contains("cannot have the format"));
    assert!(build_error("position", Format::Rgba32Uint).contains("takes 4 F32"));

    let (plain, packed) = (builder().build().unwrap(), builder().attribute("position", Format::Rgba8).build().unwrap());
    let bytes = BorrowedMesh::new(Topology::Triangles)
        .attribute("position", Strided { bytes: &[0; 15], stride: 4, format: Format::Rgba8 });
    let floats = BorrowedMesh::new(Topology::Triangles).attribute("position", &[Vec4::W; 3]);
    let error =
        |pipeline, mesh| render_borrowed(&renderer, [1, 1], &Draw::new(pipeline), mesh).unwrap_err().to_string();
    assert!(error(&plain, &bytes).contains("name it in `PipelineBuilder::attribute`"));
    assert!(error(&packed, &floats).contains("in the format Rgba8, but the mesh has another"));
    let beyond = bytes.clone().indices(&[0u16, 3, 1]);
    assert!(
        error(&packed, &beyond).contains("index 3, at position 1, is out of range, but the attribute `position` has 3")
    );
}

#[test]
fn the_least_faulting_vertex_is_reported_in_any_order_of_indices() {
    let shader = shader(&[
        "@vertex fn place(@vertex_index index: I32) -> Vec4 { assert(index % 100 != 7); vec4(0.0) }",
        "\n",
        TINT,
    ]);
    let indices: Vec<u16> = (0..900).rev().collect();
    on_every_shape(|renderer| {
        let mesh = Mesh::new(Topology::Triangles).indices(&indices);
        let error =
            try_render(renderer, [1, 1], &[Draw::new(&float_pipeline(renderer, &shader).build().unwrap()).mesh(&mesh)]);
        assert!(
            matches!(error, Err(Error::Fault { invocation: Invocation::Vertex { vertex: 7, .. }, .. })),
            "{error:?}"
        );
    });
}

#[test]
fn positions_gives_the_corners_of_each_primitive_of_each_instance() {
    let renderer = any_renderer();
    let source = "@vertex fn place(@vertex_index x: I32, @instance_index y: I32) -> Vec4 { vec4(x, y, 0, 1) }\n";
    let pipeline = renderer.pipeline(&shader(&[source, TINT])).build().unwrap();
    let (draw, mut found) =
        (Draw::new(&pipeline).mesh(&Mesh::new(Topology::LineStrip).indices(&[5u16, 2, 9])), Vec::new());
    renderer
        .positions(&draw.instances(2), |corners| found.extend(corners.iter().map(|it| [it.x, it.y].map(|at| at as u8))))
        .unwrap();
    assert_eq!(found, [[5, 0], [2, 0], [2, 0], [9, 0], [5, 1], [2, 1], [2, 1], [9, 1]]);
}
