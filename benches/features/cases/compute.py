"""Compute kernels: patterns of memory access, barriers and small dispatches. `compute.wgsl` has the kernels."""

import numpy as np
from wgpu import TextureUsage

from ..kit.case import case
from ..kit.frames import dispatches
from ..kit.readback import read_buffer, read_picture
from ..kit.resources import HEIGHT, WIDTH, buffer, random_texture, texture


def floats(random, count):
    return random.random(count, np.float32)


def on_arrays(kernel, output, *inputs, workgroups, count=1):
    """Binds the arrays as storage buffers, in order. The result is what the first buffer then holds."""
    buffers, dtype = [buffer(array) for array in (output, *inputs)], output.dtype
    return dispatches(kernel, buffers, workgroups, lambda: read_buffer(buffers[0], dtype), count)


@case
def cs_saxpy(random):
    count = 1 << 23
    return on_arrays("saxpy", floats(random, count), floats(random, count), workgroups=[count // 256])


@case
def cs_rows(random):
    side = 2048
    return on_arrays("row_products", floats(random, 2 * side), floats(random, side * side), workgroups=[side // 64])


@case
def cs_transpose(random):
    side = 2048
    output, matrix = floats(random, side * side), floats(random, side * side)
    return on_arrays("transpose_matrix", output, matrix, workgroups=[side // 16, side // 16])


@case
def cs_gather(random):
    count = 1 << 21
    indices = random.integers(0, count, count, np.uint32)
    return on_arrays("gather", floats(random, 2 * count), indices, workgroups=[count // 64])


@case
def cs_search(random):
    count, table = 1 << 19, np.arange(1 << 16, dtype=np.uint32)
    keys = random.integers(0, table.size, count, np.uint32)
    return on_arrays("binary_search", np.zeros_like(keys), table, keys, workgroups=[count // 64])


@case
def cs_scan(random):
    count = 1 << 21
    return on_arrays("prefix_sums", random.integers(0, 9, count, np.uint32), workgroups=[count // 256])


@case
def cs_nbody(random):
    count = 4096
    return on_arrays("gravity", floats(random, 4 * count), floats(random, 4 * count), workgroups=[count // 64])


@case
def cs_tiny(random):
    return on_arrays("increment", floats(random, 1024), workgroups=[1024 // 64], count=2000)


@case
def cs_image(random):
    source = random_texture(random, "rgba8unorm")
    target = texture("rgba8unorm", usage=TextureUsage.STORAGE_BINDING | TextureUsage.TEXTURE_BINDING)
    views = [source.create_view(), target.create_view()]
    return dispatches("box_blur", views, [WIDTH // 8, HEIGHT // 8], lambda: read_picture(target))
