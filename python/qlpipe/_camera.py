"""The camera of a frame, and lists of cameras in the form of a NeRF `transforms.json`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import as_array

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from ._options import StrPath

# OpenCV's camera has y down and looks along +z.
_FLIP = np.diag([1.0, -1.0, -1.0, 1.0])

# What a `transforms.json` has at its top if every frame agrees.
_INTRINSICS = ("camera_model", "w", "h", "fl_x", "fl_y", "cx", "cy", "camera_angle_x", "camera_angle_y")


@dataclass(frozen=True, repr=False)
class Camera:
    """What a frame was seen through. As the option `camera`, it gives the same view again."""

    _json: str

    def _entry(self) -> dict[str, Any]:
        document: dict[str, Any] = json.loads(self._json)
        document.update(document.pop("frames")[0])
        return document

    @property
    def size(self) -> tuple[int, int]:
        """The picture's width and height."""
        entry = self._entry()
        return entry["w"], entry["h"]

    @property
    def is_orthographic(self) -> bool:
        """Whether its rays are parallel. Its focal lengths are then the pixels in a unit of length."""
        return bool(self._entry()["camera_model"] == "ORTHOPHOTO")

    @property
    def transform_matrix(self) -> NDArray[np.float64]:
        """From the camera to the world, 4x4, as NeRF, Blender and pyrender have it: y up, looking along -z."""
        return np.array(self._entry()["transform_matrix"], np.float64)

    @property
    def pose(self) -> NDArray[np.float64]:
        """From the world to the camera, 4x4, as OpenCV has it: y down, looking along +z."""
        to_world, pose = self.transform_matrix @ _FLIP, np.eye(4)
        pose[:3, :3] = to_world[:3, :3].T
        pose[:3, 3] = -pose[:3, :3] @ to_world[:3, 3]
        return pose

    @property
    def intrinsics(self) -> NDArray[np.float64]:
        """OpenCV's 3x3 camera matrix, in which the centre of the top left pixel is (0, 0)."""
        entry = self._entry()
        return np.array([[entry["fl_x"], 0, entry["cx"] - 0.5], [0, entry["fl_y"], entry["cy"] - 0.5], [0, 0, 1]])

    @property
    def model_matrix(self) -> NDArray[np.float64]:
        """From the model's own coordinates to the world, 4x4. It is the identity without `normalize`."""
        return np.array(self._entry().get("model_matrix", np.eye(4)), np.float64)

    def unproject(self, depth: ArrayLike) -> NDArray[np.float64]:
        """The point in the world at each pixel of a depth map, as (height, width, 3). It is NaN where nothing is."""
        z, (width, height) = np.asarray(depth, np.float64), self.size
        if z.shape != (height, width):
            raise ValueError(f"depth: expected the shape {(height, width)}, not {z.shape}")
        z, (row, column), lens = np.where(z == 0, np.nan, z), np.indices(z.shape), self.intrinsics
        spread = 1.0 if self.is_orthographic else z
        x, y = spread * (column - lens[0, 2]) / lens[0, 0], spread * (lens[1, 2] - row) / lens[1, 1]
        to_world = self.transform_matrix
        return np.asarray(np.stack([x, y, -z], axis=-1) @ to_world[:3, :3].T + to_world[:3, 3])

    def __repr__(self) -> str:
        return f"<qlpipe.Camera {self.size[0]}x{self.size[1]} at {self.transform_matrix[:3, 3].round(4).tolist()}>"


def transforms(
    cameras: Iterable[Camera], files: Iterable[StrPath | Mapping[str, StrPath]] | None = None
) -> dict[str, Any]:
    """The contents of a `transforms.json`, as `qlpipe render --cameras` writes it.

    `files` has an item for each camera: its `file_path`, or a `dict` with that and keys such as `depth_file_path`.
    """
    frames = []
    for camera in cameras:
        if not isinstance(camera, Camera):
            raise TypeError(f"cameras: expected `Camera`s, such as `frame.camera`, not a {type(camera).__name__}")
        frames.append(camera._entry())
    for frame, paths in zip(frames, files, strict=True) if files is not None else ():
        named = paths if isinstance(paths, Mapping) else {"file_path": paths}
        frame.update({key: os.fsdecode(path) for key, path in named.items()})
    shared: dict[str, Any] = {}
    for keys in (_INTRINSICS, ("model_matrix",)):
        if frames and all(frame.get(key) == frames[0].get(key) for frame in frames for key in keys):
            shared.update({key: frames[0][key] for key in keys if key in frames[0]})
    return {**shared, "frames": [{key: frame[key] for key in frame if key not in shared} for frame in frames]}


def to_json(name: str, cameras: Mapping[str, Any] | Iterable[object]) -> bytes:
    """A `transforms.json` of its own contents, or of `Camera`s and matrices from a camera to the world."""

    def entry(camera: object) -> dict[str, Any]:
        if isinstance(camera, Camera):
            return camera._entry()
        matrix = as_array(name, camera)
        if matrix.shape not in ((4, 4), (3, 4)):
            raise ValueError(f"{name}: a camera's matrix has the shape (4, 4) or (3, 4), not {matrix.shape}")
        if not np.isfinite(matrix).all():
            raise ValueError(f"{name}: a camera's matrix is not finite")
        return {"transform_matrix": matrix.astype(np.float64)}

    document = dict(cameras) if isinstance(cameras, Mapping) else {"frames": [entry(camera) for camera in cameras]}
    return json.dumps(document, default=lambda value: as_array(name, value).tolist()).encode()
