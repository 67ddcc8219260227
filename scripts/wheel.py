"""Builds the Python wheel: the module by maturin, and with it the Vulkan driver, a Vulkan loader and the licences.

usage: wheel.py FEATURES TARGET-FOLDER

`make wheel` runs it, on a Python that has maturin and wheel. FEATURES names an LLVM and `static-llvm`.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
LOADER = "libvulkan.so.1"
# The libraries that a manylinux wheel may take from the system, of those that its programs could use.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|libc|libdl|libgcc_s|libm|libpthread|librt)\.so\.\d+")


def run(*command, **options):
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=environment, **options).stdout


def oldest_glibc(library):
    """The minor version of the oldest glibc 2 that can load a library. Fails if a bare system lacks what it needs."""
    dynamic = run("readelf", "--dynamic", "--version-info", library)
    for needed in re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic):
        if not SYSTEM_LIBRARY.fullmatch(needed):
            sys.exit(f"wheel.py: {library.name} needs {needed}, which another machine may lack")
    # Packed relocations came with 2.36.
    return max(map(int, re.findall(r"GLIBC_2\.(\d+)", dynamic.replace("GLIBC_ABI_DT_RELR", "GLIBC_2.36"))))


def add_driver(package, build):
    (package / "driver/loader").mkdir(parents=True)
    shutil.copy(PROJECT / "vulkan/qlpipe_icd.json", package / "driver")
    run("strip", "--strip-unneeded", "-o", package / "driver/libqlpipe_vulkan.so", build / "deps/libqlpipe_vulkan.so")
    shutil.copy(run(os.environ.get("CC", "cc"), f"-print-file-name={LOADER}").strip(), package / "driver/loader")


def add_licences(metadata, options):
    licences = metadata / "licenses"
    run(sys.executable, "-B", PROJECT / "scripts/licences.py", licences / "licences.txt", "-pqlpipe-python", *options)
    shutil.copy("/usr/share/doc/libvulkan1/copyright", licences / "vulkan-loader.txt")
    fields = "License-File: licences.txt\nLicense-File: vulkan-loader.txt\nLicense-File:"
    (metadata / "METADATA").write_text((metadata / "METADATA").read_text("utf-8").replace("License-File:", fields, 1))


def main(features, target):
    target, options = Path(target).resolve(), ["--no-default-features", f"--features={features},driver"]
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        maturin = [Path(sys.executable).parent / "maturin", "build", "--release", "--locked", "--strip", *options]
        # maturin sees only the module, so the tag is chosen below, from all three libraries.
        maturin += ["--compatibility=linux", "--auditwheel=skip", f"--interpreter={sys.executable}"]
        run(*maturin, "--target-dir", target, "--out", scratch, cwd=PROJECT / "python")
        run(sys.executable, "-m", "wheel", "unpack", *Path(scratch).glob("*.whl"), "--dest", scratch)
        [metadata] = Path(scratch).glob("*/*.dist-info")
        add_driver(metadata.parent / "qlpipe", target / "release")
        add_licences(metadata, options)

        glibc = max(map(oldest_glibc, metadata.parent.rglob("lib*.so*")))
        glibc = max(glibc, oldest_glibc(metadata.parent / "qlpipe/_native.abi3.so"))
        (metadata / "WHEEL").write_text((metadata / "WHEEL").read_text().replace("-linux_", f"-manylinux_2_{glibc}_"))
        shutil.rmtree(target / "wheels", ignore_errors=True)
        (target / "wheels").mkdir()
        run(sys.executable, "-m", "wheel", "pack", metadata.parent, "--dest-dir", target / "wheels")
    print("The wheel is at", *(target / "wheels").iterdir())


if __name__ == "__main__":
    main(*sys.argv[1:])
