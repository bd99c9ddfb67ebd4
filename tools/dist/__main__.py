"""Writes the release files to dist/."""

import argparse
import os
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.dist import downloads, libraries, toolchain
from tools.sdk import pack

ROOT = Path(__file__).parents[2]
MACHINES = ("x86_64", "aarch64")
VERSION: str = runpy.run_path(str(ROOT / "tools/sdk/version.bzl"))["VERSION"]

# The newest version of each system library that manylinux_2_28 lets a program ask for.
NEWEST = {"GLIBC": toolchain.GLIBC, "GCC": (7, 0, 0), "GLIBCXX": (3, 4, 24), "CXXABI": (1, 3, 11)}


class Build:
    """Bazel with one machine's toolchain and libraries, in an output folder of its own."""

    def __init__(self, cache: Path, machine: str) -> None:
        self.toolchain = toolchain.set_up(cache, machine)
        self.prefix = libraries.build(cache, self.toolchain)
        self.folder = cache / f"bazel-{machine}"
        self.root = self.folder / "base/execroot/kiln"

    def bazel(self, command: str, *arguments: str) -> None:
        start = ["bazel", f"--output_base={self.folder / 'base'}", "--max_idle_secs=60"]
        quiet = "--ui_event_filters=-warning,-info"
        subprocess.run([*start, command, quiet, *arguments], cwd=ROOT, check=True)

    def build(self, python: Path, *targets: str) -> None:
        compiler = self.toolchain.program("gcc")
        self.bazel(
            "build",
            f"--symlink_prefix={self.folder}/",
            f"--repo_env=CC={compiler}",
            f"--repo_env=PATH={compiler.parent}:{os.environ['PATH']}",
            f"--repo_env=KILN_PREFIX={self.prefix}",
            f"--repo_env=KILN_PYTHON_INCLUDE={python}",
            f"--action_env=KILN_EMULATOR={' '.join(self.toolchain.emulator())}",
            # The everyday build, with its own GCC, is where warnings count.
            "--copt=-w",
            "--linkopt=-s",
            "--keep_going",
            "--show_result=0",
            *targets,
        )

    def check_portable(self, binary: Path) -> None:
        dump = [str(self.toolchain.program("objdump")), "-p", str(binary)]
        text = subprocess.run(dump, check=True, capture_output=True, text=True).stdout
        faults = [
            name for name in re.findall(r"NEEDED +(\S+)", text) if not pack.SYSTEM.match(name)
        ]
        faults += re.findall(r"R(?:UN)?PATH +(?:.*:)?(/[^:\n]*)", text)
        for library, version in re.findall(r" ([A-Z]+)_([\d.]+)$", text, re.M):
            if tuple(map(int, version.split("."))) > NEWEST[library]:
                faults.append(f"{library}_{version}")
        if faults:
            raise SystemExit(f"dist: {binary.name} needs {', '.join(faults)}")

    def files(self, python: Path, package: str, name: str) -> pack.Files:
        self.build(python, f"//{package}:{name}")
        places = pack.read_listing(self.folder / f"bin/{package}/{name}.json", self.root)
        for place in filter(pack.is_binary, places):
            self.check_portable(places[place])
        return pack.read_files(places, VERSION, self.toolchain.machine)


def release(cache: Path, machine: str, pythons: list[str], folder: Path) -> None:
    build = Build(cache, machine)
    pins = downloads.packages(f"python-{machine}")
    includes = [next(downloads.download(cache, pin).glob("include/python3*")) for pin in pins]
    notices = (build.prefix / "THIRD_PARTY_NOTICES").read_bytes()
    files = build.files(includes[0], "tools/sdk", "tarball") | {"THIRD_PARTY_NOTICES": notices}
    pack.write_tarball(folder / f"kiln-sdk-{VERSION}-{machine}.tar.gz", files)
    platform = "manylinux_{}_{}_{}".format(*toolchain.GLIBC, machine)
    for include in includes:
        if (python := include.name.removeprefix("python")) in pythons:
            files = build.files(include, "tools/python", "package")
            files[f"kiln-{VERSION}.dist-info/THIRD_PARTY_NOTICES"] = notices
            tag = f"cp{python.replace('.', '')}"
            pack.write_wheel(folder / f"kiln-{VERSION}-{tag}-{tag}-{platform}.whl", files)
    if machine == "aarch64":
        # `./dev sdk aarch64` runs the release on this stand-in for a board.
        build.build(includes[0], "//tests/cann")
    build.bazel("shutdown")


def main() -> None:
    known = [pin.version.rpartition(".")[0] for pin in downloads.packages("python-x86_64")]
    parser = argparse.ArgumentParser(prog="./dev dist", description=__doc__)
    parser.add_argument("--machines", nargs="+", choices=MACHINES, default=MACHINES)
    parser.add_argument("--pythons", nargs="*", choices=known, default=known, help="for wheels")
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    output = ROOT / "dist"
    output.mkdir(exist_ok=True)
    for machine in options.machines:
        with tempfile.TemporaryDirectory(dir=output) as folder:
            try:
                release(options.cache, machine, options.pythons, Path(folder))
            except subprocess.CalledProcessError as error:
                sys.exit(f"dist: {error.cmd[0]} failed for {machine}")
            for file in sorted(Path(folder).iterdir()):
                print(file.replace(output / file.name).relative_to(ROOT))


if __name__ == "__main__":
    main()
