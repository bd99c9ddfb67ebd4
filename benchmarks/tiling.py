"""Attention whose valid lengths are computed on the device, tiled on the host and on the device."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper

from benchmarks.harness import BenchmarkError, Context, print_table, verdict

BATCH, HEADS, GROUPS, DEPTH, CACHE = 4, 32, 8, 128, 8192
SHORT = (100, 97, 104, 90)


def write_model(path: Path) -> None:
    nodes = [
        helper.make_node("Cast", ["used"], ["ones"], to=TensorProto.INT64),
        helper.make_node("Constant", [], ["axes"], value_ints=[1]),
        helper.make_node("ReduceSum", ["ones", "axes"], ["lengths"], keepdims=0),
        helper.make_node("Attention", ["q", "cache", "cache", "", "", "", "lengths"], ["y"]),
    ]
    port = helper.make_tensor_value_info
    inputs = [
        port("q", TensorProto.FLOAT16, [BATCH, HEADS, 1, DEPTH]),
        port("cache", TensorProto.FLOAT16, [BATCH, GROUPS, CACHE, DEPTH]),
        port("used", TensorProto.BOOL, [BATCH, CACHE]),
    ]
    graph = helper.make_graph(nodes, "decode", inputs, [port("y", TensorProto.FLOAT16, None)])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 24)]), path)


def run(context: Context) -> None:
    folder = context.scratch
    model = folder / "decode.onnx"
    write_model(model)
    random = np.random.default_rng(0)
    np.save(folder / "q.npy", random.normal(size=(BATCH, HEADS, 1, DEPTH)).astype(np.float16))
    np.save(
        folder / "cache.npy", random.normal(size=(BATCH, GROUPS, CACHE, DEPTH)).astype(np.float16)
    )
    files = ",".join(f"{name}={folder / name}.npy" for name in ("q", "cache", "used"))

    rows = []
    values: dict[tuple[int, ...], bytes] = {}
    for site in ("host", "device"):
        reports = []
        for lengths in ((CACHE,) * BATCH, SHORT):
            np.save(folder / "used.npy", np.arange(CACHE) < np.array(lengths)[:, None])
            flags = (f"--inputs={files}", f"--outputs={folder}", f"--tiling={site}")
            reports.append(context.run_kiln("run", model, *flags).report)
            found = (folder / "output_0.npy").read_bytes()
            if values.setdefault(lengths, found) != found:
                raise BenchmarkError(f"the values for lengths {lengths} depend on --tiling")
        full, short = reports
        ratio = short["cycles"] / full["cycles"]
        times = [f"{report['time_us']:.1f} us" for report in reports]
        rows.append([site, str(short["host_syncs"]), *times, f"{ratio:.3f}", verdict(ratio <= 0.8)])
    print_table(
        f"One step of attention over a cache of {CACHE:,}; the values are equal in both modes",
        ["Tiling", "Host syncs", "Full", "Near 100", "Ratio", "At most 0.8"],
        rows,
    )
