"""Reads a case's results back: as a picture where drivers may round differently, or else as they are stored."""

import numpy as np

from .drawing import Draw, RenderPass, pipeline
from .resources import attachment, bind_group, buffer, device, packed_bytes, packed_layout

SHOWING_SHADERS = {"all": "show_color", "depth-only": "show_depth", "stencil-only": "show_stencil"}


def read_buffer(source, dtype=np.uint8):
    return np.frombuffer(device().queue.read_buffer(source), dtype)


def read_texels(source):
    """The bytes of a texture whose rows are a multiple of 256 bytes long."""
    copy = buffer(np.zeros(packed_bytes(source.format, source.size), np.uint8))
    layout = packed_layout(source.format, source.size)
    encoder = device().create_command_encoder()
    encoder.copy_texture_to_buffer({"texture": source}, {"buffer": copy, **layout}, source.size)
    device().queue.submit([encoder.finish()])
    return read_buffer(copy)


def read_picture(source, aspect="all", level=0):
    """Draws a texture of any format to an RGBA8 target, and returns the target's rows of pixels."""
    width, height = source.width >> level, source.height >> level
    target = attachment(size=(width, height, 1))
    show = pipeline("front_to_back", SHOWING_SHADERS[aspect], shaders="readback")
    format = "stencil8" if aspect == "stencil-only" else source.format
    group = bind_group(show, source.create_view(format=format, aspect=aspect, base_mip_level=level, mip_level_count=1))
    encoder = device().create_command_encoder()
    RenderPass([Draw(show, group=group)], [target.create_view()]).record(encoder)
    device().queue.submit([encoder.finish()])
    pixels = device().queue.read_texture({"texture": target}, {"bytes_per_row": 4 * width}, target.size)
    return np.frombuffer(pixels, np.uint8).reshape(height, width, 4)
