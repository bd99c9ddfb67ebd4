"""Runs one graph on both sides, and cuts a failure down."""

import dataclasses
import shlex
import shutil
import subprocess

import numpy as np
import onnx
import onnx.reference
from onnx import numpy_helper

from tests.differential.graph import F16, FLOATS, Rejected, onnx_type, run_ort
from tests.differential.settings import flags_for


def write_case(folder, model, feeds, expected, flags):
    data = folder / "test_data_set_0"
    shutil.rmtree(folder, ignore_errors=True)
    data.mkdir(parents=True)
    onnx.save(model, folder / "model.onnx")
    for kind, arrays in (("input", feeds.values()), ("output", expected)):
        for i, array in enumerate(arrays):
            onnx.save_tensor(numpy_helper.from_array(array), data / f"{kind}_{i}.pb")
    if flags:
        (folder / "FLAGS").write_text(shlex.join(flags) + "\n")


def run_kiln(kiln, folder, flags, count):
    """The outputs, or the error as text."""
    run = ["--threads=1", f"--inputs={folder}/test_data_set_0", f"--outputs={folder}/got"]
    run += [flag for flag in flags if flag == "--sanitize"]
    flags = [flag for flag in flags if flag != "--sanitize"]
    commands = [["run", folder / "model.onnx", *flags, *run]]
    if any(flag.startswith("--input_shape") for flag in flags):
        file = folder / "model.kiln"
        commands = [
            ["compile", folder / "model.onnx", f"--output={file}", *flags],
            ["run", file, *run],
        ]
    for command in commands:
        try:
            done = subprocess.run([kiln, *command], capture_output=True, text=True, timeout=120)
        except subprocess.TimeoutExpired:
            return "hang: no end in 120 s"
        if done.returncode:
            message = " ".join(done.stderr.replace(str(folder), "").split())[:300]
            return f"{'error' if done.returncode == 1 else 'crash'}: {message}"
    return [np.load(folder / f"got/output_{i}.npy") for i in range(count)]


def slack(model, feeds, expected):
    """How far rounding may move each output, judged by nudging the inputs in their last bits."""
    half = any(x.dtype == F16 for x in [*feeds.values(), *expected])
    half |= any(
        a.name == "to" and a.i == onnx_type(F16) for n in model.graph.node for a in n.attribute
    )
    unit, rng = (2e-3 if half else 1e-6), np.random.default_rng(0)

    def finite(x):
        return np.nan_to_num(x.astype(float), nan=0, posinf=0, neginf=0)

    room = [
        (5 * unit + 1e-3) * abs(finite(y)) + 10 * unit * abs(finite(y)).max(initial=1)
        for y in expected
    ]
    for _ in range(3):
        nudged = {
            name: np.asarray(x * (1 + unit * rng.uniform(-1, 1, x.shape)), x.dtype)
            if x.dtype in FLOATS else x
            for name, x in feeds.items()
        }  # fmt: skip
        try:
            moved = run_ort(model, nudged)
        except Rejected:
            continue
        for i, (y, z) in enumerate(zip(expected, moved, strict=False)):
            if y.shape == z.shape:
                room[i] = room[i] + 4 * abs(finite(y.astype(float) - z)).max(initial=0)
    return room


def difference(got, expected, room):
    for i, (a, b, limit) in enumerate(zip(got, map(np.asarray, expected), room, strict=False)):
        if (a.dtype, a.shape) != (b.dtype, b.shape):
            return f"shape: output {i} is {a.dtype}{list(a.shape)}, not {b.dtype}{list(b.shape)}"
        same = a == b
        if b.dtype in FLOATS:
            same = same | (np.isnan(a) & np.isnan(b)) | (abs(a.astype(float) - b) <= limit)
        if not same.all():
            at = tuple(np.argwhere(~same)[0].tolist())
            kind = "value" if np.isfinite([a[at], b[at]]).all() else "nonfinite"
            return f"{kind}: output {i}{list(at)} is {a[at]}, not {b[at]} ({(~same).sum()} differ)"
    return None


@dataclasses.dataclass
class Trial:
    model: onnx.ModelProto
    feeds: dict
    flags: list
    expected: list
    got: object
    fault: str


def within_a_code(got, expected):
    if (got.shape, got.dtype) != (expected.shape, expected.dtype):
        return got
    return np.where(abs(got.astype(int) - expected) <= 1, expected, got)


def try_nodes(kiln, folder, g, setting, seed, nodes, outputs):
    model, feeds = g.model(nodes, outputs)
    flags = flags_for(setting, seed, model, feeds) + ["--sanitize"] * (seed % 3 == 0)
    expected = run_ort(model, feeds)
    write_case(folder, model, feeds, [], [])
    got = run_kiln(kiln, folder, flags, len(outputs))
    if setting == "precision" and not isinstance(got, str):
        # Rounding to 16 bits moves every step function, so only types and hazards are checked.
        got = [y if x.dtype == y.dtype else x for x, y in zip(got, expected, strict=False)]
    if not isinstance(got, str):
        got = [
            within_a_code(x, y) if name in g.near else x
            for name, x, y in zip(outputs, got, expected, strict=True)
        ]
    fault = got if isinstance(got, str) else difference(got, expected, [1e-6] * len(got))
    if fault and not isinstance(got, str):
        fault = difference(got, expected, slack(model, feeds, expected))
    return Trial(model, feeds, flags, expected, got, fault)


def shrink(attempt, trial):
    """Keeps the first output that fails alone, then turns nodes into inputs while it fails."""
    kind = trial.fault.split(":")[0]

    def fails(t):
        return t.fault and t.fault.startswith(kind)

    nodes = list(trial.model.graph.node)
    for name in (name for node in nodes for name in node.output if name.startswith("v")):
        if fails(smaller := attempt(nodes, [name])):
            trial = smaller
            break
    for node in list(trial.model.graph.node)[:-1]:
        if not node.output[0].startswith("v"):
            continue  # It gives a sequence, which no input can stand for.
        nodes = [n for n in trial.model.graph.node if n != node]
        outputs = [o.name for o in trial.model.graph.output if o.name not in node.output]
        if len(nodes) < len(trial.model.graph.node) and outputs:
            trial = smaller if fails(smaller := attempt(nodes, outputs)) else trial
    return trial


def second_opinion(trial):
    """Whom onnx.reference sides with."""
    try:
        answer = onnx.reference.ReferenceEvaluator(trial.model).run(None, trial.feeds)
    except Exception:
        return "nobody"
    room = slack(trial.model, trial.feeds, trial.expected)
    if not difference(trial.expected, answer, room):
        return "onnxruntime"
    try:
        return (
            "nobody"
            if isinstance(trial.got, str) or difference(trial.got, answer, room)
            else "kiln"
        )
    except ValueError:
        return "nobody"


def is_stated_refusal(fault):
    """Limits that the manual gives."""
    limits = (
        "--precision",
        "must be static",
        "a known depth",
        "known when compiling",
        "do not run on a board",
    )
    return fault.startswith("error") and any(words in fault for words in limits)
