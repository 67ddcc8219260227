"""`python -m qlpipe vulkan`, which does for the package's driver what `qlpipe vulkan` does for the command's."""

from __future__ import annotations

import argparse
import os
import signal
import sys

from . import Error, __version__, vulkan


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m qlpipe")
    parser.add_argument("--version", action="version", version=f"qlpipe {__version__}")
    runner = parser.add_subparsers(required=True, dest="vulkan").add_parser(
        "vulkan", help="run a program on qlpipe's Vulkan driver"
    )
    runner.add_argument("--gl", action="store_true", help="run its OpenGL on the driver too, through Mesa's zink")
    runner.add_argument("--env", action="store_true", help="run nothing, and print the variables as NAME=VALUE lines")
    runner.add_argument("command", nargs=argparse.REMAINDER, help="the program and its arguments")
    arguments = parser.parse_args()
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if arguments.env == bool(command):
        runner.error("give either a command or --env")
    try:
        variables = vulkan.environment(gl=arguments.gl)
        if arguments.env and any("\n" in value for value in variables.values()):
            raise Error("a line break in the driver's path would end the variable")
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    if arguments.env:
        sys.stdout.buffer.writelines(os.fsencode(f"{name}={value}\n") for name, value in variables.items())
        return 0
    # Python ignores these two, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, {**os.environ, **variables})
    except OSError as error:
        print(f"error: cannot run {command[0]!r}: {error.strerror}", file=sys.stderr)
        # The statuses that a shell gives.
        return 127 if isinstance(error, FileNotFoundError) else 126


if __name__ == "__main__":
    sys.exit(main())
