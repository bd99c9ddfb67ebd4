"""Compiles ONNX models for tile-based NPUs, and runs them on a simulator or a board."""

from kiln._kernels import Kernel, KernelRun
from kiln._kiln import Error
from kiln._models import CompiledModel, CompileOptions, InferenceSession, NodeArg, compile, load
from kiln._planner import Buffer, Plan, plan
from kiln._sweep import Table, sweep

__all__ = [
    "Buffer",
    "CompileOptions",
    "CompiledModel",
    "Error",
    "InferenceSession",
    "Kernel",
    "KernelRun",
    "NodeArg",
    "Plan",
    "Table",
    "compile",
    "load",
    "plan",
    "sweep",
]
