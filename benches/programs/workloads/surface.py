"""A lit, colour-mapped surface of 500,000 triangles."""

import numpy as np
import pygfx as gfx
from webgpu import drawing


def build():
    geometry = gfx.plane_geometry(10, 10, 500, 500)
    x, y, z = geometry.positions.data.T
    z[:] = np.sin(1.5 * x) * np.cos(2 * y) * np.exp(-0.04 * (x * x + y * y))
    geometry.normals = None
    geometry.texcoords = gfx.Buffer(0.5 + 0.5 * z)
    camera, scene = gfx.PerspectiveCamera(45), gfx.Scene()
    camera.local.position = 0, -9, 6
    camera.look_at((0, 0, 0))
    scene.add(
        gfx.Mesh(geometry, gfx.MeshPhongMaterial(map=gfx.cm.viridis)),
        gfx.AmbientLight(),
        camera.add(gfx.DirectionalLight()),
    )
    return drawing(scene, camera)
