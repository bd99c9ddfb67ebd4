"""The build backend through which pip has Bazel make the wheel."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    if sys.version_info[:2] != (3, 11):
        raise SystemExit("Kiln's wheel is built for Python 3.11")
    subprocess.run(["tools/setup.sh"], check=True)
    # No server is left behind, and the disk cache makes up for the fresh output folder.
    with tempfile.TemporaryDirectory() as folder:
        bazel = ["bazel", "--batch", f"--output_base={folder}/base"]
        subprocess.run(
            [*bazel, "build", f"--symlink_prefix={folder}/", "//tools/python:wheel"], check=True
        )
        (wheel,) = Path(folder, "bin/tools/python").glob("*.whl")
        shutil.copyfile(wheel, Path(wheel_directory, wheel.name))
    return wheel.name
