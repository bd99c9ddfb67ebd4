"""ONNX's backend interface, and the names and ranges of a model's dimensions."""

import json
import subprocess

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import helper

import kiln
import kiln.backend


def parse(text):
    return onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 21]>' + text)


ADD = parse(
    "g (float[batch,width] a, float[batch,1] b) => (float[batch,width] y) { y = Add(a, b) }"
)


def feed(batch, width):
    return {"a": np.ones((batch, width), np.float32), "b": np.ones((batch, 1), np.float32)}


def test_the_backend_runs_a_model_at_any_shape():
    prepared = kiln.backend.prepare(ADD)
    np.testing.assert_array_equal(prepared.run(feed(2, 3))["y"], np.full((2, 3), 2))
    np.testing.assert_array_equal(prepared.run(list(feed(1, 2).values()))[0], [[2, 2]])
    with pytest.raises(kiln.Error, match="needs 2 inputs"):
        prepared.run([np.ones((1, 1), np.float32)])
    assert not kiln.backend.supports_device("CUDA")


@pytest.mark.parametrize("name", ["INT16", "UINT64", "BFLOAT16", "INT4", "FLOAT8E4M3FN"])
def test_the_backend_keeps_each_type(name):
    to = getattr(onnx.TensorProto, name)
    given = np.array([0, 3, 7]).astype(helper.tensor_dtype_to_np_dtype(to))
    (wide,) = kiln.backend.run_node(helper.make_node("Cast", ["x"], ["y"], to=1), [given])
    np.testing.assert_array_equal(wide, [0, 3, 7])


def test_dimensions_keep_their_names():
    session = kiln.InferenceSession(ADD.SerializeToString(), dims={"width": 3})
    assert [port.shape for port in session.get_inputs()] == [["batch", 3], ["batch", 1]]
    assert session.run(None, feed(5, 3))[0].shape == (5, 3)
    with pytest.raises(kiln.Error, match="batch, width"):
        kiln.compile(ADD.SerializeToString(), dims={"height": 3})


def test_a_range_is_stored_and_enforced(tmp_path):
    kiln.compile(ADD.SerializeToString(), input_shape="a:2~4,3;b:2~4,1").save(tmp_path / "m.kiln")
    session = kiln.InferenceSession(tmp_path / "m.kiln")
    assert session.run(None, feed(4, 3))[0].shape == (4, 3)
    for batch in (1, 5):
        with pytest.raises(kiln.Error, match="2~4"):
            session.run(None, feed(batch, 3))


def test_a_gear_must_lie_in_its_range():
    with pytest.raises(kiln.Error, match="outside its range 1~4"):
        kiln.compile(ADD.SerializeToString(), input_shape="a:1~4,3;b:1~4,1", dynamic_batch_size=[8])


def test_small_scales_survive_16_bits():
    model = parse("""g (float[2,8] x) => (float[2,1] y)
        <int8[8,1] w = {1, 2, 3, 4, 5, 6, 7, 8}, float step = {0.001}> {
        codes, scale, zero = DynamicQuantizeLinear(x)
        sums = MatMulInteger(codes, w, zero)
        reals = Cast<to=1>(sums)
        both = Mul(scale, step)
        y = Mul(reals, both) }""")
    session = kiln.InferenceSession(model.SerializeToString(), precision="fp16")
    (y,) = session.run(None, {"x": np.full((2, 8), 0.003, np.float32)})
    np.testing.assert_allclose(y, 0.003 * 0.036, rtol=2e-3)


def test_a_seed_decides_the_random_numbers():
    model = parse("g () => (float[9] y) { y = RandomNormal<shape=[9]>() }").SerializeToString()
    a, b, c = (kiln.InferenceSession(model, seed=seed).run(None, {})[0] for seed in (1, 1, 2))
    np.testing.assert_array_equal(a, b)
    assert not np.any(a == c)


def test_advice_holds_when_it_is_followed(root, tmp_path):
    products = "".join(f"%y{i} = matmul(%x, %w{i}) output %y{i} " for i in range(4))
    weights = "".join(f"const %w{i} : f32[1024,16] = {i + 1} " for i in range(4))
    (tmp_path / "m.graph").write_text("input %x : f32[16,1024] " + weights + products)

    def run(name, *flags):
        command = [root / "bazel-bin/tools/kiln", "run", "m.graph", f"--json={name}", *flags]
        text = subprocess.check_output(command, cwd=tmp_path, text=True)
        assert len(text.splitlines()) <= 24
        return json.loads((tmp_path / name).read_text())

    before = run("before.json", "--advice")
    assert before["advice"][0]["flag"] == "--streams=4"
    after = run("after.json", "--streams=4", "--baseline=before.json")
    assert after["time_us"] == before["advice"][0]["time_us"] < before["time_us"]
    assert after["baseline"]["time_us"] == before["time_us"]
    assert [(total["name"], total["launches"]) for total in after["totals"]["by_op"]] == [
        ("matmul", 4)
    ]
