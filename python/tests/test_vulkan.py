"""The package gives its driver to the programs that ask for it, and to no others."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import qlpipe


def run(*arguments):
    command = [sys.executable, "-m", "qlpipe", "vulkan", *arguments]
    return subprocess.run(command, check=False, capture_output=True, text=True)


def test_a_command_runs_on_the_driver():
    assert "qlpipe (LLVM" in run("vulkaninfo", "--summary").stdout
    assert run("--", "sh", "-c", "exit 3").returncode == 3
    assert run("no-such-program").returncode == 127


def test_only_enable_selects_it(script):
    printed = script("""
        import subprocess
        def has_driver():
            return b"qlpipe (LLVM" in subprocess.run(["vulkaninfo", "--summary"], capture_output=True).stdout
        print(has_driver())
        qlpipe.vulkan.enable()
        print(has_driver())
    """)
    assert printed == "False\nTrue\n"


def test_the_variables_are_the_commands(tmp_path):
    # The command looks for the driver beside itself.
    program = shutil.copy(os.environ["QLPIPE_COMMAND"], tmp_path)
    driver = Path(qlpipe.vulkan.environment()["VK_DRIVER_FILES"]).parent
    for name in ("qlpipe_icd.json", "libqlpipe_vulkan.so"):
        (tmp_path / name).symlink_to(driver / name)
    theirs = subprocess.check_output([program, "vulkan", "--gl", "--env"], text=True)
    assert run("--gl", "--env").stdout == theirs.replace(str(tmp_path), str(driver))
