"""Runs real programs on qlpipe's Vulkan driver and on its peers in turn, and compares results and times.

Every cache of compiled shaders is off. It exits with status 1 if a result differs from lavapipe's.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
from pathlib import Path

import numpy
from PIL import Image

HERE = Path(__file__).resolve().parent
RUNNERS = {
    ".js": ["node", HERE / "runners/chromium.mjs"],
    ".py": [sys.executable, "-B", HERE / "runners/python.py"],
    ".glmark2": [sys.executable, "-B", HERE / "runners/glmark2.py"],
}
SWIFTSHADER = Path("/usr/lib/chromium/vk_swiftshader_icd.json")

# Pictures agree if few pixels are outliers, and the mean error is small, in levels of 255.
OUTLIER_LEVELS, OUTLIERS, MEAN_LEVELS = 12, 0.01, 1.0


def find_lavapipe(prefix):
    """The manifest of the lavapipe that is installed under `prefix`, or None."""
    return next(prefix.resolve().glob("share/vulkan/icd.d/lvp_icd*.json"), None)


def environment(driver, folder):
    """The variables that leave a program only the driver with this manifest, and no cache of compiled shaders."""
    variables = {"VK_DRIVER_FILES": str(driver), "VK_ICD_FILENAMES": str(driver), "NODEVICE_SELECT": "1"}
    return variables | {"MESA_SHADER_CACHE_DISABLE": "true", "QLPIPE_CACHE": "off", "XDG_RUNTIME_DIR": str(folder)}


def arrays_agree(ours, theirs):
    tolerance = 1e-4 * numpy.abs(theirs).max() if theirs.dtype.kind == "f" else 0
    return numpy.allclose(ours, theirs, rtol=0, atol=tolerance)


def pictures_agree(ours, theirs):
    """The last axis of each array is RGBA, in levels of 255."""
    levels = numpy.abs(ours.astype(numpy.int16) - theirs)
    return numpy.mean(levels.max(axis=-1) > OUTLIER_LEVELS) <= OUTLIERS and levels[..., :3].mean() <= MEAN_LEVELS


def run(workload, name, driver, options, **variables):
    """The runner's `device`, `first_ms` and `frame_ms`. It leaves its result in the output folder, under `name`."""
    variables |= environment(driver, options.out)
    command = [*RUNNERS[workload.suffix], workload, str(options.frames), options.out / f"{workload.stem}-{name}"]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return json.loads(done.stdout.splitlines()[-1])
    if name in ("qlpipe", "lavapipe"):
        sys.exit(f"{workload.stem} failed on {name}:\n{done.stderr}")
    return {"first_ms": math.inf, "frame_ms": math.inf}


def agree(workload, options):
    ours, theirs = (options.out / f"{workload.stem}-{name}" for name in ("qlpipe", "lavapipe"))
    if workload.suffix == ".glmark2":
        return True  # Its runner fails unless glmark2's own check passes.
    if theirs.with_suffix(".npy").exists():
        return arrays_agree(*(numpy.load(path.with_suffix(".npy")) for path in (ours, theirs)))
    return pictures_agree(*(numpy.array(Image.open(f"{path}.png").convert("RGBA")) for path in (ours, theirs)))


def compare(workload, options):
    """Whether the results agree, and the ratios of frames and of first frames against the fastest peer."""
    drivers = {"qlpipe": (options.driver, {}), "lavapipe": (options.lavapipe, {}), "SwiftShader": (SWIFTSHADER, {})}
    if workload.suffix == ".glmark2":
        drivers["llvmpipe"] = options.lavapipe, {"WITHOUT_ZINK": "1"}
    rounds = [
        {name: run(workload, name, driver, options, **variables) for name, (driver, variables) in drivers.items()}
        for _ in range(options.rounds)
    ]
    if "qlpipe" not in rounds[0]["qlpipe"]["device"]:
        sys.exit(f"{workload.stem} ran on {rounds[0]['qlpipe']['device']}")
    frame, first = (
        {name: statistics.median(runs[name][key] for runs in rounds) for name in drivers}
        for key in ("frame_ms", "first_ms")
    )
    peer, agrees = min(list(drivers)[1:], key=frame.get), agree(workload, options)
    ratios = frame[peer] / frame["qlpipe"], first[peer] / first["qlpipe"]
    times = f"{frame['qlpipe']:.1f} / {frame[peer]:.1f} | {first['qlpipe']:.0f} / {first[peer]:.0f}"
    print(f"| {workload.stem} | {'agree' if agrees else 'DIFFER'} | {peer} | {ratios[0]:.1f}x | {times} |", flush=True)
    return agrees, *ratios


def main():
    workloads = {path.stem: path for path in sorted((HERE / "workloads").iterdir()) if path.suffix in RUNNERS}
    parser = argparse.ArgumentParser(prog="make bench-programs PROGRAM_ARGS=...", description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(workloads)} (default: all)")
    parser.add_argument("--driver", type=Path, required=True, help="the manifest of the driver to measure")
    parser.add_argument("--out", type=Path, required=True, help="the folder for results, which holds node_modules")
    parser.add_argument("--mesa", type=Path, default=Path("/usr"), metavar="PREFIX", help="where lavapipe is installed")
    parser.add_argument("--frames", type=int, default=4, help="frames in each run, after the first")
    parser.add_argument("--rounds", type=int, default=1, help="runs of each driver")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(workloads):
        parser.error(f"there is no workload {', '.join(unknown)}")
    options.driver, options.out = options.driver.resolve(), options.out.resolve()
    options.lavapipe = find_lavapipe(options.mesa)
    if options.lavapipe is None:
        parser.error(f"{options.mesa} has no share/vulkan/icd.d/lvp_icd*.json")
    os.environ["NODE_PATH"] = str(options.out / "node_modules")

    print("Times are qlpipe / the fastest peer.\n")
    print("| Workload | Results | Peer | Speed | Frame, ms | First frame, ms |\n|---|---|---|--:|--:|--:|")
    agreements, frames, firsts = zip(*(compare(workloads[name], options) for name in options.workloads or workloads))
    frame, first = statistics.geometric_mean(frames), statistics.geometric_mean(firsts)
    print(f"\nGeometric mean: {frame:.2f}x in frames, {first:.2f}x in first frames. The results are in {options.out}")
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
