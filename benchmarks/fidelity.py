"""Simulated times beside those that real boards measured for the vendor's kernels."""

import statistics
from typing import Any

from benchmarks.harness import Context, print_table, verdict

PROFILES = {
    "llm_20core_1650mhz": ("--target=Ascend910B4", "--target_overrides=clock_mhz=1650"),
    "alexnet_24core_1800mhz": ("--target=Ascend910B2",),
}
# A name, the starts of its operators' names, and the first profile's limit on its median error.
GROUPS = [
    ("Matmul", ("MatMul", "BatchMatMul"), 0.12),
    ("Add, Mul, Cast, RmsNorm", ("Add", "Mul", "Cast", "RmsNorm"), 0.20),
    ("All", ("",), None),
]
LARGE_US = 100


def error(row: Any) -> float:
    return float(row["simulated_us"] / row["measured_us"] - 1)


def group_row(name: str, rows: list[Any], limit: float | None) -> list[str]:
    median = statistics.median(abs(error(row)) for row in rows)
    worst = max(rows, key=lambda row: abs(error(row)))
    return [
        name,
        str(len(rows)),
        f"{median:.1%}",
        f"{limit:.0%}: {verdict(median <= limit)}" if limit else "",
        f"{worst['type']} {worst['input_shapes']}: {worst['simulated_us']:.1f} us "
        f"for {worst['measured_us']:.1f}",
    ]


def run(context: Context) -> None:
    for index, (profile, flags) in enumerate(PROFILES.items()):
        report = context.run_kiln("replay", context.data / f"silicon/{profile}.csv", *flags).report
        groups = [
            (name, [row for row in report["rows"] if row["type"].startswith(types)], limit)
            for name, types, limit in GROUPS
        ]
        print_table(
            f"{profile} on {report['target']}, with {report['skipped']} lines skipped",
            ["Operators", "Shapes", "Median error", "Target", "Worst row"],
            [group_row(name, rows, None if index else limit) for name, rows, limit in groups],
        )
        if large := [1 + error(row) for row in groups[0][1] if row["measured_us"] >= LARGE_US]:
            print(
                f"\nMatmuls of {LARGE_US} us or more take at most {max(large):.2f} times the "
                f"vendor's time; at most 1.15: {verdict(max(large) <= 1.15)}"
            )
