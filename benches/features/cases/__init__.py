"""The cases, by area. Importing an area registers its cases."""

from ..kit.case import CASES
from . import compute, depth_stencil, geometry, passes, sampling, shading, targets, transfers

__all__ = ["CASES", "compute", "depth_stencil", "geometry", "passes", "sampling", "shading", "targets", "transfers"]
