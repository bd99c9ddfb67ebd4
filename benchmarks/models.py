"""Simulated times of whole models, beside the rates that boards gave for the vendor's builds."""

import csv
import statistics
from collections import defaultdict

from benchmarks import zoo_models
from benchmarks.harness import Context, print_table, verdict


def run(context: Context) -> None:
    model = context.scratch / "model.onnx"
    ratios: dict[tuple[str, str, str], dict[int, float]] = defaultdict(dict)
    with (context.data / "silicon/more/models.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            batch, side = int(row["batch"]), int(row["input"].split("x")[-1])
            zoo_models.write(row["model"], batch, side, model)
            flags = ("--no_weights", "--precision=fp16", f"--target=Ascend{row['chip']}")
            simulated = context.run_kiln("run", model, *flags).report["time_us"]
            measured = 1e6 * batch / float(row["samples_per_s"])
            ratios[row["model"], row["input"], row["chip"]][batch] = simulated / measured
    table = [
        [*case, ", ".join(f"{batch}: {ratio:.2f}" for batch, ratio in by_batch.items())]
        for case, by_batch in ratios.items()
    ]
    print_table("Simulated over measured", ["Model", "Input", "Chip", "By batch"], table)
    every = [ratio for by_batch in ratios.values() for ratio in by_batch.values()]
    median, most = statistics.median(every), max(every)
    print(f"\nThe median is {median:.2f}; at most 1.2: {verdict(median <= 1.2)}")
    print(f"The largest is {most:.2f}; at most 1.6: {verdict(most <= 1.6)}")
    print(f"The median error is {statistics.median(abs(ratio - 1) for ratio in every):.1%}.")
