"""Four 3x3 convolutions in ncnn, whose kernels are its own."""

import atexit
import tempfile
from pathlib import Path

import ncnn
import numpy as np


def build():
    random, net = np.random.default_rng(1), ncnn.Net()
    net.opt.use_vulkan_compute = True
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    net.set_vulkan_device(0)
    atexit.register(lambda: (net.clear(), ncnn.destroy_gpu_instance()))
    layers = "".join(f"Convolution c{n} 1 1 b{n} b{n + 1} 0=16 1=3 4=1 6=2304 9=1\n" for n in range(4))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "layers").write_text(f"7767517\n5 5\nInput in 0 1 b0\n{layers}")
        Path(folder, "weights").write_bytes(
            b"".join(bytes(4) + random.normal(0, 0.1, 2304).astype("f4").tobytes() for _ in range(4))
        )
        net.load_param(f"{folder}/layers")
        net.load_model(f"{folder}/weights")
    image = random.random((16, 256, 256), "f4")

    def frame():
        with net.create_extractor() as run:
            run.input("b0", ncnn.Mat(image).clone())
            return np.array(run.extract("b4")[1])

    return ncnn.get_gpu_info(0).device_name(), frame
