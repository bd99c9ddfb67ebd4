"""The installed package."""

import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster

import kiln

PRODUCT = "input %a : f32[?,64] input %b : f32[64,32] %c = matmul(%a, %b) output %c"
WEIGHTED = "input %a : f32[2,64] const %b : f32[64,32] = 2 %c = matmul(%a, %b) output %c"
ENDLESS = """kernel spin(in x: f32[8], out y: f32[8]) on vector {
  tile a: ub f32[8]
  for i in 0 to 1000000000000000 { copy a, x  copy y, a }
}"""
A, B = np.random.default_rng(0).standard_normal((2, 64, 64))


def test_runs_like_onnxruntime(graph, tmp_path):
    kiln.compile(graph(PRODUCT), target="Ascend910B2").save(tmp_path / "m.kiln")
    session = kiln.InferenceSession(tmp_path / "m.kiln", sanitize=True)
    assert session.get_inputs()[0] == kiln.NodeArg("a", "tensor(float)", [None, 64])
    (c,) = session.run(None, {"a": A.T, "b": B[:, ::2]})
    np.testing.assert_allclose(c, A.T @ B[:, ::2], atol=1e-4)
    assert session.report()["target"] == "Ascend910B2"
    assert session.run(["c"], {"a": A[:0], "b": B[:, :32]})[0].shape == (0, 32)


@pytest.mark.parametrize(
    ("type", "given", "expected"),
    [
        ("bf16[3]", [1.00390625, 1.01171875, np.nan], [-1, -1.015625, np.nan]),
        ("bf16[]", 2.0, -2),
        ("i32[]", 7, -7),
        ("f16[1]", [0.5], [-0.5]),
    ],
)
def test_converts_types(graph, type, given, expected):
    model = graph(f"input %x : {type} %y = elementwise(%x) {{formula = <neg($0)>}} output %y")
    np.testing.assert_array_equal(kiln.InferenceSession(model).run(None, {"x": given})[0], expected)


def test_a_double_keeps_its_bits(graph):
    model = graph("input %x : f64[2] %y = elementwise(%x) {formula = <neg($0)>} output %y")
    session = kiln.InferenceSession(model)
    assert session.get_inputs()[0].type == "tensor(double)"
    assert session.run(None, {"x": [0.1, 1e300]})[0].tolist() == [-0.1, -1e300]


@pytest.mark.parametrize(
    ("type", "given", "shown"),
    [
        ("f32[2]", [np.inf, -1e39], "-1e+39"),
        ("f16[]", np.float32(65520), "65520.0"),
        ("bf16[2]", [np.nan, 3.4e38], "3.4e+38"),
        ("u8[2]", [255, -1], "-1"),
        ("i64[]", np.uint64(2**63), "9223372036854775808"),
    ],
)
def test_a_value_must_fit_its_input(graph, type, given, shown):
    session = kiln.InferenceSession(graph(f"input %x : {type} output %x"))
    with pytest.raises(kiln.Error, match=re.escape(f'input "x": the value {shown} does not fit')):
        session.run(None, {"x": given})


def test_keep_dtype_cures_an_overflow(graph, tmp_path):
    model = graph('input %x : f32[4,4] %y = matmul(%x, %x) @"square" output %y')
    feed = {"x": np.full((4, 4), 1000.0)}
    with pytest.raises(kiln.Error, match=r"hazard \(overflow\)"):
        kiln.InferenceSession(model, precision="fp16").run(None, feed)
    (tmp_path / "nodes.txt").write_text("square\n")
    for kept in (["square"], "sq*,*re", f"@{tmp_path}/nodes.txt"):
        (y,) = kiln.InferenceSession(model, precision="fp16", keep_dtype=kept).run(None, feed)
        np.testing.assert_array_equal(y, 4e6)


def test_save_keeps_the_source(graph):
    model = graph(PRODUCT)
    with pytest.raises(kiln.Error, match="would overwrite"):
        kiln.compile(model).save(model)
    assert model.read_text() == PRODUCT


def test_errors_name_their_cause(graph):
    session = kiln.InferenceSession(graph("input %ids : i32[2] output %ids"))
    for feed, words in [
        ({"idz": [1, 2]}, 'did you mean "ids"'),
        ({"ids": [1, 2**40]}, "does not fit"),
        ({"ids": [0.5, 1]}, "needs the type int32"),
        ({"ids": [1]}, "wrong shape"),
        ({}, "is missing"),
    ]:
        with pytest.raises(kiln.Error, match=words):
            session.run(None, feed)
    with pytest.raises(kiln.Error, match='did you mean "precision"'):
        kiln.compile(graph(PRODUCT), precison="fp16")


def test_clones_run_on_threads(graph):
    session = kiln.InferenceSession(graph(PRODUCT))
    with ThreadPoolExecutor(4) as pool:
        products = pool.map(
            lambda n: session.clone().run(None, {"a": A[:n], "b": B[:, :32]}), range(1, 40)
        )
        for (c,) in products:
            np.testing.assert_allclose(c, A[: len(c)] @ B[:, :32], atol=1e-4)


def test_loads_a_plugin(root):
    plugin = root / "bazel-bin/examples/custom_op/swiglu.so"
    compiled = kiln.compile(root / "examples/custom_op/model/model.onnx", plugins=[plugin])
    assert any("SwiGlu" in launch["op"] for launch in compiled.inspect()["launches"])


def test_ctrl_c_stops_endless_work():
    # The timer's thread needs the GIL, so this also shows that the run has released it.
    kernel = kiln.Kernel(ENDLESS)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        kernel.run(np.zeros(8), sanitize=False)


def test_max_cycles_bounds_kernels_and_models(graph):
    with pytest.raises(kiln.Error, match="cycle_limit"):
        kiln.Kernel(ENDLESS).run(np.zeros(8), max_cycles=10_000)
    with pytest.raises(kiln.Error, match="max_cycles, which is 10"):
        kiln.InferenceSession(graph(PRODUCT), max_cycles=10).run(None, {"a": A, "b": B[:, :32]})


def test_ctrl_c_stops_a_search_for_a_plan():
    random = np.random.default_rng(0)
    starts, lengths, sizes = random.integers(1, 1000, (3, 5000)).tolist()
    buffers = [(s, s + n // 4 + 1, size) for s, n, size in zip(starts, lengths, sizes, strict=True)]
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        kiln.plan(buffers, timeout=1e6)


def test_kernels_give_values_and_hazards(root):
    kernels = root / "examples/kernels"
    run = kiln.Kernel((kernels / "vector_add.tile").read_text()).run(A[0], B[0])
    np.testing.assert_allclose(run.outputs[0], A[0] + B[0], atol=1e-6)
    assert run.report["cycles"] > 0
    with pytest.raises(kiln.Error, match="pipe_race"):
        kiln.Kernel((kernels / "race.tile").read_text()).run(np.ones(20000), blocks=1)


def test_plans():
    buffers = [(0, 2, 4), (0, 4, 2), (2, 5, 3), (4, 6, 3)]
    plan = kiln.plan(buffers)
    assert (plan.height, plan.proven_optimal) == (6, True)
    assert plan.offsets[0] + 4 <= plan.offsets[1] or plan.offsets[1] + 2 <= plan.offsets[0]
    with pytest.raises(kiln.Error, match="cannot fit"):
        kiln.plan(buffers, capacity=5)


def test_takes_a_models_bytes():
    (c,) = kiln.InferenceSession(PRODUCT.encode()).run(None, {"a": A, "b": B[:, :32]})
    np.testing.assert_allclose(c, A @ B[:, :32], atol=1e-4)
    with pytest.raises(kiln.Error, match=r"^model: the file is not an ONNX model"):
        kiln.InferenceSession(b"neither")


def test_a_point_past_max_cycles_is_a_row_with_its_error(graph):
    shapes = [{"a": [8, 64]}, {"a": [65536, 64]}]
    (free,) = kiln.sweep(graph(PRODUCT), input_shapes=shapes[:1])
    short, long = kiln.sweep(graph(PRODUCT), input_shapes=shapes, max_cycles=free["cycles"])
    assert short == free
    assert free["total_bytes"] >= (8 * 64 + 64 * 32 + 8 * 32) * 4
    assert "max_cycles" in long["error"]


def test_sweeps_on_a_dask_cluster(graph):
    model = graph(PRODUCT)
    grid = {
        "targets": ["Ascend910B4", "Ascend910A"],
        "overrides": [{}, {"dram_gbps": 10, "l2_bytes": 2**25}],
        "input_shapes": [{"a": [8, 64]}, {"a": [512, 64]}],
        "precisions": ["fp16", "bf16"],
    }
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        table = kiln.sweep(model, executor=client.get_executor(), **grid)
    assert table == kiln.sweep(model, **grid)
    assert len(table) == 16
    for row in table:
        lacks_type = (row["target"], row["precision"]) == ("Ascend910A", "bf16")
        assert (row["error"] is not None, row["cycles"] is None) == (lacks_type, lacks_type)
    assert table[4]["cycles"] > table[0]["cycles"] < table[2]["cycles"]
    assert len(str(table).splitlines()) >= 17


def test_every_option_has_a_type_and_takes_its_flags_text(graph, tmp_path):
    assert list(kiln.CompileOptions.__annotations__) == kiln._kiln.option_names()
    path = graph(PRODUCT)
    as_text = kiln.compile(path, dynamic_batch_size="1,4", target_overrides="dram_gbps=100")
    typed = kiln.compile(path, dynamic_batch_size=[1, 4], target_overrides={"dram_gbps": 100})
    assert as_text.inspect() == typed.inspect() != kiln.compile(path).inspect()
    with pytest.raises(kiln.Error, match='dynamic_batch_size: "x" is not a size'):
        kiln.compile(path, dynamic_batch_size="1,x")
    with pytest.raises(TypeError, match="the option streams cannot be '2'"):
        kiln.compile(path, streams="2")


def test_dumps_and_times_the_passes(graph, tmp_path):
    compiled = kiln.compile(graph(PRODUCT), dump_ir=tmp_path / "dumps")
    assert compiled.pass_times()["schedule"] > 0
    assert (tmp_path / "dumps" / "00_input.graph").exists()


def test_gives_a_trace_and_a_page_and_closes(graph):
    with kiln.InferenceSession(graph(PRODUCT), trace=True, sanitize=True) as session:
        session.run(None, {"a": A, "b": B[:, :32]})
        assert "traceEvents" in session.trace()
        assert '"title":"mine"' in session.page("mine")
        clone = session.clone()
    with pytest.raises(kiln.Error, match="closed"):
        session.report()
    assert clone.run(None, {"a": A, "b": B[:, :32]})[0].shape == (64, 32)
    clone.close()


def test_closing_finds_a_leak(graph):
    session = kiln.InferenceSession(graph(WEIGHTED), sanitize=True)
    weights = session._open.plain.model
    with pytest.raises(kiln.Error, match=r"hazard \(leak\)"):
        session.close()
    del weights
    session.close()


def test_compares_with_the_reference():
    feed = {"a": A, "b": B[:, :32]}
    assert kiln.compare(PRODUCT.encode(), feed) == kiln.Comparison(1, None)
    narrow = kiln.compare(PRODUCT.encode(), feed, precision="bf16", rtol=1e-6, atol=0)
    assert narrow.first_mismatch.value == "c"


def test_a_kernel_gives_its_trace_and_its_hazards():
    kernel = kiln.Kernel(ENDLESS.replace("1000000000000000", "2").replace("copy a, x ", ""))
    with pytest.raises(kiln.Error, match="hazard"):
        kernel.run(np.ones(8))
    run = kernel.run(np.ones(8), trace=True, allow_hazards=True)
    assert run.report["hazards"]
    assert "traceEvents" in run.trace
    assert "<script" in run.page
