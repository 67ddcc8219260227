"""Copies between buffers and textures. The bytes that arrive must be exactly the same on both drivers."""

import numpy as np

from ..kit.case import Frame, case
from ..kit.readback import read_buffer, read_picture, read_texels
from ..kit.resources import SCREEN, attachment, buffer, packed_bytes, packed_layout, random_texture, texture

SCREEN_BYTES, SCREEN_LAYOUT = packed_bytes("rgba8unorm", SCREEN), packed_layout("rgba8unorm", SCREEN)
REPEATS = 8


def random_bytes(random, count):
    return buffer(random.integers(0, 256, count, np.uint8))


def upload_compressed(random, format):
    """A driver may decode blocks as they arrive, so the decoded picture is compared too."""
    size = (2048, 2048, 1)
    source, target = random_bytes(random, packed_bytes(format, size)), texture(format, size)

    def record(encoder):
        encoder.copy_buffer_to_texture({"buffer": source, **packed_layout(format, size)}, {"texture": target}, size)

    return Frame(record, lambda: [read_texels(target), read_picture(target)])


@case
def upload_rgba8unorm(random):
    source, target = random_bytes(random, SCREEN_BYTES), attachment()

    def record(encoder):
        for _ in range(REPEATS):
            encoder.copy_buffer_to_texture({"buffer": source, **SCREEN_LAYOUT}, {"texture": target}, SCREEN)

    return Frame(record, lambda: [read_texels(target)])


@case
def upload_bc1(random):
    return upload_compressed(random, "bc1-rgba-unorm")


@case
def upload_bc7(random):
    return upload_compressed(random, "bc7-rgba-unorm")


@case
def upload_patches(random):
    """Many small uploads to one large texture, as to a glyph atlas."""
    patch, atlas = {"buffer": random_bytes(random, 16 * 256), "bytes_per_row": 256}, attachment()

    def record(encoder):
        for index in range(2000):
            row, column = divmod(index, 100)
            encoder.copy_buffer_to_texture(patch, {"texture": atlas, "origin": (16 * column, 16 * row, 0)}, (16, 16, 1))

    return Frame(record, lambda: [read_texels(atlas)])


@case
def download(random):
    source, target = random_texture(random, "rgba8unorm"), buffer(np.zeros(SCREEN_BYTES, np.uint8))

    def record(encoder):
        for _ in range(REPEATS):
            encoder.copy_texture_to_buffer({"texture": source}, {"buffer": target, **SCREEN_LAYOUT}, SCREEN)

    return Frame(record, lambda: [read_buffer(target)])


@case
def copy_texture(random):
    source, target = random_texture(random, "rgba8unorm"), attachment()

    def record(encoder):
        for _ in range(REPEATS):
            encoder.copy_texture_to_texture({"texture": source}, {"texture": target}, SCREEN)

    return Frame(record, lambda: [read_texels(target)])


@case
def copy_buffers(random):
    """A large copy, a large clear, and many small copies."""
    size = 32 << 20
    source, target = random_bytes(random, size), random_bytes(random, size)

    def record(encoder):
        encoder.copy_buffer_to_buffer(source, 0, target, 0, size)
        encoder.clear_buffer(source)
        for index in range(2000):
            encoder.copy_buffer_to_buffer(source, 256 * index, target, 512 * index, 256)

    return Frame(record, lambda: [read_buffer(source), read_buffer(target)], in_place=True)
