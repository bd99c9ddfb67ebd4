"""One matmul, whole process, beside SCALE-Sim, which counts cycles and computes no values."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import BenchmarkError, Context, print_table, verdict

SIZE = 1024
# SCALE-Sim needs an older NumPy than the other benchmarks, so it gets its own environment.
PACKAGES = ("scalesim==3.0.0", "numpy==1.26.4")
SETTINGS = {
    "general": "run_name=matmul",
    "run_presets": "InterfaceBandwidth=CALC UseRamulatorTrace=False",
    "architecture_presets": "ArrayHeight=64 ArrayWidth=64 Dataflow=ws IfmapSramSzkB=512 "
    "FilterSramSzkB=512 OfmapSramSzkB=256 IfmapOffset=0 FilterOffset=10000000 "
    "OfmapOffset=20000000 ReadRequestBuffer=32 WriteRequestBuffer=32",
    "layout": "IfmapCustomLayout=False IfmapSRAMBankBandwidth=10 IfmapSRAMBankNum=10 "
    "IfmapSRAMBankPort=2 FilterCustomLayout=False FilterSRAMBankBandwidth=10 "
    "FilterSRAMBankNum=10 FilterSRAMBankPort=2",
    "sparsity": "SparsitySupport=false",
}
# Its command line always writes traces, which would count against it.
PROGRAM = """
from scalesim.scale_sim import scalesim
scalesim(save_disk_space=True, verbose=False, config="chip.cfg", topology="matmul.csv",
         layout="layout.csv", input_type_gemm=True).run_scale(top_path="results")
"""


def install(cache: Path) -> Path:
    folder = cache / "venv-scalesim"
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", *PACKAGES], check=True)
    return folder / "bin/python"


def peer_seconds(context: Context) -> float:
    python = install(context.cache)
    lines = [line for name, keys in SETTINGS.items() for line in (f"[{name}]", *keys.split())]
    (context.scratch / "chip.cfg").write_text("\n".join(lines))
    (context.scratch / "matmul.csv").write_text(f"Layer,M,N,K,\nmatmul,{SIZE},{SIZE},{SIZE},\n")
    (context.scratch / "layout.csv").write_text("Layer,\n")
    start = time.perf_counter()
    done = subprocess.run([python, "-c", PROGRAM], cwd=context.scratch, capture_output=True)
    if done.returncode != 0:
        raise BenchmarkError(f"SCALE-Sim failed: {done.stderr.decode()}")
    return time.perf_counter() - start


def kiln_seconds(context: Context) -> float:
    folder = context.scratch
    a, b = np.random.default_rng(0).standard_normal((2, SIZE, SIZE)).astype(np.float16)
    np.save(folder / "input_0.npy", a)
    np.save(folder / "input_1.npy", b)
    model, matrix = folder / "matmul.graph", f"f16[{SIZE},{SIZE}]"
    model.write_text(f"input %a : {matrix} input %b : {matrix} %c = matmul(%a, %b) output %c")
    run = context.run_kiln("run", model, f"--inputs={folder}", f"--outputs={folder}", "--threads=1")
    expected = a.astype(np.float32) @ b.astype(np.float32)
    if not np.allclose(np.load(folder / "output_0.npy"), expected, rtol=1e-3, atol=1e-3):
        raise BenchmarkError("the product is wrong")
    return run.seconds


def run(context: Context) -> None:
    ours, theirs = kiln_seconds(context), peer_seconds(context)
    ratio = theirs / ours
    row = [f"{ours * 1e3:.0f} ms", f"{theirs:.0f} s", f"{ratio:,.0f}"]
    print_table(
        f"A {SIZE}x{SIZE}x{SIZE} matmul on one thread; SCALE-Sim has a 64x64 array",
        ["Kiln", "SCALE-Sim", "Times faster", "Target"],
        [[*row, f"at least 500: {verdict(ratio >= 500)}"]],
    )
