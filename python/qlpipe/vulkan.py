"""Runs Vulkan programs, such as those that use pygfx or wgpu, on qlpipe's driver. Only these calls select it."""

from __future__ import annotations

import ctypes
import os
from pathlib import Path

from ._native import Error

__all__ = ["enable", "environment"]

_DRIVER = Path(__file__).absolute().parent / "driver"
_LOADER = "libvulkan.so.1"

# These make Mesa run OpenGL on zink, and zink accept a device of type CPU. The last picks Mesa among GLX's vendors.
_ZINK = {
    "LIBGL_ALWAYS_SOFTWARE": "1",
    "MESA_LOADER_DRIVER_OVERRIDE": "zink",
    "GALLIUM_DRIVER": "zink",
    "__GLX_VENDOR_LIBRARY_NAME": "mesa",
}


def _load_loader() -> bool:
    """Loads the system's Vulkan loader, or else the package's, and returns whether it is the package's.

    Once it is loaded, the dynamic linker gives it to whoever asks for its name.
    """
    try:
        ctypes.CDLL(_LOADER)
    except OSError:
        ctypes.CDLL(str(_DRIVER / "loader" / _LOADER))
    return os.fsencode((_DRIVER / "loader").resolve()) in Path("/proc/self/maps").read_bytes()


def environment(*, gl: bool = False) -> dict[str, str]:
    """The variables that make a program use the driver. With `gl`, its OpenGL does too, through Mesa's zink.

    Where the system has no Vulkan loader, they add the package's own to `LD_LIBRARY_PATH`.
    """
    manifest = str(_DRIVER / "qlpipe_icd.json")
    if not os.path.isfile(manifest):
        raise Error(f"this build of the package has no Vulkan driver in {_DRIVER}; `make wheel` builds one that has")
    if ":" in manifest:
        raise Error(f"the driver cannot be used from {manifest!r}: Vulkan's loader splits a path at a colon")
    # Loaders before 1.3.207 know only the second name. Mesa's layer for choosing among devices has no choice to make.
    variables = {"VK_DRIVER_FILES": manifest, "VK_ICD_FILENAMES": manifest, "NODEVICE_SELECT": "1"}
    if gl:
        variables.update(_ZINK)
    if _load_loader():
        folders = [folder for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder]
        variables["LD_LIBRARY_PATH"] = ":".join(dict.fromkeys([*folders, str(_DRIVER / "loader")]))
    return variables


def enable(*, gl: bool = False) -> None:
    """Makes qlpipe the only Vulkan driver of this process and of those that it starts.

    Call it before the first adapter or instance is made.
    """
    os.environ.update(environment(gl=gl))
