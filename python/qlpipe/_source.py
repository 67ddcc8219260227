"""Models, shaders and scenes that stay loaded between frames."""

from __future__ import annotations

import json
import operator
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, cast

import numpy as np

from . import _native, _renderer
from ._arrays import Mesh, from_npy, to_mesh, to_npy
from ._camera import Camera, to_json
from ._frame import PICTURE, Frame
from ._uniforms import assignment

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Self, Unpack

    from ._options import Options, StrPath

Bytes: TypeAlias = "bytes | bytearray | memoryview"
_BYTES = (bytes, bytearray, memoryview)
_PATHS = (str, os.PathLike)

_EXTENSIONS = {"qlang": ".ql", "glsl": ".glsl", "wgsl": ".wgsl", "spirv": ".spv"}


class RenderWarning(UserWarning):
    """Something was missing or skipped, or the picture is blank."""


def _warn(messages: Iterable[str]) -> None:
    """Each warning points at the nearest line outside this package."""
    for message in messages:
        caller, level = sys._getframe(), 1
        while caller.f_back and caller.f_globals.get("__package__") == __package__:
            caller, level = caller.f_back, level + 1
        warnings.warn(message, RenderWarning, stacklevel=level)


def _locate(path: StrPath) -> str:
    """A file's path holds in any working folder. Any other name may be that of a built-in shader."""
    name = os.fsdecode(path)
    return os.path.join(os.getcwd(), name) if not os.path.isabs(name) and os.path.isfile(name) else name


def _is_index(value: Any) -> bool:
    try:
        operator.index(value)
    except TypeError:
        return False
    return True


class Source:
    """What models, shaders and scenes share. Any number of threads may use one, and they take turns."""

    def _open(self, name: str, contents: Mapping[str, bytes | Mesh], defaults: Mapping[str, Any]) -> Self:
        """`contents` is what stands in for files, `name` perhaps among them."""
        self._name, self._contents = name, dict(contents)
        # Every frame reads the defaults, and an iterator can be read only once.
        self._defaults: dict[str, Any] = {
            key: list(value) if isinstance(value, Iterator) else value for key, value in defaults.items()
        }
        self._held = {
            name: _native.Held.file(held) if isinstance(held, bytes) else _native.Held.mesh(_renderer.current(), held)
            for name, held in contents.items()
        }
        self._native = _native.Source(name)
        if defaults:
            self._request({})
        return self

    def __getstate__(self) -> tuple[str, dict[str, bytes | Mesh], dict[str, Any]]:
        return self._name, self._contents, self._defaults

    def __setstate__(self, state: tuple[str, dict[str, bytes | Mesh], dict[str, Any]]) -> None:
        self._open(*state)

    def __repr__(self) -> str:
        return f"<qlpipe.{type(self).__name__} {self._name!r}>"

    def _request(self, given: Mapping[str, Any]) -> _native.Request:
        """Turns the options that hold arrays or objects into names of files in memory."""
        options = {name: value for name, value in {**self._defaults, **given}.items() if value is not None}
        files = dict(self._held)
        if "maps" in options:
            options["maps"] = [options["maps"]] if isinstance(options["maps"], str) else list(options["maps"])
        if "uniforms" in options:
            if not isinstance(options["uniforms"], Mapping):
                raise TypeError("uniforms: expected a dict of values by name")
            uniforms = {**(self._defaults.get("uniforms") or {}), **options["uniforms"]}
            options["uniforms"] = [assignment(name, value) for name, value in uniforms.items()]
        if isinstance(options.get("mesh"), _BYTES):
            files["<mesh>"], options["mesh"] = _native.Held.file(bytes(options["mesh"])), "<mesh>"
        for name in ("mesh", "shader"):
            if isinstance(source := options.get(name), Source):
                options[name] = source._name
                files.update(source._held)
        if not isinstance(image := options.get("environment", ""), _PATHS):
            is_encoded = isinstance(image, _BYTES)
            options["environment"] = name = "<environment>" if is_encoded else "<environment>.npy"
            files[name] = _native.Held.file(bytes(image) if is_encoded else to_npy("environment", image))
        self._list_cameras(options)
        return _native.Request(options, files)

    @staticmethod
    def _list_cameras(options: dict[str, Any]) -> None:
        """Leaves `views` as a count, or as the name of a `transforms.json` with its contents."""
        views, camera = options.get("views"), options.get("camera", "")
        if not isinstance(camera, str) and not _is_index(camera):
            for other in ("views", "turntable", "pose", "eye", "target", "view", "azimuth", "elevation"):
                if other in options:
                    raise ValueError(f"`camera` cannot be used with `{other}`")
            options["views"] = ("<camera>", to_json("camera", [options.pop("camera")]))
            # With views, `frame` would choose among them and hold time still.
            if _is_index(options.get("frame")) and "frames" not in options:
                options["frames"] = range(options["frame"], options.pop("frame") + 1)
        elif isinstance(views, _PATHS):
            options["views"] = (os.fsdecode(views), None)
        elif isinstance(views, Iterable) and not _is_index(views):
            options["views"] = ("<views>", to_json("views", views))

    def _frame(self, request: _native.Request, number: int) -> Frame:
        result = self._native.render(_renderer.current(), request, number)
        _warn(result["warnings"])
        arrays = {} if result["color"] is None else {PICTURE: np.asarray(result["color"])}
        arrays.update((name, np.asarray(pixels)) for name, pixels in result["targets"])
        arrays.update((name, from_npy(contents)) for name, contents in result["buffers"])
        return Frame(
            arrays, Camera(result["camera"]), number, result["time"], result["object_names"], result["printed"]
        )

    def render(self, **options: Unpack[Options]) -> Frame:
        """Draws one frame, with the bits that `qlpipe render` gives for the same options."""
        request = self._request(options)
        first, end = request.numbers
        if end - first > 1:
            raise ValueError(f"these options give {end - first} frames: choose one with `frame`, or use render_frames")
        return self._frame(request, first)

    def render_frames(self, **options: Unpack[Options]) -> Iterator[Frame]:
        """Draws each of the `views`, `frames` or steps of a `turntable`, as the iterator is advanced."""
        request = self._request(options)
        return (self._frame(request, number) for number in range(*request.numbers))


class Model(Source):
    """A model that is read once, and drawn from any number of cameras."""

    def __init__(self, source: StrPath | Bytes, **defaults: Unpack[Options]) -> None:
        """Reads a glTF, GLB, OBJ, PLY or STL file, or its contents. `defaults` are options for each of its frames."""
        if isinstance(source, _BYTES):
            self._open("<bytes>", {"<bytes>": bytes(source)}, defaults)
        else:
            self._open(_locate(source), {}, defaults)
        _warn(self.info["warnings"])

    @classmethod
    def load(cls, path: StrPath, **defaults: Unpack[Options]) -> Self:
        """Reads a file, and those that it names."""
        return cls(os.fsdecode(path), **defaults)

    @classmethod
    def from_bytes(cls, contents: Bytes, **defaults: Unpack[Options]) -> Self:
        """Reads the contents of a file. Any files that it names are looked for in the option `root`."""
        return cls(memoryview(contents), **defaults)

    @classmethod
    def from_arrays(
        cls,
        positions: ArrayLike,
        faces: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        texture: ArrayLike | None = None,
        **defaults: Unpack[Options],
    ) -> Self:
        """Copies a mesh of (N, 3) `positions`.

        `faces` is (M, 3) for triangles, (M, 4) for quads or (M, 2) for lines; without it the vertices are points.
        `normals` are computed if there are none. `colors` is sRGB, as (N, 3), (N, 4) or one colour for all: floats up
        to 1, or integers up to 255. `texture` is an sRGB image, whose top left is at (0, 0) in the (N, 2) `uvs`.
        """
        mesh = to_mesh(positions, faces, normals, colors, uvs, texture)
        return cls.__new__(cls)._open("<arrays>", {"<arrays>": mesh}, defaults)

    @property
    def info(self) -> dict[str, Any]:
        """What `qlpipe info --json` says: its bounds, counts, objects, animations, cameras, variants and extensions."""
        return cast("dict[str, Any]", json.loads(self._native.describe(_renderer.current(), self._request({}))))

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The least and the greatest corner of its box, as (2, 3), in its own coordinates."""
        bounds = self.info["bounds"]
        return np.array([bounds["min"], bounds["max"]], np.float64)


class Shader(Source):
    """A shader in Qlang, GLSL, WGSL or SPIR-V. It is compiled when it is first used."""

    def __init__(self, path: StrPath, **defaults: Unpack[Options]) -> None:
        """A file, whose extension tells its language, or the name of a built-in shader."""
        if "\n" in os.fsdecode(path):
            raise ValueError("a Shader takes a path; for the text of one, use Shader.from_source")
        self._open(_locate(path), {}, defaults)

    @classmethod
    def from_source(
        cls,
        source: str | Bytes,
        language: Literal["qlang", "glsl", "wgsl", "spirv"] = "qlang",
        *,
        files: Mapping[str, str | Bytes] | None = None,
        **defaults: Unpack[Options],
    ) -> Self:
        """The text of a shader, or the bytes of a SPIR-V module. `files` has any others that it uses, by name."""
        if language not in _EXTENSIONS:
            raise ValueError(f"language: it can be {', '.join(_EXTENSIONS)}, not {language!r}")
        name = "<shader>" + _EXTENSIONS[language]
        return cls.__new__(cls)._open(name, _contents({**(files or {}), name: source}), defaults)


class Scene(Source):
    """A scene file. It is read when it is first drawn."""

    def __init__(self, path: StrPath, **defaults: Unpack[Options]) -> None:
        """A `.toml` file."""
        self._open(_locate(path), {}, defaults)

    @classmethod
    def from_source(
        cls,
        text: str,
        *,
        files: Mapping[str, str | Bytes | Model | ArrayLike] | None = None,
        **defaults: Unpack[Options],
    ) -> Self:
        """The text of a scene file. `files` stands in for those that it names: text, bytes, a `Model` that is not from
        a path, or an array for an `.npy` file. Any other is looked for in the working folder."""
        name = "<scene>.toml"
        return cls.__new__(cls)._open(name, _contents({**(files or {}), name: text}), defaults)


def _contents(files: Mapping[str, object]) -> dict[str, bytes | Mesh]:
    def convert(name: str, value: object) -> bytes | Mesh:
        if isinstance(value, str):
            return value.encode()
        if isinstance(value, _BYTES):
            return bytes(value)
        if not isinstance(value, Source):
            return to_npy(name, value)
        if value._name not in value._contents:
            raise ValueError(f"files: `{name}` is on the disk, so name its path in the scene: {value._name}")
        return value._contents[value._name]

    return {name: convert(name, value) for name, value in files.items()}
