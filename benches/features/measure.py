"""Times one case on the driver of this process, and reads its results back."""

import gc
import statistics
import time
from typing import NamedTuple

import numpy as np
import wgpu

from .cases import CASES
from .kit.resources import device

# A warm-up lasts for at least this many frames and seconds. qlpipe optimises a kernel that several frames use once it
# has run for as long as it took to compile, which is tens of milliseconds.
WARM_UP_FRAMES, WARM_UP_SECONDS = 3, 0.7


class Measurement(NamedTuple):
    frame_ms: float
    results: list[np.ndarray]


def run_frame(frame):
    """Milliseconds from `encoder.finish()` until the queue is done. Recording is mostly Python, so it is left out."""
    # Mapping a buffer that the frame's last command writes waits for the whole frame.
    fence = device().create_buffer(size=4, usage=wgpu.BufferUsage.COPY_DST | wgpu.BufferUsage.MAP_READ)
    encoder = device().create_command_encoder()
    frame.record(encoder)
    encoder.clear_buffer(fence)
    started = time.perf_counter()
    device().queue.submit([encoder.finish()])
    fence.map_sync("READ")
    return 1e3 * (time.perf_counter() - started)


def warm_up(frame):
    frames, deadline = 0, time.perf_counter() + WARM_UP_SECONDS
    while frames < WARM_UP_FRAMES or time.perf_counter() < deadline:
        run_frame(frame)
        frames += 1


def measure(name, frames, quick):
    """The median time of `frames` frames after a warm-up, or if `quick` the time of the first frame."""
    gc.collect()  # Frees the last case's resources now, not during a timed frame.
    frame = CASES[name](np.random.default_rng(seed=list(name.encode())))
    first_ms = run_frame(frame)
    if quick:
        return Measurement(first_ms, frame.read())
    first_results = frame.read() if frame.in_place else None
    warm_up(frame)
    frame_ms = statistics.median(run_frame(frame) for _ in range(frames))
    return Measurement(frame_ms, first_results or frame.read())
