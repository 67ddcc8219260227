"""A scatter plot of 100,000 translucent points under twenty thick lines."""

import numpy as np
import pygfx as gfx
from webgpu import drawing


def build():
    random, scene = np.random.default_rng(1), gfx.Scene()
    points = gfx.Geometry(
        positions=(random.normal(size=(100_000, 3)) * (3, 1.5, 0)).astype("f4"),
        colors=random.random((100_000, 3), "f4"),
    )
    scene.add(gfx.Background.from_color("#fff"))
    scene.add(
        gfx.Points(points, gfx.PointsMaterial(size=7, color_mode="vertex", opacity=0.4, aa=True, depth_test=False))
    )
    x = np.linspace(-8, 8, 1000, dtype="f4")
    for n in range(20):
        line = gfx.Geometry(positions=np.stack([x, 0.4 * np.sin(x * (1 + n / 5)) + 0.4 * n - 4, x * 0 + 1], 1))
        scene.add(gfx.Line(line, gfx.LineMaterial(thickness=3, color="#123", aa=True)))
    return drawing(scene, gfx.OrthographicCamera(16, 9, depth_range=(-5, 5)))
