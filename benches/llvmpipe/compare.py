"""Draws the benchmark scenes with qlpipe and llvmpipe in turn, checks that the pictures agree, and plots the ratios.

It exits with status 1 if any pictures differ.
"""

import argparse
import dataclasses
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

import many_draws
import matplotlib.figure
import numpy
from PIL import Image

HERE = Path(__file__).resolve().parent

# A pixel is an outlier if a channel is off by more than this many levels of 255.
OUTLIER_LEVELS = 12


@dataclasses.dataclass
class Allowance:
    outliers: float = 0.0005
    mean_levels: float = 0.2


# Two right renderers differ more on a fractal's edge, on sub-pixel triangles, and where they round texels or blends.
ALLOWANCES = {
    "mandelbrot": Allowance(0.003, 0.4),
    "crowd": Allowance(0.003, 0.3),
    "many-draws": Allowance(0.003, 0.3),
    "blur": Allowance(mean_levels=0.6),
    "floor": Allowance(mean_levels=1.25),
    "sparks": Allowance(mean_levels=1.25),
    "wires": Allowance(0.001),
    **dict.fromkeys(["golf_tunnel", "temple_sdf", "truchet_neon"], Allowance(0.002, 0.3)),
}


@dataclasses.dataclass
class Row:
    scene: str
    agrees: bool
    ours: list
    theirs: list

    def ratio(self, key="frame_ms"):
        return statistics.median(theirs[key] / ours[key] for ours, theirs in zip(self.ours, self.theirs))

    def __str__(self):
        times = [
            statistics.median(run[key] for run in runs)
            for key in ("frame_ms", "compile_ms")
            for runs in (self.ours, self.theirs)
        ]
        verdict = "agree" if self.agrees else "DIFFER"
        return f"| {self.scene:10} | {verdict:8} | {self.ratio():6.2f} | {times[0]:7.1f} / {times[1]:7.1f} | {times[2]:4.0f} / {times[3]:5.0f} |"


def output_of(*command, environment=None):
    result = subprocess.run(
        [str(word) for word in command], env=environment, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout


def mesa_environment(options):
    environment = dict(os.environ, EGL_PLATFORM="surfaceless", LIBGL_ALWAYS_SOFTWARE="1", GALLIUM_DRIVER="llvmpipe")
    environment["MESA_SHADER_CACHE_DISABLE"] = "true"
    if options.bits == 128:
        environment.update(LP_NATIVE_VECTOR_WIDTH="128", GALLIUM_OVERRIDE_CPU_CAPS="sse2")
    if options.mesa:
        vendors = list(options.mesa.glob("share/glvnd/egl_vendor.d/*mesa*.json"))
        if not vendors:
            sys.exit(
                f"{options.mesa} has no share/glvnd/egl_vendor.d/*mesa*.json, so it is not where a Mesa is installed"
            )
        libraries = {str(library.parent) for library in options.mesa.glob("lib*/**/libEGL_mesa.so*")}
        environment.update(LD_LIBRARY_PATH=":".join(libraries), __EGL_VENDOR_LIBRARY_FILENAMES=str(vendors[0]))
    return environment


def agree(ours, theirs, allowance):
    first, second = (numpy.array(Image.open(path).convert("RGBA"), numpy.int16) for path in (ours, theirs))
    levels = numpy.abs(first - second)
    outliers = numpy.mean(levels.max(axis=2) > OUTLIER_LEVELS)
    return outliers <= allowance.outliers and levels[:, :, :3].mean() <= allowance.mean_levels


def compare(scene, options):
    ours, theirs = (options.out / f"{scene.stem}-{renderer}.png" for renderer in ("qlpipe", "llvmpipe"))
    width = ["--bits", options.bits] if options.bits else []
    output_of(options.qlpipe, "render", scene, "-o", ours, *width)
    row = Row(scene.stem, False, [], [])
    for _ in range(options.rounds):
        draw = [
            sys.executable,
            "-B",
            HERE / ("toy.py" if scene.suffix == ".glsl" else "draw.py"),
            scene,
            options.frames,
            theirs,
        ]
        row.theirs.append(json.loads(output_of(*draw, environment=mesa_environment(options))))
        row.ours.append(
            json.loads(output_of(options.qlpipe, "bench", scene, "--frames", options.frames, "--json", *width))
        )
    if not row.theirs[0]["renderer"].startswith("llvmpipe"):
        sys.exit(f"EGL gave {row.theirs[0]['renderer']}, not llvmpipe")
    row.agrees = agree(ours, theirs, ALLOWANCES.get(scene.stem, Allowance()))
    print(row, flush=True)
    return row


def plot(rows, title, path):
    rows = sorted(rows, key=Row.ratio)
    figure = matplotlib.figure.Figure((7, 1.2 + 0.3 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.barh([row.scene for row in rows], [row.ratio() for row in rows]), fmt="%.1fx", padding=3)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xlabel("times llvmpipe's speed")
    axes.set_title(title, fontsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(prog="make bench-scenes ARGS=...", description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help="names, such as knot or many-draws (default: all)")
    parser.add_argument("--qlpipe", type=Path, required=True, help="the program to measure")
    parser.add_argument("--out", type=Path, required=True, help="the folder for pictures and the plot")
    parser.add_argument("--mesa", type=Path, metavar="PREFIX", help="where another Mesa is installed")
    parser.add_argument("--bits", type=int, choices=[128, 256], help="hold both renderers to this width")
    parser.add_argument("--frames", type=int, default=8, help="frames in each run")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each renderer")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    groups = {
        "core": sorted(many_draws.SCENES.glob("*.toml")),
        "further": [*sorted(many_draws.SCENES.glob("more/*.toml")), many_draws.write(options.out)],
        "hard": sorted(many_draws.SCENES.glob("hard/*.toml")),
        "Shadertoy": sorted(many_draws.SCENES.glob("toys/*.glsl")),
    }
    scenes = {path.stem: path for paths in groups.values() for path in paths}
    if unknown := set(options.scenes) - set(scenes):
        parser.error(f"there is no scene {', '.join(unknown)}; there is {', '.join(scenes)}")

    print(
        "Times are qlpipe / llvmpipe.\n\n| Scene      | Pictures |  Speed |         Frame, ms |  Compile, ms |\n|---|---|--:|--:|--:|"
    )
    rows = [compare(scenes[name], options) for name in options.scenes or scenes]
    title = f"{rows[0].ours[0]['renderer']} against {rows[0].theirs[0]['renderer']}"
    print(f"\n{title}")
    for name, paths in groups.items():
        if group := [row for row in rows if scenes[row.scene] in paths]:
            frame, compiling = (
                statistics.geometric_mean(row.ratio(key) for row in group) for key in ("frame_ms", "compile_ms")
            )
            print(
                f"Geometric mean of {len(group)} {name} scenes: {frame:.2f}x in frames, {compiling:.2f}x in compiling"
            )
    plot(rows, title, options.out / "ratios.png")
    print(f"The plot and the pictures are in {options.out}")
    return 0 if all(row.agrees for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
