"""Models: the command's bits, whatever was drawn before, and from wherever the model came."""

import gc
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import qlpipe

MAPS = ["depth", "normals", "ids"]
SKY = np.linspace(0, 3, 8 * 16 * 3, dtype=np.float32).reshape(8, 16, 3)
POSE = [[1, 0, 0, 0], [0, -1, 0, 0.5], [0, 0, -1, 6]]

# In this order, one `Model` goes through each kind of change: of camera, of space, of settings and of pose.
OPTIONS = [
    {},
    {"azimuth": 100, "elevation": -10, "fov": 50},
    {"eye": [0.2, 0.3, 0.1], "target": [2, 0, 0], "fov": 90},
    {"eye": [0.3, 0.4, 0.2], "target": [2, 0, 0], "fov": 90},
    {"view": "top", "orthographic": True},
    {"pose": POSE, "intrinsics": [50, 52, 20, 14]},
    {"uniforms": {"exposure": 2.0}},
    {"uniforms": {"exposure": 0.5}},
    {"background": "#204060", "normalize": True, "up": "z"},
    {"camera": "side"},
    {"variant": "red"},
    {"animation": "rise", "time": 0.5},
    {"frame": 10, "fps": 20},
    {"frame": 5, "fps": 20, "azimuth": 10},
    {"views": 5, "elevations": [0, 60], "frame": 3},
    {"turntable": 8, "frame": 3},
    {"clay": True, "wireframe": True, "samples": 1},
    {},
]


def flags(options):
    for name, value in options.items():
        if name == "uniforms":
            yield from (f"--set={uniform}={text}" for uniform, text in value.items())
        else:
            text = "" if value is True else "=" + ",".join(map(str, np.ravel(value)))
            yield "--" + name.replace("_", "-") + text


def assert_same(frame, other):
    assert frame.arrays.keys() == other.arrays.keys()
    for name, array in frame.arrays.items():
        assert_array_equal(array, other[name], strict=True)


def test_a_loaded_model_gives_the_commands_bits(gltf, command):
    model, pictures = qlpipe.Model(gltf), set()
    for options in OPTIONS:
        frame = qlpipe.render(model, size=(40, 30), maps=MAPS, **options)
        outputs = [f"--{name}={name}.npy" for name in ["output", *MAPS]]
        command("render", gltf, "--size=40x30", *outputs, *flags(options))
        for name in ["output", *MAPS]:
            assert_array_equal(frame[name], np.load(f"{name}.npy"), f"{name} with {options}", strict=True)
        pictures.add(frame.color.tobytes())
    assert len(pictures) == len(OPTIONS) - 1
    assert frame.object_names == ["lower", "upper"]


def test_deep_pictures_and_environments(gltf, command):
    qlpipe.write_image("sky.exr", SKY)
    command("render", gltf, "--size=24", "--environment=sky.exr", "--bit-depth=32", "-o", "linear.npy")
    model = qlpipe.Model(gltf, size=24, bit_depth=32)
    for sky in (SKY, Path("sky.exr"), Path("sky.exr").read_bytes()):
        assert_array_equal(model.render(environment=sky).color, np.load("linear.npy"), strict=True)
    assert not np.array_equal(model.render(environment=SKY[::-1]).color, np.load("linear.npy"))

    command("render", gltf, "--size=24", "--bit-depth=16", "-o", "theirs.png")
    qlpipe.write_image("ours.png", model.render(bit_depth=16).color)
    assert Path("ours.png").read_bytes() == Path("theirs.png").read_bytes()


def test_views_and_their_cameras(gltf, command):
    options = {"size": 24, "views": 3, "normalize": True}
    command("render", gltf, "-o", "{frame}.npy", "--cameras=transforms.json", *flags(options))
    model = qlpipe.Model(gltf, normalize=True)
    frames = list(model.render_frames(**options))
    names = [f"{frame.number:04}.npy" for frame in frames]
    written = json.loads(Path("transforms.json").read_text())
    assert qlpipe.transforms([frame.camera for frame in frames], names) == written
    for views in (3, "transforms.json", written, [frame.camera for frame in frames]):
        for frame, name in zip(model.render_frames(views=views, size=24), names, strict=True):
            assert_array_equal(frame.color, np.load(name))
    assert_same(model.render(camera=frames[1].camera), frames[1])
    with pytest.raises(ValueError, match="3 frames"):
        model.render(views=3)


@pytest.mark.parametrize("lens", [{"fov": 50}, {"orthographic": True}])
def test_depth_and_cameras_agree_with_the_geometry(lens):
    square = qlpipe.Model.from_arrays([[-1, -1, 2], [1, -1, 2], [1, 1, 2], [-1, 1, 2]], [[0, 1, 2, 3]], maps="depth")
    frame = square.render(size=(32, 24), **lens)
    points = frame.camera.unproject(frame.depth)[frame.depth > 0]
    assert len(points) > 100
    assert_allclose(points[:, 2], 2, atol=1e-3)
    assert_allclose(abs(points[:, :2]).max(axis=0), 1, atol=0.1)
    if "fov" in lens:
        camera = frame.camera
        by_opencv = square.render(size=(32, 24), pose=camera.pose, intrinsics=camera.intrinsics)
        by_matrix = square.render(size=(32, 24), camera=camera.transform_matrix, fov=50)
        assert_allclose([by_opencv.depth, by_matrix.depth], [frame.depth] * 2, atol=1e-4)


def test_a_model_is_read_once_and_can_be_pickled(gltf, command):
    model, wanted = qlpipe.Model(gltf), qlpipe.render(gltf, size=16, background="white")
    from_bytes = qlpipe.Model(gltf.read_bytes(), root=gltf.parent)
    assert model.info == json.loads(command("info", gltf, "--json"))
    for each in (model, from_bytes):
        assert_same(pickle.loads(pickle.dumps(each)).render(size=16, background="white"), wanted)
    assert_same(pickle.loads(pickle.dumps(wanted)), wanted)
    gltf.unlink()
    Path("tiles.png").unlink()
    assert_same(model.render(size=16, background="white"), wanted)


def test_arrays_give_the_picture_of_the_same_ply(torus):
    positions, faces, _ = torus
    colors = np.random.default_rng(2).integers(0, 256, positions.shape, np.uint8)
    header = f"ply\nformat ascii 1.0\nelement vertex {len(positions)}\n"
    header += "".join(f"property double {name}\n" for name in "xyz")
    header += "".join(f"property uchar {name}\n" for name in ("red", "green", "blue"))
    header += f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    rows = [point + color for point, color in zip(positions.tolist(), colors.tolist(), strict=True)]
    body = "".join(" ".join(map(str, row)) + "\n" for row in rows + [[3, *face] for face in faces.tolist()])
    wanted = qlpipe.render((header + body).encode(), size=32, maps=MAPS)

    def frozen(array):
        array = array.copy()
        array.flags.writeable = False
        return array

    for convert in (
        frozen,
        np.ndarray.tolist,
        np.asfortranarray,
        lambda array: array.astype(array.dtype.newbyteorder()),
        lambda array: np.repeat(array[::-1], 2, axis=1)[::-1, ::2],
        lambda array: array.astype(np.longdouble if array.dtype.kind == "f" else np.uint64),
    ):
        model = qlpipe.Model.from_arrays(convert(positions), convert(faces), colors=convert(colors))
        assert_same(pickle.loads(pickle.dumps(model)).render(size=32, maps=MAPS), wanted)


def test_textures_points_and_lines():
    corners = [[-1, 1, 0], [-1, -1, 0], [1, -1, 0], [1, 1, 0]]
    texture = np.zeros((16, 16, 3), np.uint8)
    texture[:8, :8, 0] = texture[8:, 8:, 2] = 255
    model = qlpipe.Model.from_arrays(corners, [[0, 1, 2, 3]], uvs=[[0, 0], [0, 1], [1, 1], [1, 0]], texture=texture)
    color = model.render(size=32, view="front").color
    assert (color[9, 9, :3].argmax(), color[22, 22, :3].argmax()) == (0, 2)
    for faces, kind in ((None, "points"), ([[0, 1], [1, 2], [2, 3], [3, 0]], "lines")):
        assert qlpipe.Model.from_arrays(corners, faces).info["counts"][kind] == 4


def test_results_are_the_callers(torus):
    model = qlpipe.Model.from_arrays(*torus[:2], size=16, maps=MAPS)
    for background in (None, "white"):
        frame = model.render(background=background)
        copies = {name: array.copy() for name, array in frame.arrays.items()}
        assert all(not array.flags.owndata and array.flags.writeable for array in frame.arrays.values())
        later = model.render(background=background, azimuth=200)
        for array in later.arrays.values():
            array[...] = 1
        arrays = frame.arrays
        del frame, later
        gc.collect()
        for name, array in model.render(background=background).arrays.items():
            assert_array_equal([arrays[name], array], [copies[name]] * 2)


def test_a_texture_of_floats_is_srgb():
    def draw(texture):
        model = qlpipe.Model.from_arrays(np.eye(3), [[0, 1, 2]], uvs=np.zeros((3, 2)), texture=texture)
        return model.render(size=16).color

    grey = np.full((2, 2, 3), 128, np.uint8)
    assert_allclose(draw(grey / 255), draw(grey), atol=1)
    with pytest.raises(ValueError, match="texture: floats go from 0 to 1"):
        draw(grey.astype(np.float32))


def test_written_floats_are_the_commands_or_warn(command):
    Path("triangle.obj").write_text("v 9 0 0\nv 0 9 0\nv 0 0 9\nf 1 2 3\n")
    frame = qlpipe.render("triangle.obj", size=16, bit_depth=32, maps=["depth"])
    qlpipe.write_image("ours.exr", frame.color)
    command("render", "triangle.obj", "--size", "16x16", "-o", "theirs.exr")
    assert Path("ours.exr").read_bytes() == Path("theirs.exr").read_bytes()
    with pytest.warns(qlpipe.RenderWarning, match="clamped"):
        qlpipe.write_image("depth.png", frame.depth)


def test_defaults_hold_for_every_frame():
    model = qlpipe.Model.from_arrays(np.eye(3), [[0, 1, 2]], size=8, maps=iter(MAPS))
    assert list(model.render().arrays) == ["output", *MAPS]
    text = """
        @uniform static red: F32 = 0.0
        @uniform static green: F32 = 0.0
        @fragment fn shade() -> Vec4 { vec4(red, green, 0.0, 1.0) }
    """
    shader = qlpipe.Shader.from_source(text, size=1, uniforms={"green": 1})
    assert shader.render(uniforms={"red": 1}).color.tolist() == [[[255, 255, 0, 255]]]
