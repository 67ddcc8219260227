"""The renderer that all calls of a process share."""

from __future__ import annotations

from . import _native

_current: _native.Renderer | None = None


def configure(*, threads: int | None = None, bits: int | None = None, loop_budget: int | None = None) -> None:
    """Sets how later calls are rendered. Whatever is left out returns to its default.

    `threads` is one for each core, or `QLPIPE_THREADS`. `bits` is the widest registers to use: 128, 256 or 512. Neither
    changes a picture. `loop_budget` is how much work each vertex or pixel may do in loops.
    """
    global _current
    _current = _native.Renderer({"threads": threads, "bits": bits, "loop_budget": loop_budget})


def current() -> _native.Renderer:
    """Its threads start on first use, so that importing starts none."""
    global _current
    if _current is None:
        _current = _native.Renderer({})
    return _current


def renderer_name() -> str:
    """The renderer string, such as `qlpipe (LLVM 22.1.8, 256 bits)`."""
    return current().name
