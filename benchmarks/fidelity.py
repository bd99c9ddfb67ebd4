"""Simulated times beside those that real boards measured for the vendor's kernels."""

import statistics
from typing import Any

from benchmarks.harness import Context, print_table, verdict

LLM = ("--target=Ascend910B4", "--target_overrides=clock_mhz=1650")
# Each profile's flags, and how it bears on the constants.
PROFILES = {
    "llm_20core_1650mhz": (LLM, "fitted"),
    "alexnet_24core_1800mhz": (("--target=Ascend910B2",), "fitted"),
    "more/profiles/alexnet_32core_1000mhz_rank0": (("--target=Ascend910A",), "fitted"),
    "more/profiles/llm_20core_1650mhz_rank2": (LLM, "unseen"),
    "more/profiles/alexnet_24core_1800mhz_run2_rank0": (("--target=Ascend910B2",), "unseen"),
    "more/profiles/alexnet_32core_1000mhz_rank1": (("--target=Ascend910A",), "unseen"),
}
LARGE_US = 100


def ratio(row: Any) -> float:
    return float(row["simulated_us"] / row["measured_us"])


def run(context: Context) -> None:
    table = []
    large: list[float] = []
    for profile, (flags, role) in PROFILES.items():
        report = context.run_kiln("replay", context.data / f"silicon/{profile}.csv", *flags).report
        rows = report["rows"]
        matmuls = [row for row in rows if row["type"].startswith(("MatMul", "BatchMatMul"))]
        large = large or [ratio(x) for x in matmuls if x["measured_us"] >= LARGE_US]
        shares = (
            report["covered_time_share"],
            statistics.median(abs(ratio(row) - 1) for row in matmuls),
            report["median_error"],
            statistics.quantiles((abs(ratio(row) - 1) for row in rows), n=10)[-1],
            report["roofline_median_error"],
        )
        met = report["median_error"] <= 0.18 and report["covered_time_share"] >= 0.8
        table.append([profile, role, str(len(rows)), *(f"{x:.1%}" for x in shares), verdict(met)])
    errors = ["Matmuls", "Median error", "90th percentile", "Roofline's median"]
    print_table("Replays", ["Profile", "Role", "Shapes", "Covered", *errors, "18% on 80%"], table)
    print(
        f"\nIn the first, matmuls of {LARGE_US} us or more take at most {max(large):.2f} times the "
        f"vendor's time; at most 1.15: {verdict(max(large) <= 1.15)}"
    )
