//! Stippled and smooth lines, and the ends of Bresenham lines.

use crate::rig::{Gpu, Graphics, Image, ImageShape};
use ash::vk::{
    self, LineRasterizationModeKHR as Mode, PrimitiveTopology as Topology, ProvokingVertexModeEXT as Vertex,
};
use glam::{Vec2, vec2};

/// Takes positions in pixels, and the target's size as push constants.
const VERTEX: &str = "layout(location = 0) in vec2 position;
    layout(push_constant) uniform Push { vec2 size; };
    layout(location = 0) flat out float provoking;
    layout(location = 1) out float along;
    void main() { gl_Position = vec4(2 * position / size - 1, 0.5, 1); provoking = along = gl_VertexIndex; }";

/// Fragments are added up, so red counts them and alpha is their coverage.
const FRAGMENT: &str = "layout(location = 0) flat in float provoking;
    layout(location = 1) in float along;
    layout(location = 0) out vec4 result;
    void main() { result = vec4(1, provoking, along, 1); }";

const RESTART: u16 = u16::MAX;

#[derive(Clone, Copy)]
struct Lines<'a> {
    mode: Mode,
    width: f32,
    /// The factor and the pattern.
    stipple: Option<(u32, u16)>,
    is_stipple_dynamic: bool,
    topology: Topology,
    provoking: Vertex,
    positions: &'a [[f32; 2]],
    /// If there are none, the positions are taken in order.
    indices: &'a [u16],
}

impl<'a> Lines<'a> {
    fn new(mode: Mode, topology: Topology, positions: &'a [[f32; 2]]) -> Self {
        let provoking = Vertex::FIRST_VERTEX;
        Self {
            mode,
            width: 1.0,
            stipple: None,
            is_stipple_dynamic: false,
            topology,
            provoking,
            positions,
            indices: &[],
        }
    }

    fn stippled(self, factor: u32, pattern: u16) -> Self {
        Self { stipple: Some((factor, pattern)), ..self }
    }

    /// Triangles are outlined, and a depth image is written.
    fn draw_into(self, gpu: &Gpu, images: &[&Image]) {
        let (factor, pattern) = self.stipple.filter(|_| !self.is_stipple_dynamic).unwrap_or((1, 0));
        let mut lines = vk::PipelineRasterizationLineStateCreateInfoKHR::default()
            .line_rasterization_mode(self.mode)
            .stippled_line_enable(self.stipple.is_some())
            .line_stipple_factor(factor)
            .line_stipple_pattern(pattern);
        let mut provoking =
            vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT::default().provoking_vertex_mode(self.provoking);
        let bindings = [vk::VertexInputBindingDescription::default().stride(8)];
        let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32_SFLOAT)];
        let mut graphics = Graphics::new(VERTEX, FRAGMENT, images).adding();
        graphics.input =
            graphics.input.vertex_binding_descriptions(&bindings).vertex_attribute_descriptions(&attributes);
        graphics.assembly =
            graphics.assembly.topology(self.topology).primitive_restart_enable(!self.indices.is_empty());
        graphics.rasterization = graphics.rasterization.line_width(self.width).polygon_mode(vk::PolygonMode::LINE);
        graphics.rasterization = graphics.rasterization.push_next(&mut lines).push_next(&mut provoking);
        graphics.depth_stencil = graphics.depth_stencil.depth_test_enable(true).depth_write_enable(true);
        graphics.depth_stencil.depth_compare_op = vk::CompareOp::ALWAYS;
        graphics.dynamic = if self.is_stipple_dynamic { &[vk::DynamicState::LINE_STIPPLE_KHR] } else { &[] };
        let (pipeline, vertices) = (graphics.build(gpu), gpu.buffer(self.positions));
        let in_order = Vec::from_iter(0..self.positions.len() as u16);
        let indices = if self.indices.is_empty() { &in_order[..] } else { self.indices };
        let index_buffer = gpu.buffer(indices);
        gpu.render(images, |commands| unsafe {
            gpu.bind(commands, pipeline);
            gpu.push(commands, pipeline, 0, &images[0].shape.size.map(|side| side as f32));
            if let Some((factor, pattern)) = self.stipple.filter(|_| self.is_stipple_dynamic) {
                let extension = ash::ext::line_rasterization::Device::new(&gpu.instance, gpu);
                (extension.fp().cmd_set_line_stipple_ext)(commands, factor, pattern);
            }
            gpu.cmd_bind_vertex_buffers(commands, 0, &[vertices.handle], &[0]);
            gpu.cmd_bind_index_buffer(commands, index_buffer.handle, 0, vk::IndexType::UINT16);
            gpu.cmd_draw_indexed(commands, indices.len() as u32, 1, 0, 0, 0);
        });
    }

    fn pixels(self, gpu: &Gpu, size: [u32; 2]) -> Vec<[f32; 4]> {
        let target = gpu.target(size);
        self.draw_into(gpu, &[&target]);
        gpu.pixels(&target)
    }

    /// Rows of `#` for one fragment, `.` for none and `!` for more.
    fn picture(self, gpu: &Gpu, size: [u32; 2]) -> Vec<String> {
        let mark = |pixel: &[f32; 4]| ['.', '#', '!'][(pixel[0] as usize).min(2)];
        self.pixels(gpu, size).chunks(size[0] as usize).map(|row| row.iter().map(mark).collect()).collect()
    }
}

#[test]
fn a_bresenham_line_has_its_first_pixel_and_not_its_last_whichever_way_it_runs() {
    let (gpu, corners) = (Gpu::new(), [[0.5, 0.5], [3.5, 0.5], [3.5, 3.5], [0.5, 3.5], [0.5, 0.5]]);
    for provoking in [Vertex::FIRST_VERTEX, Vertex::LAST_VERTEX] {
        let lines = Lines { provoking, ..Lines::new(Mode::BRESENHAM, Topology::LINE_STRIP, &corners) };
        assert_eq!(lines.picture(&gpu, [4, 4]), ["####", "#..#", "#..#", "####"]);
    }
}

#[test]
fn a_stipple_starts_at_the_first_vertex_of_each_line_of_a_list() {
    let (gpu, ends) = (Gpu::new(), [[1.0, 0.5], [14.0, 0.5], [15.0, 1.5], [0.0, 1.5]]);
    for (mode, provoking, is_stipple_dynamic) in [
        (Mode::BRESENHAM, Vertex::FIRST_VERTEX, false),
        (Mode::BRESENHAM, Vertex::LAST_VERTEX, true),
        (Mode::RECTANGULAR, Vertex::LAST_VERTEX, false),
        (Mode::RECTANGULAR_SMOOTH, Vertex::LAST_VERTEX, true),
    ] {
        let lines = Lines { provoking, is_stipple_dynamic, ..Lines::new(mode, Topology::LINE_LIST, &ends) };
        let picture = lines.stippled(2, 0b0100_1011).picture(&gpu, [16, 2]);
        assert_eq!(picture, [".####..##....#..", ".##....##..####."], "{mode:?}");
    }
}

#[test]
fn a_stipple_counts_pixels_along_a_strip_until_it_restarts_and_round_a_triangle() {
    let (gpu, positions) = (Gpu::new(), [[0.5, 0.5], [3.5, 0.5], [6.5, 3.5], [0.5, 3.5]]);
    let strip = Lines::new(Mode::BRESENHAM, Topology::LINE_STRIP, &positions).stippled(1, 0b0011_0011_0011_0011);
    assert_eq!(strip.picture(&gpu, [8, 4]), ["##......", "....#...", ".....#..", "...##..."]);
    let restarted = Lines { indices: &[0, 1, 2, RESTART, 2, 3], ..strip };
    assert_eq!(restarted.picture(&gpu, [8, 4])[3], ".##..##.");
    let outlined = Lines { topology: Topology::TRIANGLE_LIST, indices: &[0, 1, 3], ..strip };
    assert_eq!(outlined.picture(&gpu, [4, 4]), ["##..", "#.#.", ".#..", "...."]);
}

#[test]
fn a_stipple_runs_on_through_a_strip_that_several_threads_share() {
    const PATTERN: u16 = 0x1c47;
    let (gpu, positions) = (Gpu::new(), Vec::from_iter((0..=16384).map(|at| [at as f32 / 16.0, 0.5])));
    let strip = Lines::new(Mode::RECTANGULAR, Topology::LINE_STRIP, &positions).stippled(3, PATTERN);
    let expected = String::from_iter((0..1024).map(|x| ['.', '#'][usize::from(PATTERN >> (x / 3 % 16) & 1)]));
    assert_eq!(strip.picture(&gpu, [1024, 1]), [expected]);
}

#[test]
fn the_gaps_of_a_stipple_write_no_depth() {
    let gpu = Gpu::new();
    let (target, depth) = (gpu.target([4, 1]), gpu.image(ImageShape::new(vk::Format::D32_SFLOAT, [4, 1])));
    let lines = Lines::new(Mode::BRESENHAM, Topology::LINE_LIST, &[[0.0, 0.5], [4.0, 0.5]]);
    lines.stippled(1, 0b1001).draw_into(&gpu, &[&target, &depth]);
    let depths = gpu.download::<f32>(&depth, vk::ImageAspectFlags::DEPTH);
    assert_eq!(Vec::from_iter(depths.iter().map(|&depth| depth == 0.5)), [true, false, false, true]);
}

#[test]
fn with_several_samples_a_dash_ends_within_a_pixel_and_a_smooth_line_covers_whole_ones() {
    let gpu = Gpu::new();
    let resolved = |lines: Lines<'_>| {
        let target = gpu.target([4, 1]);
        let samples = gpu.image(target.shape.multisampled());
        lines.draw_into(&gpu, &[&samples]);
        gpu.resolve(samples.whole, target.whole);
        Vec::from_iter(gpu.pixels(&target).iter().map(|&[red, _, _, alpha]| [red, alpha]))
    };
    let line = |mode| Lines::new(mode, Topology::LINE_LIST, &[[0.5, 0.5], [4.0, 0.5]]).stippled(2, 1);
    assert_eq!(resolved(line(Mode::RECTANGULAR)), [[0.5; 2], [1.0; 2], [0.5; 2], [0.0; 2]]);
    assert_eq!(resolved(line(Mode::RECTANGULAR_SMOOTH)), [[1.0, 0.5], [1.0; 2], [1.0, 0.5], [0.0; 2]]);
}

#[test]
fn a_smooth_line_scales_alpha_by_the_area_that_it_covers() {
    const GRID: usize = 64;
    let (gpu, size) = (Gpu::new(), 16);
    let (from, to) = (vec2(13.25, 2.75), vec2(2.5, 9.125));
    let (ends, length, direction) = ([from.to_array(), to.to_array()], from.distance(to), (to - from).normalize());
    for (width, stipple) in [(1.0, None), (3.5, None), (2.0, Some((3, 0b10101)))] {
        let lines = Lines::new(Mode::RECTANGULAR_SMOOTH, Topology::LINE_LIST, &ends);
        let lines = Lines { width, stipple, provoking: Vertex::LAST_VERTEX, ..lines };
        let is_in_dash = |point: Vec2| {
            let ((factor, pattern), along) = (stipple.unwrap_or((1, u16::MAX)), direction.dot(point - from));
            (0.0..length).contains(&along) && pattern >> (along as u32 / factor) & 1 != 0
        };
        let is_between_sides = |point: Vec2| direction.perp_dot(point - from).abs() < width / 2.0;
        for (at, [count, provoking, along, alpha]) in lines.pixels(&gpu, [size as u32; 2]).into_iter().enumerate() {
            let corner = vec2((at % size) as f32, (at / size) as f32);
            let point = |at: usize| corner + (vec2((at % GRID) as f32, (at / GRID) as f32) + 0.5) / GRID as f32;
            let share = |test: &dyn Fn(Vec2) -> bool| {
                (0..GRID * GRID).filter(|&at| test(point(at))).count() as f32 / (GRID * GRID) as f32
            };
            // This is the area itself, except at a corner of a dash.
            let expected = share(&is_in_dash) * share(&is_between_sides);
            assert!((alpha - expected).abs() < 0.005, "{width} wide, at {corner}: {alpha} for {expected}");
            let fragments = if alpha > 0.0 { 1.0 } else { 0.0 };
            assert_eq!([count, provoking], [fragments; 2], "at {corner}");
            let projected = (direction.dot(corner + 0.5 - from) / length).clamp(0.0, 1.0);
            assert!((along - fragments * projected).abs() < 0.001, "at {corner}: {along} for {projected}");
        }
    }
}
