"""Compiles ONNX models for tile-based NPUs, and runs them on a simulator or a board."""

from kiln._ascend_c import InOut
from kiln._compare import Comparison, Mismatch, compare
from kiln._kernels import Kernel, KernelRun
from kiln._kiln import Error
from kiln._llm import llm, sweep_llm
from kiln._llm_page import llm_page
from kiln._models import CompiledModel, InferenceSession, NodeArg, compile, load
from kiln._options import CompileOptions
from kiln._planner import Buffer, Plan, plan
from kiln._sweep import Table, sweep

__all__ = [
    "Buffer",
    "Comparison",
    "CompileOptions",
    "CompiledModel",
    "Error",
    "InOut",
    "InferenceSession",
    "Kernel",
    "KernelRun",
    "Mismatch",
    "NodeArg",
    "Plan",
    "Table",
    "compare",
    "compile",
    "llm",
    "llm_page",
    "load",
    "plan",
    "sweep",
    "sweep_llm",
]
