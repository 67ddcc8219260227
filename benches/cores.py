"""Projects the benchmark scenes' frame times onto more cores than this machine has. It is a model, not a measurement.

A frame on one thread is split into its serial time, the work that threads can share, and the span of that work: the sum
of the longest task in each parallel step. By Brent's bound, p cores take at most serial + span + (work - span) / p.
Memory bandwidth, lower clock speeds and the time to wake threads are left out.
"""

import argparse
import json
import subprocess
from pathlib import Path

CORES = 16, 64


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qlpipe", type=Path, required=True, help="the program to measure")
    options = parser.parse_args()
    print("| Scene | One thread, ms | Serial | Span | " + " | ".join(f"{cores} cores" for cores in CORES) + " |")
    print("|---" + "|--:" * (3 + len(CORES)) + "|")
    for scene in sorted((Path(__file__).parent / "scenes").glob("*.toml")):
        command = [options.qlpipe, "bench", scene, "--threads", "1", "--frames", "5", "--stages", "--json"]
        times = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        work = sum(times[f"{stage}_ms"] for stage in ("vertex", "binning", "raster", "shading"))
        serial, span = times["serial_ms"], times["span_ms"]
        total = serial + work
        gains = " | ".join(f"{total / (serial + span + (work - span) / cores):.0f}x" for cores in CORES)
        print(f"| {scene.stem} | {total:.1f} | {serial / total:.2%} | {span / total:.1%} | {gains} |", flush=True)


if __name__ == "__main__":
    main()
