"""What every benchmark uses: a way to run `kiln`, and tables of results."""

import json
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


class BenchmarkError(Exception):
    """Kiln failed or gave a wrong value. A missed target for speed or size is not an error."""


@dataclass(frozen=True)
class Run:
    """One finished `kiln` process."""

    report: Any  # Its --json report.
    seconds: float  # Wall time.
    peak_mib: float  # Resident memory.

    @property
    def cpu_share(self) -> float:
        """The share of a model's cycles that it spent on the control CPU."""
        launches = self.report["launches"]
        spent = sum(x["cycles"] for x in launches if x["engine"] == "control_cpu")
        return float(spent / self.report["cycles"])


@dataclass(frozen=True)
class Context:
    kiln: Path
    cache: Path  # Kept between runs.
    scratch: Path  # Removed after this run.
    data: Path  # Outside test data.

    def run_kiln(self, *arguments: str | Path) -> Run:
        report, usage = self.scratch / "report.json", self.scratch / "usage.txt"
        # A direct child of this process would inherit its peak of resident memory.
        measure: list[str | Path] = ["time", "--format=%M", f"--output={usage}"]
        start = time.perf_counter()
        result = subprocess.run(
            [*measure, self.kiln, *arguments, f"--json={report}"], capture_output=True, text=True
        )
        seconds = time.perf_counter() - start
        if result.returncode != 0:
            raise BenchmarkError(f"kiln {' '.join(map(str, arguments))}: {result.stderr.strip()}")
        return Run(json.loads(report.read_text()), seconds, int(usage.read_text()) / 1024)

    def run_on(
        self, model: Path, inputs: Mapping[str, NDArray[Any]], *flags: str
    ) -> tuple[Run, list[NDArray[Any]]]:
        """Runs a model, and also gives its outputs."""
        arrays: Any = inputs
        np.savez(self.scratch / "inputs.npz", **arrays)
        folder = self.scratch / "outputs"
        files = (f"--inputs={self.scratch / 'inputs.npz'}", f"--outputs={folder}")
        run = self.run_kiln("run", model, *files, *flags)
        outputs = range(len(run.report["outputs"]))
        return run, [np.load(folder / f"output_{i}.npy") for i in outputs]


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def time_row(name: str, seconds: float, peer_seconds: float, limit: float | None) -> list[str]:
    ratio = seconds / peer_seconds
    target = [f"at most {limit:g}", verdict(ratio <= limit)] if limit else ["", ""]
    return [name, f"{seconds * 1e3:.0f} ms / {peer_seconds * 1e3:.0f} ms = {ratio:.2f}", *target]


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints Markdown."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    print(f"\n{title}\n")
    for row in [header, ["-" * width for width in widths], *rows]:
        print("|", " | ".join(map(str.ljust, row, widths)), "|", flush=True)
