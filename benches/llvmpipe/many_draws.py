"""Writes the scene of 10,000 draws of 100 triangles each, which is too long to keep as a file."""

import math
import shutil
import struct
from pathlib import Path

SCENES = Path(__file__).resolve().parent.parent / "scenes"
COLUMNS, ROWS = 125, 80
AROUND, ACROSS = 10, 5


def torus():
    """A binary PLY file."""
    vertices, faces = b"", b""
    for around in range(AROUND):
        for across in range(ACROSS):
            u, v = math.tau * around / AROUND, math.tau * across / ACROSS
            normal = (math.cos(u) * math.cos(v), math.sin(u) * math.cos(v), math.sin(v))
            centre = (0.32 * math.cos(u), 0.32 * math.sin(u), 0)
            vertices += struct.pack("<6f", *(c + 0.14 * n for c, n in zip(centre, normal)), *normal)
            a, b, c, d = (
                (around + i) % AROUND * ACROSS + (across + j) % ACROSS for i, j in [(0, 0), (1, 0), (1, 1), (0, 1)]
            )
            faces += struct.pack("<B3iB3i", 3, a, b, c, 3, a, c, d)
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {AROUND * ACROSS}"]
    header += [f"property float {name}" for name in ["x", "y", "z", "nx", "ny", "nz"]]
    header += [f"element face {2 * AROUND * ACROSS}", "property list uchar int vertex_indices", "end_header\n"]
    return "\n".join(header).encode() + vertices + faces


def write(folder):
    """Returns the path of the scene file."""
    (folder / "torus.ply").write_bytes(torus())
    for name in ["placed.ql", "placed.glsl"]:
        shutil.copyfile(SCENES / name, folder / name)
    lines = ["size = [1920, 1080]", "clear = [0.1, 0.1, 0.12, 1.0]"]
    lines += ["camera = { eye = [0.0, -20.0, 105.0], target = [0.0, -3.0, 0.0], fov = 40.0, near = 10.0, far = 300.0 }"]
    for row in range(ROWS):
        for column in range(COLUMNS):
            offset = [column - COLUMNS / 2, row - ROWS / 2, round(math.sin(0.2 * column) * math.cos(0.3 * row), 3)]
            lines += [
                "[[draw]]",
                'shader = "placed.ql"',
                'mesh = "torus.ply"',
                'cull = "back"',
                f"uniforms.offset = {offset}",
            ]
    scene = folder / "many-draws.toml"
    scene.write_text("\n".join(lines) + "\n")
    return scene
