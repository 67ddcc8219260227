"""Draws one Shadertoy shader at 1280x720 through surfaceless EGL.

usage: toy.py SHADER.glsl FRAMES PICTURE.png

Prints the same JSON keys as `qlpipe bench`, and saves frame 0.
"""

import os
import sys
from pathlib import Path

from draw import Stopwatch, open_context, report
from PIL import Image

SIZE = 1280, 720
VERTEX = """#version 330
void main() { gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID & 2) * 2 - 1, 0, 1); }"""
BEFORE = "#version 330\nuniform vec3 iResolution; uniform float iTime; out vec4 opaque_color;\n"
AFTER = "\nvoid main() { vec4 color = vec4(0); mainImage(color, gl_FragCoord.xy); opaque_color = vec4(color.rgb, 1); }"


def main(shader_path, frames, picture_path):
    # As in WebGL, which such shaders rely on.
    os.environ["glsl_zero_init"] = "true"
    context = open_context()
    target = context.simple_framebuffer(SIZE)
    target.use()
    with Stopwatch() as linking:
        program = context.program(VERTEX, BEFORE + shader_path.read_text() + AFTER)
    program["iResolution"] = *SIZE, 1
    triangle, times = context.vertex_array(program, []), []
    for number in range(frames + 1):
        with Stopwatch() as frame:
            program["iTime"] = number / 60
            triangle.render(vertices=3)
            context.finish()
        times.append(frame.ms)
        if number == 0:
            picture = Image.frombytes("RGBA", SIZE, target.read(components=4))
            picture.transpose(Image.FLIP_TOP_BOTTOM).save(picture_path, compress_level=1)
    report(context, linking.ms, times)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
