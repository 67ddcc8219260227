"""Bad input gets an exception that names the cause, and what can be drawn in spite of a fault gets a warning."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import qlpipe

TRIANGLE = {"positions": np.eye(3), "faces": [[0, 1, 2]]}


@pytest.mark.parametrize(
    ("arrays", "kind", "message"),
    [
        ({"positions": np.zeros((3, 2))}, ValueError, r"positions: expected the shape \(N, 3\), not \(3, 2\)"),
        ({"positions": np.zeros((0, 3))}, ValueError, "positions: the array is empty"),
        ({"positions": [[0, 0, 0], [1, np.nan, 0], [0, 1, 0]]}, ValueError, r"positions\[1\]"),
        ({"positions": np.eye(3) * 1e300}, ValueError, r"positions\[0\]"),
        ({"positions": np.diag([1, 1, np.inf]).astype(np.float16)}, ValueError, r"positions\[2\]"),
        ({"positions": np.eye(3, dtype=complex)}, TypeError, "positions: .* not of complex128"),
        ({"positions": [[0, 0, 0], [1]]}, ValueError, "positions: "),
        ({"faces": [[0, 1, 2], [0, 1, 3]]}, ValueError, r"faces\[1\] is \[0, 1, 3\]"),
        ({"faces": [[0, 1, -1]]}, ValueError, r"faces\[0\]"),
        ({"faces": [[0, 1, 2**32]]}, ValueError, r"faces\[0\]"),
        ({"faces": [[0.0, 1.0, 2.0]]}, TypeError, "faces: expected an array of integers"),
        ({"faces": [0, 1, 2]}, ValueError, "faces: expected the shape"),
        ({"normals": np.ones((2, 3))}, ValueError, r"normals: expected the shape \(3, 3\)"),
        ({"colors": np.full((3, 3), 255.0)}, ValueError, "colors: those of float64 go from 0 to 1"),
        ({"texture": np.zeros((2, 2, 3), np.uint8)}, ValueError, "a texture needs uvs"),
        ({"texture": np.zeros((2, 2, 5)), "uvs": np.zeros((3, 2))}, ValueError, r"texture: .* not \[2, 2, 5\]"),
    ],
)
def test_bad_arrays(arrays, kind, message):
    with pytest.raises(kind, match=message):
        qlpipe.Model.from_arrays(**{**TRIANGLE, **arrays})


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"sise": 8}, TypeError, "did you mean `size`"),
        ({"size": (0, 8)}, ValueError, "size: 0 is not from 1 to"),
        ({"size": (8, 10**30)}, ValueError, "size: "),
        ({"size": 8.5}, TypeError, "size: "),
        ({"samples": 3}, ValueError, "samples: "),
        ({"background": (255, 0, 0)}, ValueError, "background: "),
        ({"eye": (1, 2)}, ValueError, "eye: it takes 3 numbers"),
        ({"eye": (1, 2, np.nan)}, ValueError, "eye: NaN"),
        ({"eye": (1, 2, 3), "azimuth": 0}, ValueError, "`eye` cannot be used with `azimuth`"),
        ({"pose": 2 * np.eye(4)[:3]}, ValueError, "pose: .* not a rotation"),
        ({"camera": np.eye(3)}, ValueError, r"camera: .* not \(3, 3\)"),
        ({"view": "fromt"}, ValueError, "did you mean `front`"),
        ({"views": 0}, ValueError, "views: "),
        ({"frames": range(0, 4, 2)}, ValueError, "frames: "),
        ({"fov": 200}, qlpipe.Error, "`fov` must be between"),
        ({"maps": ["dept"]}, qlpipe.Error, "did you mean `depth`"),
        ({"variant": "red"}, qlpipe.Error, "only a glTF file"),
        ({"environment": np.zeros((0, 4, 3))}, qlpipe.Error, "an image has the shape"),
        ({"uniforms": {"exposur": 1}}, qlpipe.Error, "did you mean `exposure`"),
        ({"uniforms": {"exposure": np.ones(2)}}, qlpipe.Error, "expected a number, found a list of 2"),
        ({"uniforms": {"exposure": object()}}, TypeError, "`exposure`"),
    ],
)
def test_bad_options_leave_the_model_usable(options, kind, message):
    model = qlpipe.Model.from_arrays(**TRIANGLE, size=8)
    before = model.render().color
    with pytest.raises(kind, match=message):
        model.render(**options)
    assert np.array_equal(model.render().color, before)


@pytest.mark.parametrize("settings", [{"threads": 0}, {"bits": -1}, {"bits": 200}, {"loop_budget": -1}])
def test_a_bad_setting_is_named(settings):
    with pytest.raises(ValueError, match=f"^{next(iter(settings))}: "):
        qlpipe.configure(**settings)


def test_transforms_takes_cameras_and_not_frames():
    with pytest.raises(TypeError, match=r"such as `frame\.camera`, not a Frame"):
        qlpipe.transforms([qlpipe.Model.from_arrays(**TRIANGLE).render(size=8)])


def test_bad_files():
    with pytest.raises(qlpipe.Error, match="absent.glb: cannot read"):
        qlpipe.Model("absent.glb")
    with pytest.raises(qlpipe.Error, match="<bytes>:2"):
        qlpipe.render(b"v 0 0 0\nf 1 2 3\n")
    with pytest.raises(qlpipe.Error, match="unknown image format"):
        qlpipe.write_image("picture.xyz", np.zeros((1, 1)))


def test_a_shaders_error_shows_its_line():
    with pytest.raises(qlpipe.ShaderError, match=r"(?s)<shader>.ql:1:.*vec4\(missing\)") as caught:
        qlpipe.Shader.from_source("@fragment fn shade() -> Vec4 { vec4(missing) }").render()
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    faulty = "@uniform static at: I32\n@fragment fn shade() -> Vec4 { assert(at == 0)\n vec4(1.0) }"
    with pytest.raises(qlpipe.ShaderError, match="pixel"):
        qlpipe.Shader.from_source(faulty).render(size=4, uniforms={"at": 1})


def test_warnings_point_at_the_caller():
    Path("bare.obj").write_text("mtllib absent.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    with pytest.warns(qlpipe.RenderWarning, match="absent.mtl") as caught:
        qlpipe.render("bare.obj", size=8)
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(qlpipe.RenderWarning, match="nothing was drawn"):
        qlpipe.Model.from_arrays(**TRIANGLE).render(size=8, eye=(0, 0, 9), target=(0, 0, 20))


def test_an_absent_map_says_how_to_get_it():
    frame = qlpipe.Model.from_arrays(**TRIANGLE).render(size=8)
    assert not hasattr(frame, "depth")
    with pytest.raises(KeyError, match=r"maps=\['depth'\]"):
        frame["depth"]
