"""What rendering gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from ._camera import Camera

# The name that a scene gives its picture.
PICTURE = "output"


class _Absent(AttributeError, KeyError):
    """So that `hasattr` and indexing both fail as a caller expects."""

    __str__ = AttributeError.__str__


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    """A picture and its maps. Rows go from the top. The arrays are the caller's, and no later frame changes them."""

    arrays: dict[str, NDArray[Any]]
    """The picture as `output`, and whatever `maps` named."""
    camera: Camera
    number: int
    """Its number among the views or frames."""
    time: float
    object_names: list[str]
    """With the map `ids`: the name of the object whose id is 1, then 2, and so on."""
    printed: list[str]
    """What shaders printed."""

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name in self.arrays:
            return self.arrays[name]
        if name == PICTURE:
            raise _Absent("the scene draws no picture")
        raise _Absent(f"the frame has no `{name}`; ask for it with maps=[{name!r}]")

    @property
    def color(self) -> NDArray[Any]:
        """RGBA with straight alpha, as (height, width, 4): `uint8` unless `bit_depth` or a scene says otherwise."""
        return self[PICTURE]

    @property
    def depth(self) -> NDArray[np.float32]:
        """The distance along the camera's axis, as (height, width). It is 0 where nothing is."""
        return self["depth"]

    @property
    def normals(self) -> NDArray[np.float32]:
        """Unit normals, as (height, width, 3). They are 0 where nothing is."""
        return self["normals"]

    @property
    def ids(self) -> NDArray[np.uint32]:
        """The number of the object at each pixel, from 1, as (height, width). It is 0 where nothing is."""
        return self["ids"]

    def __repr__(self) -> str:
        arrays = ", ".join(f"{name} {array.dtype}{list(array.shape)}" for name, array in self.arrays.items())
        return f"<qlpipe.Frame {self.number}: {arrays}>"
