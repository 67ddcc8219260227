"""Renders models from many cameras on a Ray cluster: pictures, depth maps and a `transforms.json` for each model.

    python ray_dataset.py models/*.glb --out data --views 100 --size 256

It uses the cluster that `RAY_ADDRESS` names, or else starts one on this machine. On a cluster, every node must see the
models and the output folder at the same paths.

A file has the same bits whichever machine draws it, and appears whole or not at all. So Ray can run a task again when
its worker dies, and the dataset is the same as if none had.
"""

import argparse
import json
import os
from pathlib import Path

import ray

import qlpipe

VIEWS_IN_A_TASK = 25


@ray.remote(num_cpus=1, max_retries=5)
def render_views(path: Path, folder: Path, numbers: range, options: qlpipe.Options):
    """Draws some of a model's views, and gives the camera and the files of each."""
    model, shots = qlpipe.Model(path, **options), []
    for number in numbers:
        frame = model.render(frame=number)
        files = {"file_path": f"images/{number:04}.png", "depth_file_path": f"depth/{number:04}.npy"}
        qlpipe.write_image(folder / files["file_path"], frame.color)
        qlpipe.write_image(folder / files["depth_file_path"], frame.depth)
        shots.append((frame.camera, files))
    return shots


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--views", type=int, default=100)
    parser.add_argument("--size", type=int, default=256)
    arguments = parser.parse_args()
    folders = {arguments.out.absolute() / path.stem: path.absolute() for path in arguments.models}
    if len(folders) < len(arguments.models):
        parser.error("two models have the same name, so their folders would be one")

    # Ray gives each task one core, so each renders on one thread.
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray.init(include_dashboard=False, runtime_env={"env_vars": {"QLPIPE_THREADS": "1"}})
    options = qlpipe.Options(views=arguments.views, size=arguments.size, normalize=True, maps=["depth"])
    views, tasks = range(arguments.views), {}
    for folder, path in folders.items():
        for name in ("images", "depth"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        shares = [views[first : first + VIEWS_IN_A_TASK] for first in views[::VIEWS_IN_A_TASK]]
        tasks[folder] = [render_views.remote(path, folder, share, options) for share in shares]

    # A model that cannot be read is reported, and the rest go on.
    failures = 0
    for folder, shares in tasks.items():
        try:
            cameras, files = zip(*(shot for share in ray.get(shares) for shot in share), strict=True)
        except qlpipe.Error as error:
            print(f"error: {error.cause}")
            failures += 1
            continue
        (folder / "transforms.json").write_text(json.dumps(qlpipe.transforms(cameras, files), indent=2))
        print(f"{folder}: {len(cameras)} views")
    raise SystemExit(1 if failures else 0)


if __name__ == "__main__":
    main()
