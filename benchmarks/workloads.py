"""Whole models with seeded inputs, for the benchmarks of speed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks import bert_model, mobilenet_model, quantized_forms, resnet_model
from benchmarks.harness import Context, Run


@dataclass(frozen=True)
class Workload:
    name: str
    model: Path
    inputs: dict[str, NDArray[Any]]
    precision: str = "fp16"

    def simulate(self, context: Context, *flags: str) -> Run:
        for key, tensor in self.inputs.items():
            np.save(context.scratch / f"{key}.npy", tensor)
        files = ",".join(f"{key}={context.scratch / key}.npy" for key in self.inputs)
        precision = f"--precision={self.precision}"
        return context.run_kiln("run", self.model, f"--inputs={files}", precision, *flags)


def images(batch: int) -> dict[str, NDArray[Any]]:
    return {"input": np.random.default_rng(0).standard_normal((batch, 3, 224, 224), np.float32)}


def resnet50(context: Context, batch: int = 1) -> Workload:
    return Workload("ResNet-50", resnet_model.fetch(context.cache), images(batch))


def resnet18_int8(context: Context) -> Workload:
    tools = quantized_forms.convolution_forms([images(1)])["qdq_u8"]
    source = resnet_model.fetch(context.cache, 18)
    model = quantized_forms.make(source, context.cache / "models/resnet18_int8.onnx", tools)
    return Workload("ResNet-18 in static int8", model, images(1), "keep")


def mobilenet(context: Context) -> Workload:
    return Workload("MobileNetV2", mobilenet_model.fetch(context.cache), images(1))


def bert(context: Context, batch: int = 1) -> Workload:
    ids = np.random.default_rng(0).integers(1000, 30000, (batch, 128))
    tensors = (ids, np.ones_like(ids), np.zeros_like(ids))
    inputs = dict(zip(bert_model.INPUTS, tensors, strict=True))
    return Workload("BERT-base", bert_model.fetch(context.cache), inputs)
