"""The page of --html in Chromium, and the other things that the command shows to people."""

import csv
import json
import os
import pty
import re
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

ODD = """=1+1</script><img src=x onerror="document.title='broken'"><!--'"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium")


@pytest.fixture
def show(browser, root, tmp_path):
    page, problems, file = browser.new_page(), [], tmp_path / "page.html"
    page.on("pageerror", problems.append)
    page.on("console", problems.append)
    page.on("request", lambda request: request.url == file.as_uri() or problems.append(request))

    def run(*arguments):
        subprocess.run([root / "bazel-bin/tools/kiln", *arguments, f"--html={file}"], cwd=tmp_path)
        page.goto(file.as_uri())
        return page

    yield run
    assert not problems


def column(page, index):
    return page.locator(f"#launches td:nth-child({index})").all_text_contents()


def test_shows_the_reports_figures_and_each_gear(show, root, tmp_path):
    gears = ("--input_shape=image:-1,3,64,64", "--dynamic_batch_size=1,8")
    page = show("run", root / "examples/classifier.onnx", *gears, "--json=report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    expect(page.locator("#summary")).to_contain_text(f"{report['cycles']:,} cycles")
    expect(page.locator("#summary")).to_contain_text("Bottleneck")
    assert column(page, 1)[0] == max(report["launches"], key=lambda x: x["cycles"])["name"]
    page.get_by_role("button", name="Start").click()
    assert column(page, 1) == [launch["name"] for launch in report["launches"]][:12]

    whole, peak = (page.inner_text(part) for part in ("#window", "#memory output"))
    page.click("#zoom-in")
    assert page.inner_text("#window") != whole
    page.select_option("#memory select", index=1)
    expect(page.locator("#memory output")).to_contain_text("Peak")
    assert page.inner_text("#memory output") != peak


def test_names_stay_text(show, graph, tmp_path):
    name = json.dumps(ODD)
    model = graph(
        f"input %x : f32[64] %y = elementwise(%x) {{formula = <exp($0)>}} @{name} output %y"
    )
    page = show("run", model, "--csv=launches.csv", "--trace=trace.json")
    assert column(page, 1) == [ODD]
    page.locator("#timeline canvas").hover(position={"x": 400, "y": 32})
    expect(page.locator("#tip")).to_contain_text(ODD)
    assert page.locator("img").count() == 0
    assert (
        next(csv.DictReader((tmp_path / "launches.csv").read_text().splitlines()))["Name"]
        == "'" + ODD
    )
    assert ODD in [
        event["name"] for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    ]


def test_lists_a_kernels_hazards(show, root):
    page = show("sim", root / "examples/kernels/race.tile", "--sanitize")
    expect(page.locator("#hazards pre").first).to_contain_text("pipe_race")
    expect(page.locator(".alarm")).to_be_visible()


def test_says_none_was_found_only_after_looking(show, graph):
    model = graph("input %x : f32[1024,1024] %y = softmax(%x) output %y")
    page = show("run", model, "--timing_only")
    expect(page.locator("#summary strong").nth(1)).to_have_text(re.compile(r"^8(\.0+)? MiB$"))
    expect(page.locator("#hazards div")).to_contain_text("Not checked")
    expect(show("run", model, "--sanitize").locator("#hazards div")).to_have_text("None was found.")


def test_5000_launches_make_a_small_page(show, graph, tmp_path):
    steps = [
        f'%v{i + 1} = matmul(%v{i}, %w) @"/encoder/layer.{i}/attention/output/MatMul"'
        for i in range(5000)
    ]
    model = graph(
        "\n".join(["input %v0 : f16[64,64] input %w : f16[64,64]", *steps, "output %v5000"])
    )
    page = show("run", model, "--timing_only")
    assert (tmp_path / "page.html").stat().st_size < 5e6
    expect(page.locator("#launches output")).to_have_text("1 to 12 of 5000")
    page.fill("#launches input", "layer.4321/")
    assert len(column(page, 1)) == 1


def test_long_work_shows_progress_on_a_terminal(root):
    ours, theirs = pty.openpty()
    command = [
        root / "bazel-bin/tools/kiln",
        "run",
        root / "examples/classifier.onnx",
        "--repeat=99999999",
    ]
    with subprocess.Popen(command, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        try:
            while b"left" not in shown and len(shown) < 1000:
                shown += os.read(ours, 100)
        finally:
            process.kill()
    assert b"Running: 0%, about " in shown


def test_shows_totals_beside_a_baseline(show, root):
    model = root / "examples/classifier.onnx"
    show("run", model, "--json=before.json")
    page = show("run", model, "--precision=fp16", "--baseline=before.json")
    expect(page.locator("#totals")).to_contain_text("The baseline, before.json, took")
    expect(page.locator("#totals table").first).to_contain_text("conv")
    expect(page.locator("#totals table").last).to_contain_text("stem")
    expect(page.locator("#advice")).to_be_visible()
