"""Simulated time of whole models, beside the least that the cube and DRAM allow."""

from benchmarks import workloads
from benchmarks.harness import Context, print_table, verdict


def run(context: Context) -> None:
    rows = []
    for make in (workloads.resnet50, workloads.bert):
        for batch in (1, 32):
            work = make(context, batch)
            report = work.simulate(context, "--timing_only").report
            time, roofline = report["time_us"], report["roofline_us"]
            target = f"at most 2.5: {verdict(time <= 2.5 * roofline)}" if batch == 32 else ""
            figures = [f"{time:,.0f} us", f"{roofline:,.0f} us", f"{time / roofline:.2f}"]
            rows.append([work.name, str(batch), *figures, target])
    header = ["Model", "Batch", "Simulated", "Roofline", "Ratio", "Target"]
    print_table(f"In fp16 on {report['target']}", header, rows)
