"""Checks the arrays that a caller gives, and converts arrays to and from the bytes that the native module takes."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from . import _native

# Version 1 of the format gives its header's length in 16 bits.
_MAX_NPY_HEADER = 1 << 17


class Mesh(NamedTuple):
    """The bytes of contiguous arrays. An attribute that is absent is empty."""

    positions: bytes
    corners: int
    indices: bytes
    normals: bytes
    colors: bytes
    uvs: bytes
    texture: bytes | None


def as_array(name: str, value: object) -> NDArray[Any]:
    """Any array of real numbers, truth values or records of them."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    if array.dtype.hasobject or not (array.dtype.kind in "biuf" or array.dtype.names):
        raise TypeError(f"{name}: expected an array of real numbers, not of {array.dtype}")
    return array.astype(np.float64) if array.dtype.kind == "f" and array.dtype.itemsize > 8 else array


def to_npy(name: str, value: object) -> bytes:
    array = as_array(name, value)
    file = io.BytesIO()
    np.save(file, array if array.flags.c_contiguous else np.ascontiguousarray(array), allow_pickle=False)
    return file.getvalue()


def from_npy(contents: _native.Array) -> NDArray[Any]:
    """A view of the array in an `.npy` file that is in memory."""
    data = np.asarray(contents)
    header = io.BytesIO(data[:_MAX_NPY_HEADER].tobytes())
    is_short = np.lib.format.read_magic(header) == (1, 0)
    shape, _, dtype = (np.lib.format.read_array_header_1_0 if is_short else np.lib.format.read_array_header_2_0)(header)
    return np.ndarray(shape, dtype, data.data, header.tell())


def _rows(name: str, value: ArrayLike, widths: tuple[int, ...], count: int | None = None) -> NDArray[Any]:
    array = as_array(name, value)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name}: expected an array of integers or floats, not of {array.dtype}")
    if array.ndim != 2 or array.shape[1] not in widths or count not in (None, len(array)):
        wanted = " or ".join(f"({'N' if count is None else count}, {width})" for width in widths)
        raise ValueError(f"{name}: expected the shape {wanted}, not {array.shape}")
    if len(array) == 0:
        raise ValueError(f"{name}: the array is empty")
    limit = np.finfo(np.float32).max
    # A NaN fails both comparisons.
    if array.dtype.kind == "f" and not -limit <= array.min() <= array.max() <= limit:
        row = int(np.argmin((abs(array) <= limit).all(axis=1)))
        raise ValueError(f"{name}[{row}] is {array[row].tolist()}, which is not finite as 32-bit floats")
    return array


def _indices(faces: ArrayLike, count: int) -> NDArray[Any]:
    array = _rows("faces", faces, (3, 4, 2))
    if array.dtype.kind == "f":
        raise TypeError(f"faces: expected an array of integers, not of {array.dtype}")
    if array.min() < 0 or int(array.max()) >= count:
        row = int(np.argmax(((array < 0) | (array >= count)).any(axis=1)))
        raise ValueError(f"faces[{row}] is {array[row].tolist()}, but the vertices are numbered from 0 to {count - 1}")
    return array


def _colors(colors: ArrayLike, count: int) -> NDArray[np.float32]:
    array = as_array("colors", colors)
    array = _rows("colors", np.tile(array, (count, 1)) if array.ndim == 1 else array, (3, 4), count)
    full = 1 if array.dtype.kind == "f" else 65535 if array.dtype.kind == "u" and array.dtype.itemsize == 2 else 255
    if array.min() < 0 or array.max() > full:
        raise ValueError(f"colors: those of {array.dtype} go from 0 to {full}, not {array.min()} to {array.max()}")
    rgba = np.ones((count, 4), np.float32)
    rgba[:, : array.shape[1]] = array.astype(np.float32) / np.float32(full)
    return rgba


def _texture(texture: ArrayLike) -> NDArray[Any]:
    """The renderer takes floats as linear light, so those of an sRGB image become integers."""
    array = as_array("texture", texture)
    if array.dtype.kind != "f" or array.size == 0:
        return array
    if not 0 <= array.min() <= array.max() <= 1:
        raise ValueError(f"texture: floats go from 0 to 1, not {array.min()} to {array.max()}")
    integers: NDArray[np.uint16] = np.rint(array.astype(np.float32) * 65535).astype(np.uint16)
    return integers


def to_mesh(
    positions: ArrayLike,
    faces: ArrayLike | None,
    normals: ArrayLike | None,
    colors: ArrayLike | None,
    uvs: ArrayLike | None,
    texture: ArrayLike | None,
) -> Mesh:
    points = _rows("positions", positions, (3,))
    count = len(points)
    indices = np.arange(count)[:, None] if faces is None else _indices(faces, count)
    return Mesh(
        positions=points.astype(np.float64, copy=False).tobytes(),
        corners=indices.shape[1],
        indices=indices.astype(np.uint32, copy=False).tobytes(),
        normals=b"" if normals is None else _rows("normals", normals, (3,), count).astype(np.float32).tobytes(),
        colors=b"" if colors is None else _colors(colors, count).tobytes(),
        uvs=b"" if uvs is None else _rows("uvs", uvs, (2,), count).astype(np.float32).tobytes(),
        texture=None if texture is None else to_npy("texture", _texture(texture)),
    )
