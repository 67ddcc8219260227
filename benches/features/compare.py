"""Runs small cases, each of one feature, on qlpipe's Vulkan driver and on lavapipe, and compares results and times.

Every cache of compiled shaders is off. It exits with status 1 if a result differs from lavapipe's.
"""

import argparse
import multiprocessing
import os
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..programs.compare import arrays_agree, environment, find_lavapipe, pictures_agree
from .cases import CASES
from .kit.resources import device_name
from .measure import measure

CLEARED = (0, 0, 0, 255)


def set_environment(variables):
    os.environ.update(variables)


@contextmanager
def driver_process(manifest, expected_name):
    """A process that sees only the driver with this manifest, whose device's name must start with `expected_name`."""
    with tempfile.TemporaryDirectory() as folder:
        variables = environment(manifest.resolve(), folder)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), set_environment, (variables,)) as process:
            name = call(process, f"opening {manifest}", device_name)
            if not name.startswith(expected_name):
                sys.exit(f"the device of {manifest} is {name}, not {expected_name}")
            print(f"{manifest}: {name}")
            yield process


def call(process, task, function, *arguments):
    result = process.submit(function, *arguments)
    if error := result.exception():
        sys.exit(f"{task} failed: {error.__cause__ or error}")
    return result.result()


def agree(ours, theirs):
    """Compares two flat arrays, or two pictures."""
    if np.array_equal(ours, theirs):
        return True
    if theirs.ndim == 1:
        return arrays_agree(ours, theirs)
    # Only drawn pixels count, or a picture with a few small sprites would agree with an empty one.
    drawn = ((ours != CLEARED) | (theirs != CLEARED)).any(axis=-1)
    return pictures_agree(ours[drawn], theirs[drawn])


def compare(name, processes, options):
    """Prints a case's line. Returns whether the results agree, and how many times as fast as lavapipe qlpipe is."""
    ours, theirs = (
        call(process, f"{name} on {driver}", measure, name, options.frames, options.quick)
        for driver, process in processes.items()
    )
    agrees = all(agree(*pair) for pair in zip(ours.results, theirs.results, strict=True))
    ratio = theirs.frame_ms / ours.frame_ms
    times = f"{ours.frame_ms:7.2f} / {theirs.frame_ms:7.2f}"
    print(f"{name:24} {'agree' if agrees else 'DIFFERS':7} {ratio:6.2f}x  {times}", flush=True)
    return agrees, ratio


def parse_options():
    parser = argparse.ArgumentParser(
        prog="make bench-features FEATURE_ARGS=...", description=__doc__, epilog=f"The cases: {', '.join(CASES)}"
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="run the cases whose names contain it (default: all)")
    parser.add_argument("--driver", type=Path, required=True, help="the manifest of the driver to measure")
    parser.add_argument(
        "--lavapipe", type=Path, default=find_lavapipe(Path("/usr")), help="lavapipe's manifest (default: the system's)"
    )
    parser.add_argument("--frames", type=int, default=7, help="timed frames of each case, after the warm-up")
    parser.add_argument("--quick", action="store_true", help="run one frame, whose time includes compiling shaders")
    options = parser.parse_args()
    if options.lavapipe is None:
        parser.error("lavapipe is not installed under /usr; name its manifest with --lavapipe")
    if options.frames < 1:
        parser.error("--frames must be at least 1")
    for manifest in options.driver, options.lavapipe:
        if not manifest.is_file():
            parser.error(f"there is no manifest {manifest}")
    for part in options.names:
        if not any(part in name for name in CASES):
            parser.error(f"no case has {part} in its name")
    return options


def main():
    options = parse_options()
    names = [name for name in CASES if not options.names or any(part in name for part in options.names)]
    with driver_process(options.driver, "qlpipe") as ours, driver_process(options.lavapipe, "llvmpipe") as theirs:
        print(f"\n{'Case':24} {'Results':7} {'Speed':>7}  qlpipe / lavapipe, ms")
        processes = {"qlpipe": ours, "lavapipe": theirs}
        agreements, ratios = zip(*(compare(name, processes, options) for name in names))
    least, slowest = min(zip(ratios, names))
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}x. Least: {least:.2f}x, in {slowest}.")
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
