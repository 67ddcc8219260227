"""Writes one text file with the licences of qlpipe and of all that a build with `static-llvm` holds.

usage: licences.py FILE CARGO-OPTIONS...

The options select the packages and features, as they did for the build. The notices of the system's libraries come
from their Debian packages.
"""

import html
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
CARGO = os.environ.get("CARGO", "cargo")
# A path within a crate. The notices of bundled C++ are in subfolders, and those of fonts are named after the font.
NOTICE = re.compile(r"(^|/)((un)?licen[cs]e|copying|copyright|notice|authors)|^fonts/.*\.txt$", re.IGNORECASE)
NOT_NOTICE = re.compile(r"^(tests|examples|benches)/|\.(rs|cfg|sh)$")
INTRODUCTION = """\
qlpipe is copyright The qlpipe authors, and is licensed under the MIT licence or the Apache License 2.0, as you choose.

This build also holds LLVM, libstdc++, zlib, zstd, Rust's standard library, and the Rust crates below, all unchanged.
The source of each crate is at https://crates.io/crates/NAME/VERSION. The notices follow the list. Where a crate comes
with none, qlpipe's MIT or Apache text applies as the list says, with that crate's authors as the copyright holders.
"""
IJG = "This software is based in part on the work of the Independent JPEG Group.\n"


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def linked_crates(options):
    """Cargo's metadata of each crate from a registry whose code is in the build."""
    tree = output(CARGO, "tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none", *options)
    linked = set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))
    metadata = output(CARGO, "metadata", "--format-version=1", "--all-features", "--filter-platform=host-tuple")
    packages = {(package["name"], package["version"]): package for package in json.loads(metadata)["packages"]}
    return [packages[key] for key in sorted(linked) if packages[key]["source"]]


def crate_notices(crate):
    """Pairs of a title and a text."""
    folder = Path(crate["manifest_path"]).parent
    files = sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
    files = [file for file in files if NOTICE.search(file) and not NOT_NOTICE.search(file)]
    if not files and not {"MIT", "Apache-2.0"} & set(re.split(" OR |/", crate["license"] or "")):
        sys.exit(f"licences.py: {crate['name']} comes with no text for its licence, {crate['license']}")
    return [(f"{folder.name}: {file}", (folder / file).read_text("utf-8")) for file in files]


def system_notices(llvm):
    """Pairs of a title and a text, for a major version of LLVM."""
    libstdcxx = Path(output(os.environ.get("CC", "cc"), "-print-file-name=libstdc++.a")).resolve()
    packages = [f"llvm-{llvm}-dev", output("dpkg", "--search", libstdcxx).split(":")[0], "zlib1g-dev", "libzstd-dev"]
    if llvm < 19:
        packages.append("libncurses-dev")
    for package in packages:
        yield f"Debian's {package}", Path("/usr/share/doc", package, "copyright").read_text("utf-8")
    yield "GPL-3, for libstdc++ with its exception", Path("/usr/share/common-licenses/GPL-3").read_text("utf-8")
    # Debian's file leaves out these parts of LLVM, which have licences of their own.
    for header in ["ConvertUTF.h", "xxhash.h"]:
        text = Path(f"/usr/include/llvm-{llvm}/llvm/Support", header).read_text("utf-8")
        yield f"LLVM: {header}", text.partition("#ifndef")[0]
    page = Path(output(os.environ.get("RUSTC", "rustc"), "--print=sysroot"), "share/doc/rust/COPYRIGHT-library.html")
    text = html.unescape(re.sub("<[^>]*>", "", page.read_text("utf-8")))
    yield "Rust's standard library", re.sub(r"\n\s*\n", "\n\n", text)


def main(file, *options):
    crates = linked_crates(options)
    llvm = next(int(crate["version"].split(".")[0]) // 10 for crate in crates if crate["name"] == "llvm-sys")
    notices = [(f"qlpipe: {path.name}", path.read_text("utf-8")) for path in sorted(PROJECT.glob("LICENSE-*"))]
    notices += system_notices(llvm)
    parts = [INTRODUCTION]
    if any("IJG" in (crate["license"] or "") for crate in crates):
        parts.append(IJG)
    for crate in crates:
        facts = filter(None, [crate["license"], crate["repository"], *crate["authors"]])
        parts.append("\n    ".join([f"{crate['name']} {crate['version']}", *facts]))
        notices += crate_notices(crate)

    # Many crates carry the same text.
    titles = defaultdict(list)
    for title, text in notices:
        titles[text.strip("\n")].append(title)
    rule = "=" * 80
    parts += ["\n".join(["", rule, *names, rule, "", text]) for text, names in titles.items()]
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text("\n".join(parts) + "\n", "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
