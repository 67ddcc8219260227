"""What the Python workloads share: a pygfx scene, or a WGSL kernel, as a device's name and a function for one frame."""

import numpy as np
import pygfx
import wgpu
from rendercanvas.offscreen import RenderCanvas

[adapter] = [each for each in wgpu.gpu.enumerate_adapters_sync() if each.info["backend_type"] == "Vulkan"]


def drawing(scene, camera, size=(1280, 720)):
    pygfx.renderers.wgpu.select_adapter(adapter)
    canvas = RenderCanvas(size=size)
    renderer = pygfx.WgpuRenderer(canvas, pixel_ratio=1)
    canvas.request_draw(lambda: renderer.render(scene, camera))
    return adapter.info["device"], canvas.draw


def computing(source, inputs, output, workgroups):
    """Binds `inputs` and then a zeroed buffer like `output`, all as storage buffers of group 0."""
    device = adapter.request_device_sync()
    usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST
    buffers = [device.create_buffer_with_data(data=array, usage=usage) for array in [*inputs, output]]
    pipeline = device.create_compute_pipeline(
        layout="auto", compute={"module": device.create_shader_module(code=source)}
    )
    entries = [{"binding": index, "resource": {"buffer": buffer}} for index, buffer in enumerate(buffers)]
    group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)

    def frame():
        encoder = device.create_command_encoder()
        encoder.clear_buffer(buffers[-1])
        dispatch = encoder.begin_compute_pass()
        dispatch.set_pipeline(pipeline)
        dispatch.set_bind_group(0, group)
        dispatch.dispatch_workgroups(*workgroups)
        dispatch.end()
        device.queue.submit([encoder.finish()])
        return np.frombuffer(device.queue.read_buffer(buffers[-1]), output.dtype)

    return adapter.info["device"], frame
