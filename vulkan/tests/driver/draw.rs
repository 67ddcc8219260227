//! Vertex input, the kinds of draw, and rasterization.

use crate::rig::Binding::Buffers;
use crate::rig::{COVER, Gpu, Graphics, SOLID, column};
use ash::vk::{self, DynamicState as Dynamic, PrimitiveTopology as Topology};

/// Takes positions from binding 0, and hands on the index of the vertex.
const POSITIONED: &str = "layout(location = 0) in vec2 position;
    layout(location = 0) flat out vec4 color;
    void main() { gl_Position = vec4(position, 0, 1); gl_PointSize = 1; color = vec4(gl_VertexIndex + 1); }";

const FLAT: &str = "layout(location = 0) flat in vec4 color;
    layout(location = 0) out vec4 result;
    void main() { result = gl_FrontFacing ? color : -color; }";

fn positioned<'a>(target: &crate::rig::Image, topology: Topology) -> Graphics<'a> {
    let mut graphics = Graphics::new(POSITIONED, FLAT, &[target]);
    graphics.assembly.topology = topology;
    graphics.input = graphics
        .input
        .vertex_binding_descriptions(&[vk::VertexInputBindingDescription {
            binding: 0,
            stride: 8,
            input_rate: vk::VertexInputRate::VERTEX,
        }])
        .vertex_attribute_descriptions(&[vk::VertexInputAttributeDescription {
            location: 0,
            binding: 0,
            format: vk::Format::R32G32_SFLOAT,
            offset: 0,
        }]);
    graphics
}

#[test]
fn y_points_down_unless_the_viewport_flips_it_and_that_decides_the_facing() {
    let gpu = Gpu::new();
    let target = gpu.target([2, 2]);
    // It holds only the top left pixel's centre, and is counter-clockwise there.
    let corners = gpu.buffer(&[[-1f32, -1.0], [-1.0, 0.5], [0.5, -1.0]]);
    let dynamic = &[Dynamic::CULL_MODE, Dynamic::FRONT_FACE];
    let pipeline = Graphics { dynamic, ..positioned(&target, Topology::TRIANGLE_LIST) }.build(&gpu);
    let draw = |(y, height), front, cull| {
        gpu.render(&[&target], |commands| unsafe {
            gpu.dynamic.cmd_set_front_face(commands, front);
            gpu.dynamic.cmd_set_cull_mode(commands, cull);
            gpu.bind(commands, pipeline);
            gpu.cmd_set_viewport(
                commands,
                0,
                &[vk::Viewport { x: 0.0, y, width: 2.0, height, min_depth: 0.0, max_depth: 1.0 }],
            );
            gpu.cmd_bind_vertex_buffers(commands, 0, &[corners.handle], &[0]);
            gpu.cmd_draw(commands, 3, 1, 0, 0);
        });
        gpu.reds(&target)
    };
    use vk::{CullModeFlags as Cull, FrontFace as Front};
    let (upright, flipped) = ((0.0, 2.0), (2.0, -2.0));
    assert_eq!(draw(upright, Front::COUNTER_CLOCKWISE, Cull::BACK), [1.0, 0.0, 0.0, 0.0]);
    assert_eq!(draw(upright, Front::CLOCKWISE, Cull::FRONT), [-1.0, 0.0, 0.0, 0.0]);
    assert_eq!(draw(flipped, Front::COUNTER_CLOCKWISE, Cull::NONE), [0.0, 0.0, -1.0, 0.0]);
    assert_eq!(draw(flipped, Front::COUNTER_CLOCKWISE, Cull::BACK), [0.0; 4]);
    assert_eq!(draw(upright, Front::COUNTER_CLOCKWISE, Cull::FRONT_AND_BACK), [0.0; 4]);
}

#[test]
fn attributes_come_by_format_rate_stride_and_offset() {
    let gpu = Gpu::new();
    let target = gpu.target([4, 1]);
    let vertex = "layout(location = 3) in uvec2 pair;
        layout(location = 1) in vec4 tint;
        layout(location = 0) flat out vec4 color;
        void main() {
            gl_Position = vec4((pair.x + 2 * (gl_InstanceIndex - 5) + 0.5) / 2 - 1, 0, 0, 1);
            gl_PointSize = 1;
            color = vec4(pair.y, tint.x, tint.w, gl_VertexIndex);
        }";
    let bindings = [(2, vk::VertexInputRate::VERTEX), (3, vk::VertexInputRate::INSTANCE)]
        .map(|(binding, input_rate)| vk::VertexInputBindingDescription { binding, stride: 0, input_rate });
    let attributes = [(3, 2, vk::Format::R8G8_UINT, 1), (1, 3, vk::Format::R32_SFLOAT, 0)].map(
        |(location, binding, format, offset)| vk::VertexInputAttributeDescription { location, binding, format, offset },
    );
    let mut graphics =
        Graphics { dynamic: &[Dynamic::VERTEX_INPUT_BINDING_STRIDE], ..Graphics::new(vertex, FLAT, &[&target]) };
    graphics.input = graphics.input.vertex_binding_descriptions(&bindings).vertex_attribute_descriptions(&attributes);
    graphics.assembly.topology = Topology::POINT_LIST;
    let pipeline = graphics.build(&gpu);
    let (pairs, tints) =
        (gpu.buffer(&[[9u8, 9, 9], [9, 1, 40], [9, 0, 50]]), gpu.buffer(&[0f32, 0.0, 0.0, 0.0, 0.0, 0.0, 0.25, 0.5]));
    let indices = gpu.buffer(&[99u16, 99, 99, 11, 12]);
    gpu.render(&[&target], |commands| unsafe {
        gpu.bind(commands, pipeline);
        gpu.dynamic.cmd_bind_vertex_buffers2(commands, 2, &[pairs.handle, tints.handle], &[0, 4], None, Some(&[3, 4]));
        gpu.cmd_bind_index_buffer(commands, indices.handle, 2, vk::IndexType::UINT16);
        gpu.cmd_draw_indexed(commands, 2, 2, 2, -10, 5);
    });
    assert_eq!(
        gpu.pixels(&target),
        [[50.0, 0.25, 1.0, 2.0], [40.0, 0.25, 1.0, 1.0], [50.0, 0.5, 1.0, 2.0], [40.0, 0.5, 1.0, 1.0]]
    );
}

#[test]
fn a_divisor_counts_instances_from_the_first_of_the_draw() {
    let gpu = Gpu::new();
    let target = gpu.target([7, 1]);
    let vertex = "layout(location = 0) in float each;
        layout(location = 1) in float third;
        layout(location = 2) in float all;
        layout(location = 0) flat out vec4 color;
        void main() {
            gl_Position = vec4((gl_InstanceIndex - 1.5) / 3.5 - 1, 0, 0, 1);
            gl_PointSize = 1;
            color = vec4(each, third, all, 0);
        }";
    let (input_rate, format) = (vk::VertexInputRate::INSTANCE, vk::Format::R32_SFLOAT);
    let bindings = [0, 1, 2].map(|binding| vk::VertexInputBindingDescription { binding, stride: 4, input_rate });
    let attributes =
        [0, 1, 2].map(|at| vk::VertexInputAttributeDescription { location: at, binding: at, format, offset: 0 });
    let divisors =
        [(2, 0), (1, 3)].map(|(binding, divisor)| vk::VertexInputBindingDivisorDescriptionEXT { binding, divisor });
    let mut divisors = vk::PipelineVertexInputDivisorStateCreateInfoEXT::default().vertex_binding_divisors(&divisors);
    let mut graphics = Graphics::new(vertex, FLAT, &[&target]);
    graphics.input = graphics.input.vertex_binding_descriptions(&bindings).vertex_attribute_descriptions(&attributes);
    graphics.input = graphics.input.push_next(&mut divisors);
    graphics.assembly.topology = Topology::POINT_LIST;
    let (pipeline, values) = (graphics.build(&gpu), gpu.buffer(&Vec::from_iter((0..16u8).map(f32::from))).handle);
    // The shorter bindings end near the values that are read, or before the last.
    for (size, last) in [(64, 4.0), (24, 4.0), (16, 0.0)] {
        gpu.render(&[&target], |commands| unsafe {
            gpu.bind(commands, pipeline);
            gpu.dynamic.cmd_bind_vertex_buffers2(commands, 0, &[values; 3], &[0; 3], Some(&[64, size, 64]), None);
            gpu.cmd_draw(commands, 1, 7, 0, 2);
        });
        let expected =
            (2..9u8).zip([2.0, 2.0, 2.0, 3.0, 3.0, 3.0, last]).map(|(each, third)| [each.into(), third, 2.0, 0.0]);
        assert_eq!(gpu.pixels(&target), Vec::from_iter(expected));
    }
}

#[test]
fn indirect_draws_give_the_shader_their_parameters() {
    let gpu = Gpu::new();
    let target = gpu.target([6, 1]);
    let vertex = "layout(location = 0) flat out vec4 color;
        void main() {
            gl_Position = vec4((gl_VertexIndex + 0.5) / 3 - 1, 0, 0, 1);
            gl_PointSize = 1;
            color = vec4(gl_DrawID, gl_BaseVertex, gl_BaseInstance, gl_InstanceIndex);
        }";
    let mut graphics = Graphics::new(vertex, FLAT, &[&target]);
    graphics.assembly.topology = Topology::POINT_LIST;
    let pipeline = graphics.build(&gpu);
    let plain = gpu.buffer(&[[1u32, 1, 0, 7, 99], [0, 1, 5, 0, 99], [2, 2, 1, 3, 99]]);
    let indexed = gpu.buffer(&[[1i32, 1, 1, -2, 8], [1, 1, 0, 4, 9], [1, 1, 0, 5, 9]]);
    let (indices, count) = (gpu.buffer(&[0u32, 5]), gpu.buffer(&[9u32, 2]));
    let counted = ash::khr::draw_indirect_count::Device::new(&gpu.instance, &gpu);
    gpu.render(&[&target], |commands| unsafe {
        gpu.bind(commands, pipeline);
        gpu.cmd_draw_indirect(commands, plain.handle, 0, 3, 20);
        gpu.cmd_bind_index_buffer(commands, indices.handle, 0, vk::IndexType::UINT32);
        counted.cmd_draw_indexed_indirect_count(commands, indexed.handle, 0, count.handle, 4, 3, 20);
    });
    let expected = [[0, 0, 7, 7], [2, 1, 3, 4], [2, 1, 3, 4], [0, -2, 8, 8], [1, 4, 9, 9], [0; 4]];
    assert_eq!(gpu.pixels(&target), expected.map(|pixel| pixel.map(|channel| channel as f32)));
}

#[test]
fn strips_and_fans_restart_and_either_vertex_provokes() {
    let gpu = Gpu::new();
    let target = gpu.target([4, 1]);
    // Two squares of two pixels each. The diagonal from corner 1 to corner 2 parts the pixels.
    let square = |left: f32| [[left, -1.0], [left, 1.0], [left + 1.0, -1.0], [left + 1.0, 1.0]];
    let corners = gpu.buffer(&[square(-1.0), square(0.0)]);
    let draw = |mode, topology, indices: &[u16]| {
        let mut provoking =
            vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT::default().provoking_vertex_mode(mode);
        let mut graphics =
            Graphics { dynamic: &[Dynamic::PRIMITIVE_TOPOLOGY], ..positioned(&target, Topology::TRIANGLE_STRIP) };
        graphics.assembly.primitive_restart_enable = vk::TRUE;
        graphics.rasterization = graphics.rasterization.push_next(&mut provoking);
        let (pipeline, buffer) = (graphics.build(&gpu), gpu.buffer(indices));
        gpu.render(&[&target], |commands| unsafe {
            gpu.bind(commands, pipeline);
            gpu.dynamic.cmd_set_primitive_topology(commands, topology);
            gpu.cmd_bind_vertex_buffers(commands, 0, &[corners.handle], &[0]);
            gpu.cmd_bind_index_buffer(commands, buffer.handle, 0, vk::IndexType::UINT16);
            gpu.cmd_draw_indexed(commands, indices.len() as u32, 1, 0, 0, 0);
        });
        gpu.reds(&target)
    };
    let (first, last) = (vk::ProvokingVertexModeEXT::FIRST_VERTEX, vk::ProvokingVertexModeEXT::LAST_VERTEX);
    let (strips, fans) = ([0, 1, 2, 3, u16::MAX, 4, 5, 6, 7], [2, 0, 1, 3, u16::MAX, 6, 4, 5, 7]);
    assert_eq!(draw(first, Topology::TRIANGLE_STRIP, &strips), [1.0, 2.0, 5.0, 6.0]);
    assert_eq!(draw(last, Topology::TRIANGLE_STRIP, &strips), [3.0, 4.0, 7.0, 8.0]);
    assert_eq!(draw(first, Topology::TRIANGLE_FAN, &fans), [1.0, 2.0, 5.0, 6.0]);
    assert_eq!(draw(last, Topology::TRIANGLE_FAN, &fans), [2.0, 4.0, 6.0, 8.0]);
    let lists = [7, u16::MAX, 0, 1, 2, 6, 7, u16::MAX, 4, 5, 6, 5, 7, 6];
    assert_eq!(draw(first, Topology::TRIANGLE_LIST, &lists), [1.0, 0.0, 5.0, 6.0]);
}

/// Draws into an 8x8 target, and gives its rows with `#` where it was drawn. Positions are in pixels.
fn picture(
    gpu: &Gpu,
    topology: Topology,
    state: vk::PipelineRasterizationStateCreateInfo<'_>,
    positions: &[[f32; 2]],
) -> Vec<String> {
    let target = gpu.target([8, 8]);
    let pipeline = Graphics { rasterization: state, ..positioned(&target, topology) }.build(gpu);
    let corners = gpu.buffer(&Vec::from_iter(positions.iter().map(|position| position.map(|at| at / 4.0 - 1.0))));
    gpu.render(&[&target], |commands| unsafe {
        gpu.bind(commands, pipeline);
        gpu.cmd_bind_vertex_buffers(commands, 0, &[corners.handle], &[0]);
        gpu.cmd_draw(commands, positions.len() as u32, 1, 0, 0);
    });
    gpu.reds(&target).chunks(8).map(|row| row.iter().map(|&red| if red == 0.0 { '.' } else { '#' }).collect()).collect()
}

#[test]
fn lines_have_a_width_and_polygons_a_mode() {
    let gpu = Gpu::new();
    let state = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    for mode in [vk::LineRasterizationModeKHR::BRESENHAM, vk::LineRasterizationModeKHR::RECTANGULAR] {
        let mut lines = vk::PipelineRasterizationLineStateCreateInfoKHR::default().line_rasterization_mode(mode);
        let rows =
            picture(&gpu, Topology::LINE_LIST, state.line_width(3.0).push_next(&mut lines), &[[1.0, 2.5], [6.0, 2.5]]);
        assert_eq!(rows[..5], ["........", ".#####..", ".#####..", ".#####..", "........"], "{mode:?}");
    }
    // By default the width of a diagonal line is measured at right angles to it, which is 4.2 pixels along a row.
    let diagonal = picture(&gpu, Topology::LINE_LIST, state.line_width(3.0), &[[0.0, 0.0], [8.0, 8.0]]);
    assert_eq!(diagonal[3], ".#####..");
    let triangle = [[0.5, 0.5], [6.5, 0.5], [0.5, 6.5]];
    let points = picture(&gpu, Topology::TRIANGLE_LIST, state.polygon_mode(vk::PolygonMode::POINT), &triangle);
    assert_eq!([&points[0], &points[3], &points[6]], ["#.....#.", "........", "#......."]);
    let edges = picture(&gpu, Topology::TRIANGLE_LIST, state.polygon_mode(vk::PolygonMode::LINE), &triangle);
    assert_eq!(edges[1..5], ["#....#..", "#...#...", "#..#....", "#.#....."]);
}

#[test]
fn the_edges_of_a_triangle_with_no_area_face_away() {
    let gpu = Gpu::new();
    let edges = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0).polygon_mode(vk::PolygonMode::LINE);
    for face in [vk::FrontFace::CLOCKWISE, vk::FrontFace::COUNTER_CLOCKWISE] {
        let rows = [vk::CullModeFlags::FRONT, vk::CullModeFlags::BACK].map(|cull| {
            let state = edges.front_face(face).cull_mode(cull);
            picture(&gpu, Topology::TRIANGLE_LIST, state, &[[1.0, 0.5], [3.0, 0.5], [6.0, 0.5]]).remove(0)
        });
        assert_eq!(rows, [".#####..", "........"], "{face:?}");
    }
}

#[test]
fn a_clip_distance_and_the_scissor_cut_a_primitive() {
    let gpu = Gpu::new();
    let target = gpu.target([4, 1]);
    let vertex = COVER.replace("1); }", "1); gl_ClipDistance[0] = 0.5 - gl_Position.x; }");
    let pipeline = Graphics::new(&vertex, SOLID, &[&target]).build(&gpu);
    gpu.render(&[&target], |commands| unsafe {
        gpu.bind(commands, pipeline);
        gpu.fill(commands, pipeline, 1.0, 0.0);
        gpu.cmd_set_scissor(commands, 0, &[column(1)]);
        gpu.fill(commands, pipeline, 2.0, 0.0);
    });
    assert_eq!(gpu.reds(&target), [1.0, 2.0, 1.0, 0.0]);
}

#[test]
fn stages_store_without_rasterization_and_without_attachments() {
    let gpu = Gpu::new();
    let counts = gpu.buffer(&[0u32; 4]);
    let declaration = "layout(binding = 0) buffer Counts { uint fragments; uint vertices[3]; };";
    let vertex =
        format!("{declaration} {}", COVER.replace("1); }", "1); vertices[gl_VertexIndex] = 5 + gl_InstanceIndex; }"));
    let fragment = format!("{declaration} void main() {{ atomicAdd(fragments, 1); }}");
    let bindings = &[Buffers(vk::DescriptorType::STORAGE_BUFFER, &[counts.whole()])];
    let mut graphics = Graphics { bindings, ..Graphics::new(&vertex, &fragment, &[]) };
    let area = vk::Extent2D { width: 70, height: 3 }.into();
    for (discards, instance, expected) in [(true, 0, [0, 5, 5, 5]), (false, 1, [210, 6, 6, 6])] {
        graphics.rasterization.rasterizer_discard_enable = discards.into();
        let pipeline = graphics.build(&gpu);
        gpu.run(|commands| {
            gpu.within(commands, vk::RenderingInfo::default().render_area(area), || {
                gpu.bind(commands, pipeline);
                unsafe { gpu.cmd_draw(commands, 3, 1, 0, instance) };
            });
        });
        assert_eq!(counts.read::<u32>(), expected);
    }
}

#[test]
fn a_large_point_has_coordinates_from_its_top_left() {
    let gpu = Gpu::new();
    let target = gpu.target([4, 2]);
    let vertex = "void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 2; }";
    let fragment = "layout(location = 0) out vec4 result;
        void main() { result = vec4(dot(gl_PointCoord, vec2(4, 40))); }";
    let mut graphics = Graphics::new(vertex, fragment, &[&target]);
    graphics.assembly.topology = Topology::POINT_LIST;
    let pipeline = graphics.build(&gpu);
    gpu.render(&[&target], |commands| {
        gpu.bind(commands, pipeline);
        unsafe { gpu.cmd_draw(commands, 1, 1, 0, 0) };
    });
    assert_eq!(gpu.reds(&target), [0.0, 11.0, 13.0, 0.0, 0.0, 31.0, 33.0, 0.0]);
}

#[test]
fn more_indirect_draws_than_the_engine_takes_at_once_all_count_once() {
    const DRAWS: u32 = 70_000;
    let gpu = Gpu::new();
    let (target, ranges) = (gpu.target([1, 1]), gpu.buffer(&vec![[3u32, 1, 0, 0]; DRAWS as usize]));
    let pipeline = Graphics::new(COVER, SOLID, &[&target]).adding().build(&gpu);
    gpu.render(&[&target], |commands| {
        gpu.bind(commands, pipeline);
        gpu.push(commands, pipeline, 0, &[1f32]);
        unsafe { gpu.cmd_draw_indirect(commands, ranges.handle, 0, DRAWS, 16) };
    });
    assert_eq!(gpu.reds(&target), [DRAWS as f32]);
}

#[test]
fn a_bresenham_line_has_a_whole_width_and_covers_whole_pixels() {
    let gpu = Gpu::new();
    let resolved = gpu.target([4, 4]);
    let target = gpu.image(resolved.shape.multisampled());
    let mut lines = vk::PipelineRasterizationLineStateCreateInfoKHR::default()
        .line_rasterization_mode(vk::LineRasterizationModeKHR::BRESENHAM);
    let mut graphics = positioned(&target, Topology::LINE_LIST);
    graphics.rasterization = graphics.rasterization.line_width(1.4).push_next(&mut lines);
    // It crosses the columns' centres at heights of 0.85, 1.35, 1.85 and 2.35.
    let (pipeline, ends) = (graphics.build(&gpu), gpu.buffer(&[[-1f32, -0.7], [1.0, 0.3]]));
    gpu.render(&[&target], |commands| unsafe {
        gpu.bind(commands, pipeline);
        gpu.cmd_bind_vertex_buffers(commands, 0, &[ends.handle], &[0]);
        gpu.cmd_draw(commands, 2, 1, 0, 0);
    });
    gpu.resolve(target.whole, resolved.whole);
    assert_eq!(
        gpu.reds(&resolved),
        [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0], [0.0; 4]].concat()
    );
}

#[test]
fn a_depth_bias_that_is_no_number_does_not_lose_the_device() {
    let gpu = Gpu::new();
    let target = gpu.target([1, 1]);
    let mut graphics = Graphics { dynamic: &[Dynamic::DEPTH_BIAS], ..Graphics::new(COVER, SOLID, &[&target]).adding() };
    graphics.rasterization.depth_bias_enable = vk::TRUE;
    let pipeline = graphics.build(&gpu);
    gpu.render(&[&target], |commands| {
        gpu.bind(commands, pipeline);
        for value in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            unsafe { gpu.cmd_set_depth_bias(commands, value, value, value) };
            gpu.fill(commands, pipeline, 1.0, 0.5);
        }
    });
    assert_eq!(gpu.reds(&target), [3.0]);
}
