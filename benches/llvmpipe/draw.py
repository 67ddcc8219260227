"""Draws one benchmark scene through surfaceless EGL, from the GLSL twins of its shaders.

usage: draw.py SCENE.toml FRAMES PICTURE.png

Prints the same JSON keys as `qlpipe bench`, and saves frame 0. It knows only what the benchmark scenes use.
"""

import ctypes
import functools
import json
import math
import statistics
import sys
import time
import tomllib
from pathlib import Path

import moderngl
import numpy
from PIL import Image

GL_UPPER_LEFT = 0x8CA2
GL_ZERO_TO_ONE = 0x935F


class Stopwatch:
    def __enter__(self):
        self.start = time.perf_counter()
        return self

    def __exit__(self, *_):
        self.ms = (time.perf_counter() - self.start) * 1000


def open_context():
    """A context with qlpipe's conventions: y points up the image, and depth runs from 0 to 1."""
    context = moderngl.create_standalone_context(require=450, backend="egl", libegl="libEGL.so.1", libgl="libGL.so.1")
    egl = ctypes.CDLL("libEGL.so.1")
    egl.eglGetProcAddress.restype = ctypes.CFUNCTYPE(None, ctypes.c_uint, ctypes.c_uint)
    egl.eglGetProcAddress(b"glClipControl")(GL_UPPER_LEFT, GL_ZERO_TO_ONE)
    return context


def standard_uniforms(scene):
    """What qlpipe fills in by itself, bar the time. Matrices go column by column."""
    width, height = scene["size"]
    uniforms = {"resolution": (width, height)}
    if camera := scene.get("camera"):
        eye = numpy.array(camera["eye"], float)
        z = eye - camera["target"]
        z /= numpy.linalg.norm(z)
        x = numpy.array([z[2], 0, -z[0]]) / math.hypot(z[0], z[2])
        placed = numpy.identity(4)
        placed[:3] = numpy.column_stack([x, numpy.cross(z, x), z, eye])
        near, far, half_height = camera["near"], camera["far"], math.tan(math.radians(camera["fov"] / 2))
        projection = numpy.diag([height / width / half_height, 1 / half_height, far / (near - far), 0])
        projection[2, 3], projection[3, 2] = near * far / (near - far), -1
        matrices = {"view": numpy.linalg.inv(placed), "projection": projection}
        uniforms |= {"eye": tuple(eye)} | {name: tuple(matrix.flatten("F")) for name, matrix in matrices.items()}
    return uniforms


class Library:
    """Programs, meshes and textures, each made once however many draws use it."""

    def __init__(self, context, folder, uniforms):
        self.context, self.folder, self.uniforms = context, folder, uniforms
        self.programs, self.link_ms = [], 0.0
        self.program, self.geometry, self.texture = map(functools.cache, (self.program, self.geometry, self.texture))

    def program(self, shader):
        text = (self.folder / shader).with_suffix(".glsl").read_text()
        stages = ["#version 450\n" + prefix + text for prefix in ("#define VERTEX\n", "")]
        with Stopwatch() as linking:
            program = self.context.program(*stages)
        self.link_ms += linking.ms
        for name in self.uniforms.keys() & set(program):
            program[name].value = self.uniforms[name]
        self.programs.append(program)
        return program

    def geometry(self, shader, mesh):
        program = self.program(shader)
        if mesh is None:
            whole_image = self.context.vertex_array(program, [])
            whole_image.vertices = 3
            return whole_image
        # Binary PLY, with a position and a normal for each vertex, and faces of a count and three indices.
        header, _, data = (self.folder / mesh).read_bytes().partition(b"end_header\n")
        counts = {line.split()[1]: int(line.split()[2]) for line in header.splitlines() if line.startswith(b"element")}
        vertices = numpy.frombuffer(data, "<f4", 6 * counts[b"vertex"]).reshape(-1, 2, 3)
        faces = numpy.frombuffer(data, "u1", offset=vertices.nbytes).reshape(counts[b"face"], 13)
        buffers = [
            (self.context.buffer(vertices[:, column].tobytes()), "3f", name)
            for column, name in enumerate(["in_position", "in_normal"])
            if name in program
        ]
        return self.context.vertex_array(program, buffers, self.context.buffer(faces[:, 1:].tobytes()))

    def texture(self, image, filter, wrap):
        pixels = Image.open(self.folder / image).convert("RGBA")
        texture = self.context.texture(pixels.size, 4, pixels.tobytes())
        texture.repeat_x = texture.repeat_y = {"repeat": True, "clamp": False}[wrap]
        if {"trilinear": True, "bilinear": False}[filter]:
            texture.build_mipmaps()
        return texture


def state_of(draw):
    return ("mesh" in draw or "vertices" in draw) and draw.get("depth") != "off", draw.get("cull"), draw.get("blend")


def set_state(context, tests_depth, cull, blend):
    wanted = [(moderngl.DEPTH_TEST, tests_depth), (moderngl.CULL_FACE, cull), (moderngl.BLEND, blend)]
    context.enable_only(sum(flag for flag, is_on in wanted if is_on))
    context.cull_face = cull or "back"
    if blend:
        rest = moderngl.ONE_MINUS_SRC_ALPHA
        context.blend_func = {"alpha": (moderngl.SRC_ALPHA, rest, moderngl.ONE, rest)}[blend]


def record(library, draws):
    """The calls that make a frame, bound in advance so that Python adds as little as it can to llvmpipe's time."""
    calls, state = [], None
    for draw in draws:
        if state_of(draw) != state:
            state = state_of(draw)
            calls.append(functools.partial(set_state, library.context, *state))
        program = library.program(draw["shader"])
        for unit, (name, value) in enumerate(draw.get("uniforms", {}).items()):
            if isinstance(value, dict):
                calls.append(functools.partial(library.texture(**value).use, unit))
                value = unit
            program[name].value = tuple(value) if isinstance(value, list) else value
            calls.append(functools.partial(program[name].write, program[name].read()))
        geometry = library.geometry(draw["shader"], draw.get("mesh"))
        mode = {"triangles": moderngl.TRIANGLES, "lines": moderngl.LINES}[draw.get("topology", "triangles")]
        counts = {"vertices": draw.get("vertices", -1), "instances": draw.get("instances", 1)}
        calls.append(functools.partial(geometry.render, mode, **counts))
    return calls


def main(scene_path, frames, picture_path):
    scene, context = tomllib.loads(scene_path.read_text()), open_context()
    library = Library(context, scene_path.parent, standard_uniforms(scene))
    calls = record(library, scene["draw"])
    size, samples = tuple(scene["size"]), scene.get("samples", 0)
    has_depth = any(state_of(draw)[0] for draw in scene["draw"])
    depth = context.depth_renderbuffer(size, samples=samples) if has_depth else None
    drawn = context.framebuffer([context.renderbuffer(size, samples=samples)], depth)
    finished = context.framebuffer([context.renderbuffer(size)]) if samples else drawn
    clocks = [program["time"] for program in library.programs if "time" in program]

    times = []
    for number in range(frames + 1):
        with Stopwatch() as frame:
            for clock in clocks:
                clock.value = number / 60
            drawn.use()
            drawn.clear(color=tuple(scene.get("clear", [0] * 4)))
            for call in calls:
                call()
            if finished is not drawn:
                context.copy_framebuffer(finished, drawn)
            context.finish()
        times.append(frame.ms)
        if number == 0:
            Image.frombytes("RGBA", size, finished.read(components=4)).save(picture_path, compress_level=1)
    report(context, library.link_ms, times)


def report(context, link_ms, times):
    # llvmpipe generates its code during the first draw.
    frame_ms = statistics.median(times[1:])
    compile_ms = link_ms + max(0, times[0] - frame_ms)
    renderer = f"{context.info['GL_RENDERER']}, Mesa {context.info['GL_VERSION'].rpartition('Mesa ')[2]}"
    print(json.dumps({"renderer": renderer, "compile_ms": compile_ms, "frame_ms": frame_ms}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
