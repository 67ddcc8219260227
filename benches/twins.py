"""Draws each benchmark scene from its Qlang and from its GLSL twin, and compares the pictures and the times.

The twin is drawn as glslang writes it, and again after `spirv-opt -O`. That takes glslangValidator and spirv-opt.
It exits with status 1 if a picture differs, or a twin takes over 10% longer.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

SCENES = Path(__file__).resolve().parent / "scenes"
MOST_RATIO = 1.1

# spirv-opt reorders arithmetic, so a few pixels on an edge may be off by more than a few levels of 255.
OUTLIER_LEVELS, MOST_OUTLIERS = 2, 0.002


def output_of(*command):
    result = subprocess.run([str(word) for word in command], capture_output=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{result.stdout.decode()}{result.stderr.decode()}")
    return result.stdout


def optimize(twin):
    """Writes NAME.vert.spv and NAME.frag.spv. The twins count rows from the top, and list their varyings in one order."""
    for stage, start in (("vert", "#define VERTEX"), ("frag", "layout(origin_upper_left) in vec4 gl_FragCoord;")):
        source = twin.with_suffix(f".optimized.{stage}")
        source.write_text(f"#version 450\n{start}\n{numbered(twin.read_text())}")
        module = twin.with_suffix(f".{stage}.spv")
        output_of("glslangValidator", "-G", "--auto-map-locations", "--auto-map-bindings", source, "-o", module)
        output_of("spirv-opt", "-O", module, "-o", module)


def numbered(text):
    """Gives each varying a location, since the stages are compiled apart."""
    names = sorted(set(re.findall(r"\bv_\w+", text)))
    return re.sub(
        r"^(?:flat )?(?:in|out) \w+ (v_\w+);",
        lambda it: f"layout(location = {names.index(it[1])}) {it[0]}",
        text,
        flags=re.MULTILINE,
    )


def with_shaders(scene, extension):
    path = scene.with_suffix(f"{extension}.toml")
    path.write_text(scene.read_text().replace('.ql"', f'{extension}"'))
    return path


def agree(first, second):
    outliers = sum(abs(a - b) > OUTLIER_LEVELS for a, b in zip(first, second)) if first != second else 0
    return outliers <= MOST_OUTLIERS * len(first)


def compare(scene, options):
    forms = [scene, with_shaders(scene, ".glsl"), with_shaders(scene, ".frag.spv")]
    size = ["--size", options.size] if options.size else []
    original, *twins = (output_of(options.qlpipe, "render", form, "-o", "-", *size) for form in forms)
    bench = lambda form: json.loads(
        output_of(options.qlpipe, "bench", form, "--frames", options.frames, "--json", *size)
    )
    rounds = [[bench(form)["frame_ms"] for form in forms] for _ in range(options.rounds)]
    ratios = [statistics.median(times[at] / times[0] for times in rounds) for at in (1, 2)]
    verdicts = ["same" if twin == original else "agree" if agree(original, twin) else "DIFFER" for twin in twins]
    cells = "".join(f" {verdict:6} | {ratio:4.2f} |" for verdict, ratio in zip(verdicts, ratios))
    print(f"| {scene.stem:10} | {statistics.median(times[0] for times in rounds):6.1f} |{cells}", flush=True)
    return "DIFFER" not in verdicts and max(ratios) <= MOST_RATIO


def main():
    parser = argparse.ArgumentParser(prog="make bench-twins ARGS=...", description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help="names, such as knot (default: all)")
    parser.add_argument("--qlpipe", type=Path, required=True, help="the program to measure")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the scenes that it writes")
    parser.add_argument("--size", metavar="WxH", help="in place of each scene's own")
    parser.add_argument("--frames", type=int, default=8, help="frames in each run")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each form")
    options = parser.parse_args()
    scenes = {path.stem: options.out / path.relative_to(SCENES) for path in sorted(SCENES.rglob("*.toml"))}
    if unknown := set(options.scenes) - set(scenes):
        parser.error(f"there is no scene {', '.join(unknown)}; there is {', '.join(scenes)}")
    shutil.copytree(SCENES, options.out, dirs_exist_ok=True)
    for twin in (shader.with_suffix(".glsl") for shader in SCENES.rglob("*.ql")):
        optimize(options.out / twin.relative_to(SCENES))
    print("| Scene | Qlang, ms | GLSL | Time | After spirv-opt | Time |\n|---|--:|---|--:|---|--:|")
    verdicts = [compare(scenes[name], options) for name in options.scenes or scenes]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
