"""Rays marched through a 3D texture of 128 voxels a side."""

import numpy as np
import pygfx as gfx
from webgpu import drawing


def build():
    x, y, z = np.mgrid[-1:1:128j, -1:1:128j, -1:1:128j].astype("f4")
    density = np.exp(-2 * (x * x + y * y + z * z)) * (1 + np.sin(9 * x) * np.sin(7 * y) * np.sin(8 * z)) / 2
    volume = gfx.Volume(
        gfx.Geometry(grid=gfx.Texture(density, dim=3)), gfx.VolumeMipMaterial(clim=(0, 1), map=gfx.cm.magma)
    )
    camera = gfx.PerspectiveCamera(40)
    camera.show_object(volume, view_dir=(-1, -0.6, -0.8), scale=0.8)
    return drawing(gfx.Scene().add(volume), camera, (640, 480))
