"""A float model in each form that onnxruntime's quantiser and optimisers give it."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import onnx
import onnx.version_converter
import onnxruntime
from numpy.typing import NDArray
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.optimizer import optimize_model

# Importing these tools turns on the log of every library.
logging.disable(logging.WARNING)

Inputs = dict[str, NDArray[Any]]
# Reads the first file, and writes the second.
Tool = Callable[[Path, Path], None]


class Samples:
    """What the quantiser reads its calibration data from."""

    def __init__(self, samples: Sequence[Inputs]) -> None:
        self._samples: Iterator[Inputs] = iter(samples)

    def get_next(self) -> Inputs | None:
        return next(self._samples, None)


def optimised(level: str) -> Tool:
    """What a session saves. The levels above "extended" are specific to the host's processor."""

    def tool(source: Path, target: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
        options.optimized_model_filepath = str(target)
        onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])

    return tool


def upgraded(opset: int) -> Tool:
    """Scales for each channel need opset 13, and those for each block 21."""

    def tool(source: Path, target: Path) -> None:
        model = onnx.load(source)
        old = any(not entry.domain and entry.version < opset for entry in model.opset_import)
        model.ir_version = max(model.ir_version, 10)
        onnx.save(onnx.version_converter.convert_version(model, opset) if old else model, target)

    return tool


def transformer(heads: int, width: int) -> Tool:
    def tool(source: Path, target: Path) -> None:
        model = optimize_model(str(source), "bert", heads, width, opt_level=0)
        model.save_model_to_file(str(target))

    return tool


def dynamic(**options: Any) -> Tool:
    def tool(source: Path, target: Path) -> None:
        float_unless_known = {"DefaultTensorType": onnx.TensorProto.FLOAT}
        quantization.quantize_dynamic(source, target, extra_options=float_unless_known, **options)

    return tool


def static(samples: Sequence[Inputs], **options: Any) -> Tool:
    def tool(source: Path, target: Path) -> None:
        quantization.quantize_static(source, target, Samples(samples), **options)

    return tool


def four_bits(**options: Any) -> Tool:
    def tool(source: Path, target: Path) -> None:
        quantizer = MatMulNBitsQuantizer(onnx.load(source), block_size=32, **options)
        quantizer.process()
        onnx.save(quantizer.model.model, target)

    return tool


def common_forms(samples: Sequence[Inputs], **limits: Any) -> dict[str, list[Tool]]:
    """The tools that make each form, in order. `limits` go to the static quantiser."""
    basic, extended = optimised("ORT_ENABLE_BASIC"), optimised("ORT_ENABLE_EXTENDED")
    unsigned = {"activation_type": QuantType.QUInt8, **limits}
    return {
        "float": [],
        "optimised": [extended],
        "qdq": [upgraded(13), basic, static(samples, per_channel=True, **limits)],
        "qdq_u8": [basic, static(samples, **unsigned)],
        "qdq_16": [basic, static(samples, activation_type=QuantType.QUInt16, **limits)],
        "qdq_optimised": [basic, static(samples, **unsigned), extended],
        "qoperator": [basic, static(samples, quant_format=QuantFormat.QOperator, **unsigned)],
    }


def convolution_forms(samples: Sequence[Inputs]) -> dict[str, list[Tool]]:
    unsigned = dynamic(weight_type=QuantType.QUInt8)
    return {**common_forms(samples), "dynamic": [optimised("ORT_ENABLE_BASIC"), unsigned]}


def transformer_forms(samples: Sequence[Inputs], heads: int, width: int) -> dict[str, list[Tool]]:
    # A mask holds the lowest float, which no scale can span, so only the products are quantised.
    forms = common_forms(samples, op_types_to_quantize=["MatMul"])
    fuse, extended = transformer(heads, width), optimised("ORT_ENABLE_EXTENDED")
    return {
        **forms,
        "transformer": [fuse],
        "dynamic": [dynamic()],
        "dynamic_per_channel": [dynamic(per_channel=True, weight_type=QuantType.QUInt8)],
        "dynamic_optimised": [dynamic(), extended],
        "transformer_dynamic": [fuse, dynamic()],
        "int4": [four_bits(is_symmetric=False)],
        "int4_qdq": [upgraded(21), four_bits(is_symmetric=True, quant_format=QuantFormat.QDQ)],
        "int4_tables": [
            upgraded(21),
            four_bits(is_symmetric=True, op_types_to_quantize=("MatMul", "Gather")),
        ],
    }


def make(source: Path, target: Path, tools: Sequence[Tool]) -> Path:
    """Gives the file that the tools make of `source`, which is kept at `target`."""
    if not tools or target.exists():
        return target if tools else source
    steps = [target.with_suffix(f".{step}.onnx") for step in range(len(tools))]
    for tool, before, after in zip(tools, [source, *steps], steps, strict=False):
        tool(before, after)
    steps.pop().replace(target)
    for step in steps:
        step.unlink()
    return target
