"""The time of one decoded token from Python, beside onnxruntime's with its cache fed back."""

import statistics
import time
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from benchmarks import smollm
from benchmarks.harness import BenchmarkError, Context, time_row

CACHED, CHUNK, STEPS = (16, 2048), 256, 9


class Peer:
    def __init__(self, context: Context) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(smollm.exported(context), options)
        self.past = {
            port.name: np.zeros((1, port.shape[1], 0, port.shape[3]), np.float32)
            for port in self.session.get_inputs()
            if port.name.startswith("past")
        }

    def run(self, _: None, feed: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
        logits, *present = self.session.run(None, feed | self.past)
        self.past = dict(zip(self.past, present, strict=True))
        return [logits]


def rows(context: Context) -> list[list[str]]:
    sessions = (smollm.session_with_state(context, threads=1, state_capacity=4096), Peer(context))
    tokens = np.random.default_rng(0).integers(1000, 30000, CACHED[-1] + STEPS).tolist()
    cached = 0

    def step(count: int) -> list[float]:
        nonlocal cached
        feed = smollm.feed(tokens[: cached + count], cached)
        cached += count
        times, logits = [], []
        for session in sessions:
            start = time.perf_counter()
            logits.append(session.run(None, feed)[0][0, -1])
            times.append(time.perf_counter() - start)
        if not np.allclose(logits[0], logits[1], rtol=1e-3, atol=1e-2):
            raise BenchmarkError(f"SmolLM2's logits are wrong after {cached} tokens")
        return times

    table = []
    for length in CACHED:
        while cached < length:
            step(min(CHUNK, length - cached))
        own, peer = map(statistics.median, zip(*(step(1) for _ in range(STEPS)), strict=True))
        table.append(time_row(f"SmolLM2-135M, a token after {length:,}", own, peer, 2))
    return table
