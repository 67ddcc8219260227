"""usage: glmark2.py WORKLOAD.glmark2 FRAMES RESULT

Runs glmark2 through zink under Xvfb. The workload lists its scenes. Fails if glmark2's own picture check does.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

# These must not reach Xvfb, which would load zink too.
ZINK = [] if "WITHOUT_ZINK" in os.environ else ["MESA_LOADER_DRIVER_OVERRIDE=zink", "GALLIUM_DRIVER=zink"]


def glmark2(*arguments):
    return subprocess.check_output(
        [
            "xvfb-run",
            "-a",
            "-s",
            "-screen 0 1280x720x24 -nolisten tcp",
            "env",
            "LIBGL_ALWAYS_SOFTWARE=1",
            *ZINK,
            "glmark2",
            "--off-screen",
            *arguments,
        ],
        text=True,
    )


scenes = [word for scene in Path(sys.argv[1]).read_text().split() for word in ("-b", scene)]
started = time.perf_counter()
checked = glmark2("--validate")
first_ms = 1e3 * (time.perf_counter() - started)
if "Failure" in checked or checked.count("Success") < 27:
    sys.exit(checked)
timed = glmark2("-s", "1280x720", "-b", ":duration=1", *scenes)
times = [float(each) for each in re.findall(r"FrameTime: ([\d.]+)", timed)]
if len(times) != len(scenes) // 2:
    sys.exit(timed)
print(
    json.dumps(
        {
            "device": re.search(r"GL_RENDERER:\s*(.*)", timed)[1],
            "first_ms": first_ms,
            "frame_ms": statistics.geometric_mean(times),
        }
    )
)
