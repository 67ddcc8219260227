"""Vertex fetch, primitive assembly, clipping and set-up: many small primitives, or many small draws."""

import numpy as np
from wgpu import BufferUsage

from ..kit.case import case
from ..kit.drawing import DEPTH, Draw, depth_test, pipeline
from ..kit.frames import one_pass
from ..kit.resources import buffer

POSITIONS = {"array_stride": 12, "attributes": [{"format": "float32x3", "offset": 0, "shader_location": 0}]}
PRIMITIVE_RESTART = 0xFFFF_FFFF


def terrain(cells):
    """A height field over the whole screen, `cells` squares on a side: its positions, and its triangles' indices."""
    y, x = np.mgrid[: cells + 1, : cells + 1]
    positions = np.stack([x / cells * 2 - 1, y / cells * 2 - 1, 0.5 + 0.2 * np.sin(x * 0.1) * np.cos(y * 0.13)], -1)
    row = cells + 1
    first_corners = (y * row + x)[:-1, :-1, np.newaxis]
    triangles = first_corners + [0, 1, row, 1, row + 1, row]
    return positions.astype(np.float32), triangles.astype(np.uint32).reshape(-1, 3)


def mesh(positions, indices, vertex="in_place", instances=1, primitive=None, draws=None):
    """Draws an indexed mesh with a depth test: once, or by calling `draws` with the pass's encoder."""
    state = pipeline(
        vertex, "unlit", shaders="geometry", vertex_buffers=[POSITIONS], primitive=primitive, tests=depth_test()
    )
    vertex_buffer, index_buffer = buffer(positions, BufferUsage.VERTEX), buffer(indices, BufferUsage.INDEX)

    def bind(commands):
        commands.set_pipeline(state)
        commands.set_vertex_buffer(0, vertex_buffer)
        commands.set_index_buffer(index_buffer, "uint32")

    def draw_once(commands):
        commands.draw_indexed(indices.size, instances)

    return one_pass(bind, draws or draw_once, depth=DEPTH)


def small_rectangles(count):
    """Rectangles of 40 by 30 pixels, scattered over the screen."""
    return [(index * 37 % 1880, index * 53 % 1050, 40, 30) for index in range(count)]


@case
def points(random):
    state = pipeline("points", "unlit", shaders="geometry", primitive={"topology": "point-list"}, tests=depth_test())
    return one_pass(Draw(state, vertices=1_000_000), depth=DEPTH)


@case
def lines(random):
    state = pipeline("lines", "unlit", shaders="geometry", primitive={"topology": "line-list"}, tests=depth_test())
    return one_pass(Draw(state, vertices=400_000), depth=DEPTH)


@case
def grid(random):
    return mesh(*terrain(700))


@case
def grid_shuffled(random):
    positions, triangles = terrain(500)
    return mesh(positions, random.permutation(triangles))


@case
def grid_strips(random):
    cells = 700
    positions, _ = terrain(cells)
    vertices = np.arange((cells + 1) ** 2).reshape(cells + 1, cells + 1)
    strips = np.stack([vertices[:-1], vertices[1:]], -1).reshape(cells, -1)
    indices = np.column_stack([strips, np.full(cells, PRIMITIVE_RESTART)]).astype(np.uint32)
    return mesh(positions, indices, primitive={"topology": "triangle-strip", "strip_index_format": "uint32"})


@case
def offscreen(random):
    """Every triangle is outside the frustum, so the right picture is an empty one."""
    return mesh(*terrain(700), "beside_the_screen")


@case
def clipped(random):
    return mesh(*terrain(12), "across_the_near_plane", instances=300)


@case
def instances(random):
    return mesh(*terrain(1), "scattered", instances=200_000)


@case
def scissors(random):
    """A quad over the whole screen, drawn through many small scissor rectangles."""

    def draws(commands):
        for rectangle in small_rectangles(3000):
            commands.set_scissor_rect(*rectangle)
            commands.draw_indexed(6)

    return mesh(*terrain(1), draws=draws)


@case
def viewports(random):
    positions, triangles = terrain(8)

    def draws(commands):
        for rectangle in small_rectangles(2000):
            commands.set_viewport(*rectangle, 0, 1)
            commands.draw_indexed(triangles.size)

    return mesh(positions, triangles, draws=draws)
