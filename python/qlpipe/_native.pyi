from collections.abc import Mapping
from typing import Any, TypedDict, final, type_check_only

from typing_extensions import Self

from ._arrays import Mesh

__all__ = ["Array", "Error", "Held", "Renderer", "Request", "ShaderError", "Source", "__version__"]

__version__: str

class Error(Exception): ...
class ShaderError(Error): ...

@final
class Array:
    @property
    def __array_interface__(self) -> dict[str, Any]: ...

@final
class Held:
    @staticmethod
    def file(contents: bytes) -> Held: ...
    @staticmethod
    def mesh(renderer: Renderer, mesh: Mesh) -> Held: ...

@final
class Renderer:
    def __new__(cls, options: dict[str, int | None]) -> Self: ...
    @property
    def name(self) -> str: ...
    def write_image(self, path: str, array: bytes) -> None: ...

@final
class Request:
    def __new__(cls, options: dict[str, Any], files: Mapping[str, Held]) -> Self: ...
    @property
    def numbers(self) -> tuple[int, int]: ...

@type_check_only
class Rendered(TypedDict):
    color: Array | None
    targets: list[tuple[str, Array]]
    buffers: list[tuple[str, Array]]
    camera: str
    time: float
    object_names: list[str]
    printed: list[str]
    warnings: list[str]

@final
class Source:
    def __new__(cls, input: str) -> Self: ...
    def describe(self, renderer: Renderer, request: Request) -> str: ...
    def render(self, renderer: Renderer, request: Request, number: int) -> Rendered: ...
