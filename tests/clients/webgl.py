"""Checks what Chromium draws for webgl.html, through ANGLE. `make test-clients` runs it under `qlpipe vulkan`."""

import html
import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

SIZE = 8

# Chromium turns its heap profiler on in a few launches, at random. It walks the driver's stacks from within malloc.
HEAP_PROFILER = "stable-probability/1.0/nonstable-probability/1.0/gpu-prob-pct/100/gpu-sampling-rate-bytes/20000"

# Chromium's sandbox does not start as root, or in most containers. The page needs no network.
OPTIONS = [
    "--headless",
    "--use-angle=vulkan",
    "--ignore-gpu-blocklist",
    f"--enable-features=HeapProfilerReporting:{HEAP_PROFILER}",
    "--no-sandbox",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class WebGl(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        page = Path(__file__).resolve().with_suffix(".html").as_uri()
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
            command = ["chromium", *OPTIONS, f"--user-data-dir={profile}", "--dump-dom", page]
            done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
        body = re.search(r"<body>(\{.*\})", done.stdout)
        cls.results = json.loads(html.unescape(body[1])) if body else {}
        if not re.search(r"qlpipe \(LLVM [\d.]+,? \d+ bits\)", cls.results.get("device", "")):
            raise AssertionError(f"Chromium did not draw on qlpipe: {cls.results.get('device')}\n{done.stderr}")

    def assert_picture(self, name, expected):
        np.testing.assert_array_equal(np.reshape(self.results[name], expected.shape), expected)

    def test_the_nearer_square_hides_the_other_and_its_edge_is_smooth(self):
        expected = np.full((SIZE, SIZE, 4), [0, 0, 0, 255])
        expected[2:6, 2:6, 1] = 102
        expected[:4, :3, :2] = 204, 0
        expected[:4, 3] = (expected[:4, 3] + [204, 0, 0, 255]) // 2
        self.assert_picture("squares", expected)

    def test_a_mipmap_holds_the_means_of_the_level_before(self):
        rows, columns = np.indices((SIZE, SIZE))
        self.assert_picture("mipmaps", np.stack(np.broadcast_arrays(16 * columns + 4, 16 * rows + 4, 100, 255), -1))

    def test_transform_feedback_captures_each_vertex(self):
        self.assertEqual(self.results["feedback"], [0, 0, 1, -1, 4, -2, 9, -3, 16, -4])

    def test_no_call_failed(self):
        self.assertEqual(self.results["error"], 0)


if __name__ == "__main__":
    unittest.main()
