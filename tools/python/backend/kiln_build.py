"""The build backend through which pip has Bazel make the wheel. It installs nothing itself."""

import importlib.util
import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path


def _environment() -> dict[str, str]:
    environment = os.environ | {"KILN_PYTHON_INCLUDE": sysconfig.get_path("include")}
    # pyproject.toml asks pip for a pybind11 where Debian's is too old for this Python.
    if (pybind11 := importlib.util.find_spec("pybind11")) and pybind11.origin:
        own = Path(pybind11.origin).parent / "share/pkgconfig"
        environment["PKG_CONFIG_PATH"] = f"{own}:{os.environ.get('PKG_CONFIG_PATH', '')}"
    return environment


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    if subprocess.run(["tools/setup.sh", "--check"]).returncode:
        raise SystemExit("Kiln cannot be built from source here; a released wheel needs nothing")
    # No server is left behind, and the disk cache makes up for the fresh output folder.
    with tempfile.TemporaryDirectory() as folder:
        bazel = ["bazel", "--batch", f"--output_base={folder}/base", "build"]
        words = [*bazel, f"--symlink_prefix={folder}/", "//tools/python:wheel"]
        if subprocess.run(words, env=_environment()).returncode:
            raise SystemExit("Bazel could not build Kiln; its first error above has the cause")
        (wheel,) = Path(folder, "bin/tools/python").glob("*.whl")
        shutil.copyfile(wheel, Path(wheel_directory, wheel.name))
    return wheel.name
