"""Scenes for wgpu, against values worked out with NumPy. `make test-clients` runs it under `qlpipe vulkan`."""

import unittest

import numpy as np
import wgpu
from wgpu import BufferUsage, TextureUsage

SIZE = 64

SQUARES = """
@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var nearest: sampler;
struct Corner { @builtin(position) clip: vec4f, @location(0) uv: vec2f }

// An instance is a square half as wide as the target: the x and y of its top left, and its depth.
@vertex fn place(@builtin(vertex_index) index: u32, @location(0) square: vec3f) -> Corner {
    let uv = vec2f(vec2u(index & 1u, index >> 1u));
    return Corner(vec4f(square.xy + uv * vec2f(1.0, -1.0), square.z, 1.0), uv);
}

@fragment fn shade(corner: Corner) -> @location(0) vec4f { return textureSample(picture, nearest, corner.uv); }
"""

SUMS = """
@group(0) @binding(0) var<storage> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> sums: array<u32>;
var<workgroup> partial: array<u32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) own: u32) {
    partial[own] = values[group.x * 64u + own];
    for (var step = 32u; step > 0u; step /= 2u) {
        workgroupBarrier();
        if own < step { partial[own] += partial[own + step]; }
    }
    if own == 0u { sums[group.x] = partial[0]; }
}
"""


class WebGpu(unittest.TestCase):
    def setUp(self):
        adapter = wgpu.gpu.request_adapter_sync()
        self.assertRegex(adapter.info["device"], r"^qlpipe \(LLVM [\d.]+, \d+ bits\)$")
        self.device = adapter.request_device_sync()

    def bind(self, pipeline, *resources):
        entries = [{"binding": index, "resource": resource} for index, resource in enumerate(resources)]
        return self.device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)

    def test_the_nearer_of_two_textured_squares_hides_the_other(self):
        device, queue = self.device, self.device.queue
        texels = np.random.default_rng(1).integers(0, 256, (8, 8, 4), np.uint8)
        picture = device.create_texture(
            size=(8, 8, 1), format="rgba8unorm", usage=TextureUsage.TEXTURE_BINDING | TextureUsage.COPY_DST
        )
        queue.write_texture({"texture": picture}, texels, {"bytes_per_row": 32}, (8, 8, 1))
        squares = device.create_buffer_with_data(
            data=np.array([[-1, 1, 0.25], [-0.5, 0.5, 0.75]], "f4"), usage=BufferUsage.VERTEX
        )

        def target(format, samples, usage=0):
            usage |= TextureUsage.RENDER_ATTACHMENT
            return device.create_texture(size=(SIZE, SIZE, 1), format=format, sample_count=samples, usage=usage)

        module, resolved = device.create_shader_module(code=SQUARES), target("rgba8unorm", 1, TextureUsage.COPY_SRC)
        attributes = [{"format": "float32x3", "offset": 0, "shader_location": 0}]
        pipeline = device.create_render_pipeline(
            layout="auto",
            vertex={
                "module": module,
                "buffers": [{"array_stride": 12, "step_mode": "instance", "attributes": attributes}],
            },
            primitive={"topology": "triangle-strip"},
            depth_stencil={"format": "depth24plus", "depth_write_enabled": True, "depth_compare": "less"},
            multisample={"count": 4},
            fragment={"module": module, "targets": [{"format": "rgba8unorm"}]},
        )
        encoder = device.create_command_encoder()
        drawing = encoder.begin_render_pass(
            color_attachments=[
                {
                    "view": target("rgba8unorm", 4).create_view(),
                    "resolve_target": resolved.create_view(),
                    "clear_value": (0, 0.2, 0, 1),
                    "load_op": "clear",
                    "store_op": "discard",
                }
            ],
            depth_stencil_attachment={
                "view": target("depth24plus", 4).create_view(),
                "depth_clear_value": 1,
                "depth_load_op": "clear",
                "depth_store_op": "discard",
            },
        )
        drawing.set_pipeline(pipeline)
        drawing.set_bind_group(0, self.bind(pipeline, picture.create_view(), device.create_sampler()))
        drawing.set_vertex_buffer(0, squares)
        drawing.draw(4, 2)
        drawing.end()
        queue.submit([encoder.finish()])

        pixels = queue.read_texture({"texture": resolved}, {"bytes_per_row": 4 * SIZE}, (SIZE, SIZE, 1))
        expected = np.full((SIZE, SIZE, 4), [0, 51, 0, 255])
        expected[16:48, 16:48] = expected[:32, :32] = texels.repeat(4, 0).repeat(4, 1)
        np.testing.assert_array_equal(np.frombuffer(pixels, np.uint8).reshape(expected.shape), expected)

    def test_workgroups_add_up_their_values(self):
        device, values = self.device, np.random.default_rng(2).integers(0, 1 << 20, (100, 64), np.uint32)
        source = device.create_buffer_with_data(data=values, usage=BufferUsage.STORAGE)
        sums = device.create_buffer(size=4 * len(values), usage=BufferUsage.STORAGE | BufferUsage.COPY_SRC)
        pipeline = device.create_compute_pipeline(
            layout="auto", compute={"module": device.create_shader_module(code=SUMS)}
        )
        encoder = device.create_command_encoder()
        computing = encoder.begin_compute_pass()
        computing.set_pipeline(pipeline)
        computing.set_bind_group(0, self.bind(pipeline, {"buffer": source}, {"buffer": sums}))
        computing.dispatch_workgroups(len(values))
        computing.end()
        device.queue.submit([encoder.finish()])
        np.testing.assert_array_equal(np.frombuffer(device.queue.read_buffer(sums), np.uint32), values.sum(1))


if __name__ == "__main__":
    unittest.main()
