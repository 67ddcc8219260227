#!/usr/bin/env python3
"""Measure whole processes that render models: wall time and peak memory. It runs on Linux.

thumbnails.py f3d [MODEL]   one 512x512 picture, against the `f3d` package of the Python that runs this
thumbnails.py batch         1,000 models against 100, to show that memory stays flat
thumbnails.py large         a binary STL of 10 million triangles
"""

import argparse
import math
import os
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

F3D = """
import sys, f3d
f3d.Engine.autoload_plugins()
engine = f3d.Engine.create_egl()
engine.window.size = (512, 512)
engine.scene.add(sys.argv[1])
engine.window.render_to_image().save(sys.argv[2])
"""
NO_CACHES = {"QLPIPE_CACHE": "off", "MESA_SHADER_CACHE_DISABLE": "true"}


def measure(command, environment):
    """Wall seconds, CPU seconds and peak megabytes of one run."""
    started = time.perf_counter()
    child = subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    said = child.stderr.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed:\n{said.decode(errors='replace')}")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def show(name, runs):
    wall, cpu, memory = map(statistics.median, zip(*runs))
    print(f"{name:24} {wall:7.3f} s  {cpu:7.3f} s of CPU  {memory:6.0f} MB", flush=True)
    return wall, cpu, memory


def write_terrain(path, columns, rows, phase=0.0):
    """A rolling surface of two triangles for each cell."""

    def line(row):
        return [
            (x / columns, 0.05 * math.sin(20 * x / columns + phase) * math.cos(20 * row / rows), row / rows)
            for x in range(columns + 1)
        ]

    facet = struct.Struct("<12x9f2x")
    with open(path, "wb") as file:
        file.write(struct.pack("<80xI", 2 * columns * rows))
        far = line(0)
        for row in range(1, rows + 1):
            near = line(row)
            file.writelines(
                facet.pack(*a, *c, *b) + facet.pack(*b, *c, *d) for a, b, c, d in zip(far, far[1:], near, near[1:])
            )
            far = near


def against_f3d(options, folder):
    commands = {
        "qlpipe": [options.qlpipe, "render", options.model, "--size", "512x512", "-o", folder / "qlpipe.png"],
        "f3d": [sys.executable, "-c", F3D, options.model, folder / "f3d.png"],
    }
    software = {"EGL_PLATFORM": "surfaceless", "LIBGL_ALWAYS_SOFTWARE": "1"}
    for title, environment in (("no caches", software | NO_CACHES), ("warm caches", software)):
        rounds = [[measure(command, environment) for command in commands.values()] for _ in range(options.rounds + 1)]
        ours, theirs = (show(f"{name}, {title}", runs) for name, runs in zip(commands, zip(*rounds[1:])))
        print(
            "qlpipe takes {:.0%} of the time, {:.0%} of the CPU time and {:.0%} of the memory".format(
                *(own / peer for own, peer in zip(ours, theirs))
            )
        )


def batch(options, folder):
    models = [folder / f"{number}.stl" for number in range(1000)]
    for number, model in enumerate(models):
        write_terrain(model, 20 + number % 50, 40, number)
    for count in (100, 1000):
        command = [options.qlpipe, "render", *models[:count], "--size", "128x128", "-o", folder / "pictures"]
        show(f"{count} models", [measure(command, NO_CACHES)])


def large(options, folder):
    write_terrain(folder / "large.stl", 2500, 2000)
    command = [options.qlpipe, "render", folder / "large.stl", "-o", folder / "large.png"]
    show("10,000,000 triangles", [measure(command, NO_CACHES)])


def main():
    benchmarks = {"f3d": against_f3d, "batch": batch, "large": large}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("model", nargs="?", default="/usr/share/glmark2/models/bunny.obj", help="from glmark2-data")
    parser.add_argument("--qlpipe", default="target/release/qlpipe", help="the program to measure")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmarks[options.benchmark](options, Path(folder))


main()
