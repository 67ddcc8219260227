"""Writes the values of uniforms as a scene file has them. An array or an image becomes a file in memory."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping

import numpy as np

from . import _native
from ._arrays import as_array, to_npy

# Under these keys an array is a texture or a buffer. Anywhere else within a table it stands for nested lists.
_FILE_KEYS = ("image", "cube", "layers", "file")


def quote(text: str) -> str:
    """A string in TOML, which escapes as JSON does but for DEL."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def assignment(name: str, value: object) -> tuple[str, str, dict[str, _native.Held]]:
    """The name, the value in TOML, and the files that the value names."""
    files: dict[str, _native.Held] = {}

    def hold(contents: bytes, extension: str) -> str:
        file = f"<{name}{len(files) or ''}>{extension}"
        files[file] = _native.Held.file(contents)
        return quote(file)

    def write(value: object, may_be_file: bool, may_list_files: bool = False) -> str:
        if isinstance(value, (bool, np.bool_)):
            return "true" if value else "false"
        if isinstance(value, (int, np.integer)):
            return str(int(value))
        if isinstance(value, (float, np.floating)):
            return repr(float(value))
        if isinstance(value, (str, os.PathLike)):
            return quote(os.fsdecode(value))
        if isinstance(value, (bytes, bytearray)):
            return hold(bytes(value), "")
        if isinstance(value, (list, tuple)):
            return f"[{', '.join(write(item, may_list_files) for item in value)}]"
        if isinstance(value, Mapping):
            items = []
            for key, item in value.items():
                is_listed = key in ("cube", "layers")
                # One array holds all the faces or layers, as one file does.
                if is_listed and not isinstance(item, (list, tuple)) and np.ndim(item) > 1:
                    key = "image"
                items.append(f"{quote(str(key))} = {write(item, key in _FILE_KEYS, is_listed)}")
            return f"{{ {', '.join(items)} }}"
        if value is None:
            raise TypeError(f"uniforms: `{name}` cannot be None")
        array = as_array(f"uniforms: `{name}`", value)
        if may_be_file and array.ndim > 0:
            return hold(to_npy(name, array), ".npy")
        return write(array.tolist(), False)

    return name, write(value, True), files
