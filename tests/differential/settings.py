"""The flags that a graph is run with."""

import os
import random

import numpy as np
import onnx

from tests.differential.graph import I64, Rejected, run_ort

SETTINGS = ["default"] * 5 + ["dynamic"] * 3 + ["board"] * 2
SETTINGS += ["chip", "streams", "small", "gears", "segments", "precision"]


def flags_for(setting, seed, model, feeds):
    r = random.Random(seed)

    def opened(shape):
        return ",".join(map(str, shape))

    ranked = {name: x for name, x in feeds.items() if x.ndim}
    if setting == "dynamic":
        weights = {n.input[1] for n in model.graph.node if "Conv" in n.op_type}
        images = {n.input[0] for n in model.graph.node if "Conv" in n.op_type}
        shapes = [
            f"{name}:{opened(r.choice([-1, -1, d]) for d in x.shape)}"
            for name, x in ranked.items()
            if name not in weights and x.dtype != I64 and not (name in images and x.ndim == 5)
        ]
        return ["--input_shape=" + ";".join(shapes)] if shapes else []
    if setting == "gears" and ranked:
        name, x = next(iter(ranked.items()))
        # At another batch such a model would mix its samples, so Kiln rightly refuses gears.
        if len(x) == 1 and any(
            n.op_type == "Resize" and len(n.input) > 3 for n in model.graph.node
        ):
            return []
        other = onnx.ModelProto.FromString(model.SerializeToString())
        other.graph.input[list(feeds).index(name)].type.tensor_type.shape.dim[0].dim_param = "n"
        try:
            run_ort(other, feeds | {name: np.concatenate([x, x[:1]])})
        except Rejected:
            return []
        return [f"--input_shape={name}:{opened([-1, *x.shape[1:]])}",
                f"--dynamic_dims={len(x) + 1};{len(x)}"] if len(x) else []  # fmt: skip
    return {
        "chip": ["--target=Ascend" + r.choice(["910B1", "310B1", "310B4", "910A", "310P3"])],
        "precision": r.choice([["--precision=bf16"], ["--precision=fp16", "--target=Ascend310P3"]]),
        "streams": [f"--streams={r.choice([2, 4, 32])}"],
        "small": ["--target_overrides=ub_bytes=32768,l1_bytes=131072,l2_bytes=65536"],
        "segments": ["--max_segment_bytes=4096", "--zero_copy=" + r.choice(["off", "always"])],
        "board": ["--device=ascend:0"] if "ASCEND_HOME_PATH" in os.environ else [],
    }.get(setting, [])
