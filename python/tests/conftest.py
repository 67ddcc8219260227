"""The inputs that the tests share, and the command that they compare with. `make test-python` runs them."""

import base64
import json
import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import qlpipe


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def torus():
    """Positions, triangles and texture coordinates. It is bent, so that no two views of it are alike."""
    rings, sides = 24, 12
    u, v = np.meshgrid(np.arange(rings) / rings, np.arange(sides) / sides, indexing="ij")
    radius = 1 + 0.4 * np.cos(2 * np.pi * v)
    x, y, z = radius * np.cos(2 * np.pi * u), 0.4 * np.sin(2 * np.pi * v), -radius * np.sin(2 * np.pi * u)
    positions = np.stack([1.3 * x + 0.2, y + 0.1 * x * x, z], axis=-1).reshape(-1, 3).astype(np.float32)
    a = np.arange(rings * sides).reshape(rings, sides)
    b, d = np.roll(a, -1, 0), np.roll(a, -1, 1)
    faces = np.stack([a, b, np.roll(b, -1, 1), a, np.roll(b, -1, 1), d], axis=-1).reshape(-1, 3)
    return positions, faces, np.stack([u, v], axis=-1).reshape(-1, 2).astype(np.float32)


@pytest.fixture
def gltf(tmp_path, torus):
    """A file with two objects, one of them textured and one blended, an animation, a variant and a camera."""
    positions, faces, uvs = torus
    qlpipe.write_image("tiles.png", np.random.default_rng(1).integers(0, 256, (8, 8, 3), np.uint8))
    times, places = np.array([0, 1], np.float32), np.array([[0, 1, 0], [1, 2, 0]], np.float32)
    arrays = [(positions, "VEC3"), (faces.astype(np.uint32).ravel(), "SCALAR"), (uvs, "VEC2")]
    arrays += [(times, "SCALAR"), (places, "VEC3")]

    def uri(data):
        return "data:application/octet-stream;base64," + base64.b64encode(data).decode()

    def accessor(index, array, kind):
        limits = {"min": np.atleast_1d(array.min(0)).tolist(), "max": np.atleast_1d(array.max(0)).tolist()}
        component = 5126 if array.dtype == np.float32 else 5125
        return {"bufferView": index, "componentType": component, "count": len(array), "type": kind, **limits}

    primitive = {"attributes": {"POSITION": 0, "TEXCOORD_0": 2}, "indices": 1}
    mapping = {"KHR_materials_variants": {"mappings": [{"material": 2, "variants": [0]}]}}
    document = {
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_materials_variants"],
        "extensions": {"KHR_materials_variants": {"variants": [{"name": "red"}]}},
        "buffers": [{"uri": uri(array.tobytes()), "byteLength": array.nbytes} for array, _ in arrays],
        "bufferViews": [{"buffer": index, "byteLength": array.nbytes} for index, (array, _) in enumerate(arrays)],
        "accessors": [accessor(index, *each) for index, each in enumerate(arrays)],
        "images": [{"uri": "tiles.png"}],
        "textures": [{"source": 0}],
        "materials": [
            {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}},
            {"pbrMetallicRoughness": {"baseColorFactor": [0, 0.5, 1, 0.6]}, "alphaMode": "BLEND"},
            {"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}},
        ],
        "meshes": [
            {"primitives": [{**primitive, "material": 0, "extensions": mapping}]},
            {"primitives": [{**primitive, "material": 1}]},
        ],
        "cameras": [{"name": "side", "type": "perspective", "perspective": {"yfov": 0.8, "znear": 0.1}}],
        "nodes": [
            {"name": "lower", "mesh": 0},
            {"name": "upper", "mesh": 1, "translation": [0, 0.8, 0]},
            {"camera": 0, "translation": [0, 0.5, 6]},
        ],
        "scenes": [{"nodes": [0, 1, 2]}],
        "animations": [
            {
                "name": "rise",
                "samplers": [{"input": 3, "output": 4}],
                "channels": [{"sampler": 0, "target": {"node": 1, "path": "translation"}}],
            }
        ],
    }
    (tmp_path / "rings.gltf").write_text(json.dumps(document))
    return tmp_path / "rings.gltf"


@pytest.fixture
def command():
    """Runs `qlpipe`, and gives what it prints."""

    def run(*arguments):
        return subprocess.check_output([os.environ["QLPIPE_COMMAND"], *map(str, arguments)], text=True)

    return run


@pytest.fixture
def script():
    """Runs a program in another interpreter, and gives what it prints. The time-out only ends one that hangs."""

    def run(source):
        source = "import os, signal, sys, threading, numpy as np, qlpipe\n" + textwrap.dedent(source)
        return subprocess.check_output([sys.executable, "-c", source], text=True, timeout=900)

    return run
