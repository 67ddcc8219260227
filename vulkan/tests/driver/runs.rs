//! Draws that follow each other, which the driver records together for as long as their state allows.

use crate::rig::Binding::Buffers;
use crate::rig::{Gpu, Graphics, column};
use ash::vk::{self, DescriptorType as Type};

/// Draws the pixel of its instance, and shows a value from each source of state.
const VERTEX: &str = "layout(location = 0) in float attributed;
    layout(binding = 0) uniform Given { float given; };
    layout(push_constant) uniform Push { float width; float pushed; };
    layout(location = 0) flat out vec4 color;
    void main() {
        gl_Position = vec4((2 * gl_InstanceIndex + 1) / width - 1, 0, 0, 1);
        gl_PointSize = 1;
        color = vec4(attributed, given, pushed, 1);
    }";

const FRAGMENT: &str = "layout(location = 0) flat in vec4 color;
    layout(location = 0) out vec4 result;
    void main() { result = color; }";

/// Each draw binds everything again, and each kind of state changes with a period of its own. Up to `FIRST_CHANGE`, which
/// is more than one run holds, only dynamic offsets and push constants do.
#[test]
fn each_draw_takes_the_state_that_was_bound_for_it() {
    const DRAWS: u32 = 900;
    const FIRST_CHANGE: u32 = 600;
    let gpu = Gpu::new();
    let (target, numbers) = (gpu.target([DRAWS, 1]), gpu.buffer(&Vec::from_iter((0..256).map(|at| at as f32))));
    let (indices, ranges) = (gpu.buffer(&[0u32, 1]), [[numbers.part(0, 4)], [numbers.part(512, 4)]]);
    let bindings = ranges.each_ref().map(|range| [Buffers(Type::UNIFORM_BUFFER_DYNAMIC, range)]);
    let mut graphics = Graphics { bindings: &bindings[0], ..Graphics::new(VERTEX, FRAGMENT, &[&target]) };
    let streams = [vk::VertexInputBindingDescription::default().stride(4)];
    let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32_SFLOAT)];
    graphics.input = graphics.input.vertex_binding_descriptions(&streams).vertex_attribute_descriptions(&attributes);
    graphics.assembly.topology = vk::PrimitiveTopology::POINT_LIST;
    let pipeline = graphics.build(&gpu);
    let sets = [pipeline.layout.set, gpu.set(pipeline.layout.set_layout, &bindings[1])];
    let phase = |draw: u32, period: u32| draw.saturating_sub(FIRST_CHANGE) / period % 2;
    let is_indirect = |draw| phase(draw, 29) == 1;
    let commands = (0..DRAWS).map(|draw| [1, 1, 0, 0, draw]);
    let indirect = gpu.buffer(&Vec::from_iter(commands));
    gpu.render(&[&target], |commands| unsafe {
        for draw in 0..DRAWS {
            gpu.bind_set(commands, pipeline, sets[phase(draw, 7) as usize], &[16 * (draw % 5)]);
            gpu.push(commands, pipeline, 0, &[DRAWS as f32, (draw / 3) as f32]);
            gpu.cmd_bind_vertex_buffers(commands, 0, &[numbers.handle], &[40 * u64::from(phase(draw, 11))]);
            gpu.cmd_bind_index_buffer(commands, indices.handle, 4 * u64::from(phase(draw, 13)), vk::IndexType::UINT32);
            let whole = vk::Rect2D::default().extent(vk::Extent2D { width: DRAWS, height: 1 });
            gpu.cmd_set_scissor(commands, 0, &[[whole, column(0)][phase(draw, 53) as usize]]);
            match is_indirect(draw) {
                true => gpu.cmd_draw_indexed_indirect(commands, indirect.handle, 20 * u64::from(draw), 1, 20),
                false => gpu.cmd_draw_indexed(commands, 1, 1, 0, 0, draw),
            }
        }
    });
    let expected = (0..DRAWS).map(|draw| match phase(draw, 53) {
        0 => [10 * phase(draw, 11) + phase(draw, 13), 128 * phase(draw, 7) + 4 * (draw % 5), draw / 3, 1],
        _ => [0; 4],
    });
    assert_eq!(gpu.pixels(&target), Vec::from_iter(expected.map(|color| color.map(|it| it as f32))));
}
