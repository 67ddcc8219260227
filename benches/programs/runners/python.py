"""usage: python.py WORKLOAD.py FRAMES RESULT

A workload's `build()` returns the name of its device, and a function that computes a frame and returns it as an array.
"""

import json
import os
import runpy
import statistics
import sys
import time

import numpy as np
from PIL import Image

os.environ.update(WGPU_FORCE_OFFSCREEN="true", WGPU_BACKEND_TYPE="Vulkan", PYGFX_DISABLE_SYSTEM_FONTS="1")

workload, frames, result = sys.argv[1], int(sys.argv[2]), sys.argv[3]
build = runpy.run_path(workload)["build"]
started, times = time.perf_counter(), []
device, frame = build()
for _ in range(frames + 1):
    array = np.asarray(frame())
    times.append(1e3 * (time.perf_counter() - started))
    started = time.perf_counter()
if array.dtype == np.uint8:
    Image.fromarray(array).save(f"{result}.png", compress_level=1)
else:
    np.save(f"{result}.npy", array)
print(json.dumps({"device": device, "first_ms": times[0], "frame_ms": statistics.median(times[1:])}), flush=True)
