"""ONNX's backend suite, with each case checked as a folder of files."""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import Context, print_table

VERSION = "1.22.0"
FOLDERS = ("node", "simple", "pytorch-converted", "pytorch-operator")


def run(context: Context) -> None:
    package = context.cache / f"onnx-{VERSION}"
    if not package.exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*install, f"--target={package}", f"onnx=={VERSION}"], check=True)
    folders = [package / "onnx/backend/test/data" / name for name in FOLDERS]
    report = context.scratch / "conformance.json"
    command: list[str | Path] = [context.kiln, "check", "--sanitize", f"--json={report}"]
    subprocess.run([*command, *folders], stdout=subprocess.DEVNULL, check=False)
    cases = json.loads(report.read_text())["cases"]
    failed = [case for case in cases if not case["passed"]]
    differ = [case["name"].split("/")[-1] for case in failed if "differ" in case["error"]]
    counts = [len(cases), len(cases) - len(failed), len(failed) - len(differ), len(differ)]
    print_table(
        f"The backend suite of onnx {VERSION}, under --sanitize",
        ["Cases", "Pass", "Refused", "Other values"],
        [[str(count) for count in counts]],
    )
    print("Other values:", *differ)
