"""Compiles ONNX models for tile-based NPUs, and runs them on a simulator or a board."""

from kiln._ascend_c import InOut
from kiln._binding import IOBinding
from kiln._compare import Comparison, Mismatch, compare
from kiln._kernels import Kernel, KernelRun
from kiln._kiln import Error
from kiln._llm import llm, sweep_llm
from kiln._llm_page import llm_page
from kiln._models import CompiledModel, ModelMetadata, NodeArg, compile, get_include, load
from kiln._options import CompileOptions
from kiln._planner import Buffer, Plan, plan
from kiln._providers import SessionOptions, get_available_providers
from kiln._session import InferenceSession
from kiln._sweep import Table, sweep
from kiln._values import OrtValue

__all__ = [
    "Buffer",
    "Comparison",
    "CompileOptions",
    "CompiledModel",
    "Error",
    "IOBinding",
    "InOut",
    "InferenceSession",
    "Kernel",
    "KernelRun",
    "Mismatch",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "Plan",
    "SessionOptions",
    "Table",
    "compare",
    "compile",
    "get_available_providers",
    "get_include",
    "llm",
    "llm_page",
    "load",
    "plan",
    "sweep",
    "sweep_llm",
]
