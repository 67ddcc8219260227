"""A case is a function that takes a seeded random generator, makes its resources, and returns a `Frame`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import wgpu


class Frame(NamedTuple):
    record: Callable[[wgpu.GPUCommandEncoder], None]
    # Reads back what the frame wrote. Each result is a picture, of rows of RGBA bytes, or a flat array.
    read: Callable[[], list[np.ndarray]]
    # Whether the frame may overwrite its inputs. Then the first frame's results are compared, and not the last one's.
    in_place: bool = False


CASES = {}


def case(function):
    """Registers a case under the name of its function, with hyphens for underscores."""
    CASES[function.__name__.replace("_", "-")] = function
    return function
