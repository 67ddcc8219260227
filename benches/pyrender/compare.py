"""Times a 256x256 view of a loaded model, with depth, in qlpipe's Python package and in pyrender on llvmpipe.

Both draw the same cameras, with their default anti-aliasing, and return NumPy arrays. Rounds of the two alternate, and
each time is the median of all the views after a first round that is not timed. `make bench-python` runs it.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

os.environ.update(PYOPENGL_PLATFORM="egl", EGL_PLATFORM="surfaceless")
os.environ.update(LIBGL_ALWAYS_SOFTWARE="1", GALLIUM_DRIVER="llvmpipe")

import numpy as np
import pyrender
import trimesh
from OpenGL import GL

import qlpipe

SIZE, FOV = 256, 40

# pyrender uses a name that NumPy 2 has dropped.
np.infty = np.inf


class Pyrender:
    def __init__(self, path, model):
        self.scene = pyrender.Scene.from_trimesh_scene(trimesh.load_scene(path), ambient_light=[0.3] * 3)
        extent = np.linalg.norm(model.bounds[1] - model.bounds[0])
        camera = pyrender.PerspectiveCamera(yfov=np.radians(FOV), znear=extent / 10, zfar=extent * 10)
        self.camera = self.scene.add(camera)
        self.scene.add(pyrender.DirectionalLight(intensity=3), parent_node=self.camera)
        self.renderer = pyrender.OffscreenRenderer(SIZE, SIZE)
        self.renderer._platform.make_current()
        self.name = f"{GL.glGetString(GL.GL_RENDERER).decode()}, {GL.glGetString(GL.GL_VERSION).decode()}"
        if "llvmpipe" not in self.name:
            sys.exit(f"pyrender is on {self.name}, not on llvmpipe")

    def draw(self, matrix):
        self.scene.set_pose(self.camera, matrix)
        return self.renderer.render(self.scene, pyrender.RenderFlags.RGBA)


def compare(path, arguments):
    model = qlpipe.Model(path, size=SIZE, fov=FOV, maps=["depth"])
    cameras = [frame.camera for frame in model.render_frames(views=arguments.views)]
    poses, matrices = [camera.pose for camera in cameras], [camera.transform_matrix for camera in cameras]
    theirs = Pyrender(path, model)

    def draw(pose):
        frame = model.render(pose=pose)
        return frame.color, frame.depth

    times, depths = ([], []), [None, None]
    for is_timed in [False] + [True] * arguments.rounds:
        for side, (call, views) in enumerate([(draw, poses), (theirs.draw, matrices)]):
            for view in views:
                start = time.perf_counter()
                _, depths[side] = call(view)
                times[side].extend([time.perf_counter() - start] if is_timed else [])
    theirs.renderer.delete()

    # The times mean nothing unless both drew the same thing.
    ours, others = (depth > 0 for depth in depths)
    overlap = (ours & others).sum() / (ours | others).sum()
    own, other = (1000 * statistics.median(each) for each in times)
    row = f"{model.info['counts']['triangles']:,} | {own:.2f} | {other:.2f} | {own / other:.2f} | {overlap:.0%}"
    print(f"| {path.name} | {row} |", flush=True)
    return theirs.name


def spheres(folder):
    for subdivisions in (3, 6, 8):
        trimesh.creation.icosphere(subdivisions).export(folder / f"sphere{subdivisions}.ply")
        yield folder / f"sphere{subdivisions}.ply"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="without any, three spheres are made")
    parser.add_argument("--views", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Model | Triangles | qlpipe, ms | pyrender, ms | Ratio | Overlap |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        names = {compare(path, arguments) for path in arguments.models or spheres(Path(folder))}
    print(f"\n{qlpipe.renderer_name()}; pyrender {pyrender.__version__} on {names.pop()}")


if __name__ == "__main__":
    main()
