"""The options of a call. They are those of `qlpipe render`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias, TypedDict

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._camera import Camera
    from ._source import Model, Shader

StrPath: TypeAlias = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """The keyword arguments of `render` and `render_frames`. `None` leaves one at its default."""

    size: SupportsIndex | Sequence[SupportsIndex] | None
    """(width, height), or one number for a square."""
    maps: str | Iterable[str] | None
    """What to give besides the picture: `depth`, `normals`, `ids`, or a scene's targets and buffers."""
    samples: SupportsIndex | None
    """1, 4 or 8 in each pixel."""
    bit_depth: SupportsIndex | None
    """Of the picture: 8, 16, or 32 for floats of linear light."""
    background: str | ArrayLike | None
    """A CSS colour, or RGB or RGBA from 0 to 1."""
    uniforms: Mapping[str, Any] | None
    """Numbers, lists, tables and paths as in a scene file, or arrays. Matrices go row by row."""

    normalize: bool | None
    """Centres a model in a cube of side 1."""
    animation: str | SupportsIndex | None
    variant: str | None
    environment: StrPath | bytes | ArrayLike | None
    """An equirectangular image that lights a model: a file, its contents, or an array."""
    ground_shadow: bool | None
    wireframe: bool | None
    clay: bool | None
    shader: StrPath | Shader | None
    """Draws a model in place of the built-in shaders."""
    mesh: StrPath | bytes | Model | None
    """The geometry for a shader to draw."""
    root: StrPath | None
    """A folder whose files a model may refer to, besides those under its own."""

    view: Literal["front", "back", "left", "right", "top", "bottom", "isometric", "iso"] | None
    azimuth: float | None
    elevation: float | None
    eye: ArrayLike | None
    target: ArrayLike | None
    up: str | ArrayLike | None
    pose: ArrayLike | None
    """OpenCV's world-to-camera matrix, 3x4 or 4x4, or its rvec and tvec."""
    fov: float | None
    """The vertical field of view in degrees."""
    intrinsics: ArrayLike | None
    """OpenCV's 3x3 camera matrix, or (fx, fy, cx, cy)."""
    orthographic: bool | None
    ortho_height: float | None
    near: float | None
    far: float | None
    camera: str | int | Camera | ArrayLike | None
    """A glTF file's own by name or number, that of a `Frame`, or a 4x4 matrix from the camera to the world."""

    views: SupportsIndex | StrPath | Mapping[str, Any] | Iterable[Camera | ArrayLike] | None
    """So many cameras round the subject, those of a `transforms.json` or its contents, or a list of cameras."""
    elevations: Sequence[float] | None
    turntable: SupportsIndex | None
    time: float | None
    frame: SupportsIndex | None
    frames: SupportsIndex | range | None
    fps: float | None
