"""The device of this process, and the buffers, textures, shader modules and bind groups that cases make on it."""

from functools import cache
from pathlib import Path

import numpy as np
import wgpu
from wgpu import BufferUsage, TextureUsage

WIDTH, HEIGHT = 1920, 1080
SCREEN = (WIDTH, HEIGHT, 1)
SHADERS = Path(__file__).resolve().parents[1] / "shaders"

SAMPLED = TextureUsage.TEXTURE_BINDING | TextureUsage.COPY_SRC | TextureUsage.COPY_DST

# For each format that is filled or copied: the side of a block in texels, and its size in bytes.
BLOCKS = {
    "rgba8unorm": (1, 4),
    "rgba8unorm-srgb": (1, 4),
    "rgba16float": (1, 8),
    "rgba32float": (1, 16),
    "bc1-rgba-unorm": (4, 8),
    "bc7-rgba-unorm": (4, 16),
}


@cache
def device():
    """Made at first use, so that cases can be listed without a driver."""
    [adapter] = [each for each in wgpu.gpu.enumerate_adapters_sync() if each.info["backend_type"] == "Vulkan"]
    return adapter.request_device_sync(required_features=["texture-compression-bc", "float32-filterable"])


def device_name():
    return device().adapter.info["device"]


@cache
def shader_module(name):
    """The prelude, followed by `shaders/{name}.wgsl` if there is a name."""
    files = ["prelude", name] if name else ["prelude"]
    return device().create_shader_module(code="\n".join((SHADERS / f"{file}.wgsl").read_text() for file in files))


def buffer(array, usage=BufferUsage.STORAGE):
    return device().create_buffer_with_data(data=array, usage=usage | BufferUsage.COPY_SRC | BufferUsage.COPY_DST)


def texture(format, size=SCREEN, usage=SAMPLED, **options):
    return device().create_texture(format=format, size=size, usage=usage, **options)


def attachment(format="rgba8unorm", size=SCREEN, samples=1, **options):
    usage = TextureUsage.RENDER_ATTACHMENT | (SAMPLED if samples == 1 else TextureUsage.TEXTURE_BINDING)
    return texture(format, size, usage, sample_count=samples, **options)


def packed_layout(format, size):
    """The layout of an image in a buffer, with no padding."""
    side, block_bytes = BLOCKS[format]
    return {"bytes_per_row": size[0] // side * block_bytes, "rows_per_image": size[1] // side}


def packed_bytes(format, size):
    layout = packed_layout(format, size)
    return layout["bytes_per_row"] * layout["rows_per_image"] * size[2]


def random_texels(random, format, size):
    count = packed_bytes(format, size)
    if format.endswith("32float"):
        return random.random(count // 4, np.float32)
    if format.endswith("16float"):
        return random.random(count // 2).astype(np.float16)
    return random.integers(0, 120, count, np.uint8)


def random_texture(random, format, size=SCREEN, levels=1, **options):
    """A texture with independent noise in each mip level."""
    result = texture(format, size, mip_level_count=levels, **options)
    for level in range(levels):
        extent = (size[0] >> level, size[1] >> level, size[2])
        texels, layout = random_texels(random, format, extent), packed_layout(format, extent)
        device().queue.write_texture({"texture": result, "mip_level": level}, texels, layout, extent)
    return result


def bind_group(pipeline, *resources):
    """Group 0 of a pipeline, with the resources at bindings 0, 1 and so on."""
    entries = [
        {"binding": index, "resource": {"buffer": resource} if isinstance(resource, wgpu.GPUBuffer) else resource}
        for index, resource in enumerate(resources)
    ]
    return device().create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
