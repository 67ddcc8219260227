"""Rendering and computing in one call."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from . import _renderer
from ._arrays import as_array, to_npy
from ._source import Bytes, Model, Scene, Shader, Source, _warn
from ._uniforms import quote

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    from ._frame import Frame
    from ._options import Options, StrPath


def _as_source(source: StrPath | Bytes | Source) -> Source:
    if isinstance(source, Source):
        return source
    if isinstance(source, (bytes, bytearray, memoryview)):
        return Model.__new__(Model)._open("<bytes>", {"<bytes>": bytes(source)}, {})
    if isinstance(source, (str, os.PathLike)):
        return Source()._open(os.fsdecode(source), {}, {})
    raise TypeError(f"expected a path, bytes, a Model, a Shader or a Scene, not {type(source).__name__}")


def render(source: StrPath | Bytes | Model | Shader | Scene, **options: Unpack[Options]) -> Frame:
    """Draws one frame, with the bits that `qlpipe render` gives for the same options.

    `source` is a `Model`, `Shader` or `Scene`, which stays loaded for the next call; the path of one; the name of a
    built-in shader; or the contents of a model's file.
    """
    return _as_source(source).render(**options)


def render_frames(source: StrPath | Bytes | Model | Shader | Scene, **options: Unpack[Options]) -> Iterator[Frame]:
    """Draws each of the `views`, `frames` or steps of a `turntable` from one load, as the iterator is advanced."""
    return _as_source(source).render_frames(**options)


def compute(
    shader: StrPath | Shader,
    uniforms: Mapping[str, Any] | None = None,
    *,
    invocations: SupportsIndex | Sequence[int] | None = None,
    workgroups: SupportsIndex | Sequence[int] | None = None,
) -> dict[str, NDArray[Any]]:
    """Runs a compute shader, and gives each buffer that it may have written, with the shape that it came in.

    `uniforms` has an array for each buffer, which is left unchanged, and the shader's other values. `invocations` or
    `workgroups` is a count, or counts for x, y and z. Invocations are rounded up to whole workgroups.
    """
    unit, grid = ("invocations", invocations) if workgroups is None else ("workgroups", workgroups)
    if grid is None or (invocations is not None and workgroups is not None):
        raise TypeError("compute takes either `invocations` or `workgroups`")
    counts = [operator.index(count) for count in (grid if isinstance(grid, Iterable) else [grid])]
    shader = shader if isinstance(shader, Shader) else Shader(shader)
    text = f"dispatch.shader = {quote(shader._name)}\ndispatch.{unit} = {counts}\n"
    scene = Source()._open("<compute>.toml", {**shader._contents, "<compute>.toml": text.encode()}, {})
    frame = scene.render(uniforms={**(shader._defaults.get("uniforms") or {}), **(uniforms or {})})
    for line in frame.printed:
        print(line)
    return frame.arrays


def write_image(path: StrPath, image: ArrayLike) -> None:
    """Writes a `.png`, `.jpg`, `.webp`, `.exr` or `.npy` file, which appears whole or not at all.

    `image` is (height, width) or (height, width, channels), of unsigned integers or of floats in which 1 is white.
    Nothing is converted to or from sRGB. Alpha is straight, and is premultiplied for an `.exr` file of floats.
    """
    name, array = os.fsdecode(path), as_array("image", image)
    extension = os.path.splitext(name)[1].lower()
    if array.dtype.kind == "f":
        if extension == ".exr" and array.shape[2:] == (4,):
            array = array.astype(np.float32)
            array[..., :3] *= array[..., 3:]
        elif extension not in (".exr", ".npy") and ((array < 0) | (array > 1)).any():
            _warn([f"{name}: values outside 0 to 1 are clamped; an .npy or .exr file keeps them"])
    _renderer.current().write_image(name, to_npy("image", array))
