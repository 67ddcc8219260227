"""The usual shapes of a frame: one render pass, several render passes, or dispatches of one kernel."""

from .case import Frame
from .drawing import DEPTH_STENCIL, RenderPass
from .readback import read_picture
from .resources import attachment, bind_group, device, shader_module


def one_pass(*draws, formats=("rgba8unorm",), depth=None, samples=1):
    """Draws to new attachments of the screen's size. `depth` is a format. Multisampled colour is resolved."""
    targets = [attachment(format) for format in formats]
    colors, resolve = [target.create_view() for target in targets], None
    if samples > 1:
        [resolve] = colors
        colors = [attachment(formats[0], samples=samples).create_view()]
    depth_target = depth and attachment(depth, samples=samples)

    def read():
        pictures = [read_picture(target) for target in targets] or [read_picture(depth_target, "depth-only")]
        if depth == DEPTH_STENCIL and samples == 1:
            pictures.append(read_picture(depth_target, "stencil-only"))
        return pictures

    return Frame(RenderPass(list(draws), colors, depth and depth_target.create_view(), resolve).record, read)


def many_passes(passes, result, level=0):
    """The passes in order. Their picture is a mip level of the texture `result`."""

    def record(encoder):
        for render_pass in passes:
            render_pass.record(encoder)

    return Frame(record, lambda: [read_picture(result, level=level)])


def dispatches(kernel, resources, workgroups, read, count=1):
    """Dispatches an entry point of `compute.wgsl` `count` times. `read` returns its one result."""
    stage = {"module": shader_module("compute"), "entry_point": kernel}
    pipeline = device().create_compute_pipeline(layout="auto", compute=stage)
    group = bind_group(pipeline, *resources)

    def record(encoder):
        commands = encoder.begin_compute_pass()
        commands.set_pipeline(pipeline)
        commands.set_bind_group(0, group)
        for _ in range(count):
            commands.dispatch_workgroups(*workgroups)
        commands.end()

    return Frame(record, lambda: [read()], in_place=True)
