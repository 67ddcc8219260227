"""Shaders, scenes and compute, with uniforms, textures and buffers from arrays."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import qlpipe

TINT = "@uniform static tint: Vec3\n@fragment fn shade() -> Vec4 { vec4(tint, 1.0) }"
LOOK_UP = """
@uniform static picture: Texture2D
@uniform static resolution: Vec2
@fragment fn shade(@position pixel: Vec4) -> Vec4 { picture.sample(pixel.xy / resolution) }
"""
FLAT = """
@uniform static view: Mat4
@uniform static projection: Mat4
@vertex fn place(position: Vec3) -> Vec4 { projection * view * vec4(position, 1.0) }
@fragment fn shade() -> Vec4 { vec4(0.0, 1.0, 0.0, 1.0) }
"""
SCALE = """
@uniform static values: Buffer[Vec2]
@uniform static lengths: Buffer[F32]
@uniform static factor: F32
@compute @workgroup_size(64) fn scale(@global_id id: I32) {
    if id < values.len() { lengths[id] = factor * (values[id].x + values[id].y) }
}
"""
RED_GLSL = "#version 450\nlayout(location = 0) out vec4 color;\nvoid main() { color = vec4(1, 0, 0, 1); }\n"


def test_a_built_in_shader_gives_the_commands_bits(command):
    command("render", "mandelbrot", "--size=20x10", "--time=1.5", "-o", "theirs.npy")
    assert_array_equal(qlpipe.render("mandelbrot", size=(20, 10), time=1.5).color, np.load("theirs.npy"), strict=True)


def test_each_language():
    Path("red.frag").write_text(RED_GLSL)
    subprocess.run(["glslangValidator", "-V", "red.frag", "-o", "red.spv"], check=True, capture_output=True)
    for shader in (
        qlpipe.Shader("red.frag"),
        qlpipe.Shader.from_source(RED_GLSL, "glsl"),
        qlpipe.Shader.from_source(Path("red.spv").read_bytes(), "spirv"),
        qlpipe.Shader.from_source("@fragment fn f() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }", "wgsl"),
    ):
        assert shader.render(size=1).color.tolist() == [[[255, 0, 0, 255]]]


def test_uniforms_do_not_outlast_their_call():
    shader = qlpipe.Shader.from_source(TINT, size=1)
    for tint in ([1, 0, 0.2], np.array([0, 1, 0.4]), np.array([1, 1, 0], ">i2"), (np.float32(0.2), 0, np.int8(1))):
        assert_array_equal(shader.render(uniforms={"tint": tint}).color[0, 0, :3], np.round(np.multiply(tint, 255.0)))
    with pytest.warns(qlpipe.RenderWarning, match="nothing sets `tint`"):
        assert shader.render().color.tolist() == [[[0, 0, 0, 255]]]


def test_a_matrix_goes_row_by_row():
    source = "@uniform static m: Mat4\n@fragment fn shade() -> Vec4 { m * vec4(1.0, 2.0, 3.0, 4.0) }"
    matrix = np.arange(16.0).reshape(4, 4)
    for given in (matrix, matrix.tolist()):
        frame = qlpipe.Shader.from_source(source).render(size=1, bit_depth=32, uniforms={"m": given})
        assert_array_equal(frame.color[0, 0], matrix @ [1, 2, 3, 4])


def test_textures_from_arrays_bytes_and_files():
    shader, rng = qlpipe.Shader.from_source(LOOK_UP, size=(8, 4)), np.random.default_rng(3)
    for _ in range(2):
        texels = rng.integers(0, 256, (4, 8, 4), np.uint8)
        qlpipe.write_image("texels.png", texels)
        png = Path("texels.png")
        for image in (texels, np.asfortranarray(texels / 255).astype(">f8"), png, png.read_bytes()):
            frame = shader.render(uniforms={"picture": {"image": image, "filter": "nearest"}})
            assert_array_equal(frame.color, texels)
        assert_array_equal(shader.render(uniforms={"picture": texels}).color, texels)


def test_a_file_that_changes_is_read_again():
    Path("tint.ql").write_text(TINT)
    shader = qlpipe.Shader("tint.ql", size=1, uniforms={"tint": [1, 0, 0]})
    assert shader.render().color[0, 0, 0] == 255
    Path("tint.ql").write_text(TINT.replace("vec4(tint", "vec4(0.0 * tint"))
    assert shader.render().color[0, 0, 0] == 0


def test_a_shader_draws_a_model_and_a_mesh(gltf, command, torus):
    Path("flat.ql").write_text(FLAT)
    shader, model = qlpipe.Shader.from_source(FLAT), qlpipe.Model(gltf)
    for azimuth in (0, 70):
        command("render", gltf, "--shader=flat.ql", "--size=24", f"--azimuth={azimuth}", "-o", "theirs.npy")
        assert_array_equal(model.render(shader=shader, size=24, azimuth=azimuth).color, np.load("theirs.npy"))
    command("render", "flat.ql", "--mesh", gltf, "--size=24", "-o", "theirs.npy")
    assert_array_equal(shader.render(mesh=model, size=24).color, np.load("theirs.npy"))

    ring = qlpipe.Model.from_arrays(*torus[:2])
    scene = qlpipe.Scene.from_source('draw = { shader = "a.ql", mesh = "ring" }', files={"a.ql": FLAT, "ring": ring})
    assert scene.render(size=24).color[..., 1].any()
    assert_array_equal(scene.render(size=24).color, shader.render(mesh=ring, size=24).color)


def test_feedback_depends_only_on_the_call():
    add = """
        @uniform static total: Buffer[F32]
        @uniform static amount: F32
        @uniform static time: F32
        @compute @workgroup_size(1) fn add() { total[0] += amount + time }
    """
    text = 'buffer.total.length = 1\ndispatch = { shader = "add.ql", invocations = 1 }'
    scene = qlpipe.Scene.from_source(text, files={"add.ql": add})
    for frame, amount, fps in ((2, 1, 1), (3, 1, 1), (4, 2, 1), (5, 2, 2), (1, 2, 2)):
        total = scene.render(frame=frame, fps=fps, uniforms={"amount": amount})["total"]
        assert total.tolist() == [sum(amount + number / fps for number in range(frame + 1))]


def test_compute():
    values = np.arange(200).reshape(4, 25, 2)
    lengths = np.zeros((4, 25), np.float32)
    uniforms = {"values": values, "lengths": lengths, "factor": 0.5}
    results = qlpipe.compute(qlpipe.Shader.from_source(SCALE), uniforms, invocations=100)
    assert list(results) == ["lengths"]
    assert_array_equal(results["lengths"], (0.5 * values.sum(axis=-1)).astype(np.float32), strict=True)
    assert not lengths.any()


def test_compute_on_records_and_in_wgsl(capsys):
    source = """
        struct Ball { mass: F32, hits: I32 }
        @uniform static balls: Buffer[Ball]
        @compute @workgroup_size(1) fn hit(@global_id id: I32) { balls[id].hits += 1\n print(id) }
    """
    balls = np.array([(1, 2.5), (7, 0.5)], [("hits", ">i8"), ("mass", "f8")])
    result = qlpipe.compute(qlpipe.Shader.from_source(source), {"balls": balls}, workgroups=2)["balls"]
    assert (result["hits"].tolist(), result["mass"].tolist()) == ([2, 8], [2.5, 0.5])
    assert len(capsys.readouterr().out.splitlines()) == 2

    Path("double.wgsl").write_text("""
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) { data[id.x] *= 2u; }
    """)
    assert qlpipe.compute("double.wgsl", {"data": np.arange(4)}, invocations=[4, 1])["data"].tolist() == [0, 2, 4, 6]
