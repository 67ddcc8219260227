"""Render pipelines, draws and render passes, with defaults for all the state that a case does not vary."""

from collections.abc import Callable
from typing import NamedTuple

import wgpu

from .resources import device, shader_module

DEPTH, DEPTH_STENCIL = "depth32float", "depth24plus-stencil8"
STENCIL_REFERENCE = 1
ALPHA_BLEND = {
    "color": {"src_factor": "src-alpha", "dst_factor": "one-minus-src-alpha", "operation": "add"},
    "alpha": {"src_factor": "one", "dst_factor": "one-minus-src-alpha", "operation": "add"},
}


def depth_test(write=True, compare="less", format=DEPTH):
    return {"format": format, "depth_write_enabled": write, "depth_compare": compare}


def stencil_test(front, back=None, write_depth=True):
    """A stencil test and a depth test. Back faces are treated as front faces unless `back` is given."""
    return depth_test(write_depth, format=DEPTH_STENCIL) | {"stencil_front": front, "stencil_back": back or front}


def pipeline(
    vertex,
    fragment,
    *,
    shaders=None,
    constants=None,
    vertex_buffers=(),
    primitive=None,
    tests=None,
    samples=1,
    formats=("rgba8unorm",),
    blend=None,
    write_mask=wgpu.ColorWrite.ALL,
):
    """`vertex` and `fragment` are entry points in the prelude, or in the file that `shaders` names."""
    module = shader_module(shaders)
    targets = [{"format": format, "blend": blend, "write_mask": write_mask} for format in formats]
    return device().create_render_pipeline(
        layout="auto",
        vertex={"module": module, "entry_point": vertex, "buffers": list(vertex_buffers)},
        primitive=primitive or {},
        depth_stencil=tests,
        multisample={"count": samples},
        fragment=fragment and {"module": module, "entry_point": fragment, "constants": constants, "targets": targets},
    )


class Draw(NamedTuple):
    """A draw with no vertex buffers: by default, of one quad."""

    pipeline: wgpu.GPURenderPipeline
    instances: int = 1
    vertices: int = 6
    group: wgpu.GPUBindGroup | None = None

    def __call__(self, commands):
        commands.set_pipeline(self.pipeline)
        if self.group:
            commands.set_bind_group(0, self.group)
        commands.draw(self.vertices, self.instances)


class RenderPass(NamedTuple):
    """A pass whose attachments are texture views. Each of its draws is called with the pass's encoder."""

    draws: list[Callable[[wgpu.GPURenderPassEncoder], None]]
    colors: list[wgpu.GPUTextureView]
    depth: wgpu.GPUTextureView | None = None
    resolve: wgpu.GPUTextureView | None = None
    load: str = "clear"

    def record(self, encoder):
        commands = encoder.begin_render_pass(
            color_attachments=[self._color_attachment(view) for view in self.colors],
            depth_stencil_attachment=self.depth and self._depth_attachment(),
        )
        commands.set_stencil_reference(STENCIL_REFERENCE)
        for draw in self.draws:
            draw(commands)
        commands.end()

    def _color_attachment(self, view):
        operations = {"load_op": self.load, "store_op": "discard" if self.resolve else "store"}
        return {"view": view, "resolve_target": self.resolve, "clear_value": (0, 0, 0, 1), **operations}

    def _depth_attachment(self):
        state = {"view": self.depth, "depth_clear_value": 1.0, "depth_load_op": self.load, "depth_store_op": "store"}
        if self.depth.texture.format == DEPTH_STENCIL:
            state |= {"stencil_clear_value": 0, "stencil_load_op": self.load, "stencil_store_op": "store"}
        return state
