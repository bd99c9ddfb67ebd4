"""Runs the scripts that need PyTorch, in an environment of their own."""

import shutil
import subprocess
from pathlib import Path

from benchmarks.harness import BenchmarkError, Context

PACKAGES = ("python=3.12", "pip", "pytorch-cpu=2.10.0", "torchvision=0.25.0", "onnx=1.21.0")


def run_script(context: Context, name: str, *arguments: str | Path) -> None:
    prefix = context.cache / "torchvision-0.25.0"
    python = prefix / "bin/python"
    if not python.exists():
        if shutil.which("micromamba") is None:
            raise BenchmarkError(f"{name} needs PyTorch, which micromamba installs")
        create = ["micromamba", "create", "--quiet", "--yes", f"--prefix={prefix}"]
        subprocess.run(
            [*create, "--override-channels", "--channel=conda-forge", *PACKAGES], check=True
        )
    subprocess.run([python, "-m", "pip", "install", "--quiet", "transformers==4.46.3"], check=True)
    subprocess.run([python, "-W", "ignore", Path(__file__).with_name(name), *arguments], check=True)
