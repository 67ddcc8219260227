"""A software renderer: models and shaders to NumPy arrays, with the same bits on every machine.

>>> frame = qlpipe.render("duck.glb", size=(256, 256), maps=["depth"])
>>> frame.color.shape, frame.depth.shape
((256, 256, 4), (256, 256))
"""

from . import vulkan
from ._camera import Camera, transforms
from ._frame import Frame
from ._native import Error, ShaderError, __version__
from ._options import Options
from ._render import compute, render, render_frames, write_image
from ._renderer import configure, renderer_name
from ._source import Model, RenderWarning, Scene, Shader

__all__ = [
    "Camera",
    "Error",
    "Frame",
    "Model",
    "Options",
    "RenderWarning",
    "Scene",
    "Shader",
    "ShaderError",
    "__version__",
    "compute",
    "configure",
    "render",
    "render_frames",
    "renderer_name",
    "transforms",
    "vulkan",
    "write_image",
]
