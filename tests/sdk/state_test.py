"""State that stays on the device, packed weights, and runs without weights."""

import json
import subprocess

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

import kiln


def parse(text, **weights):
    model = onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 21]>' + text)
    model.graph.initializer.extend(numpy_helper.from_array(x, name) for name, x in weights.items())
    return model


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def ops_of(session):
    return [launch["op"] for launch in session.report()["launches"]]


GROWING = parse("""
g (float[2,3,t,8] x, float[2,3,p,8] past) => (float[2,3,t,n] y, float[2,3,n,8] present) {
  present = Concat<axis = 2>(past, x)
  turned = Transpose<perm = [0, 1, 3, 2]>(present)
  y = MatMul(x, turned)
}""")

SCATTERED = parse("""
g (int64[1,1] at, float[1,8] x, float[5,8] past) => (float[1,1] y, float[5,8] present) {
  present = ScatterND(past, at, x)
  y = ReduceL2(present)
}""")

# The old state is read after the new one is made, so it must not be overwritten.
READ_LATE = parse("""
g (int64[1,1] at, float[1,8] x, float[5,8] past) => (float[5,8] y, float[5,8] present) {
  present = ScatterND(past, at, x)
  y = Sub(present, past)
}""")

RECURRENT = parse("""
g (float[1,8] x, float[5,8] past) => (float[5,8] y, float[5,8] present) {
  present = Add(past, x)
  y = Mul(present, past)
}""")

ROWS = [{"at": np.array([[i]]), "x": normal(1, 8) + i} for i in (3, 0, 3, -1)]


@pytest.mark.parametrize(
    ("model", "first", "feeds", "update"),
    [
        (GROWING, (2, 3, 0, 8), [{"x": normal(2, 3, t, 8)} for t in (4, 1, 1, 3)], "append"),
        (SCATTERED, (5, 8), ROWS, "scatter_into"),
        (READ_LATE, (5, 8), ROWS, None),
        (RECURRENT, (5, 8), [{"x": row["x"]} for row in ROWS], None),
    ],
)
def test_state_gives_what_feeding_it_back_gives(model, first, feeds, update):
    session = kiln.InferenceSession(model.SerializeToString(), state="past:present", sanitize=True)
    assert [port.name for port in session.get_outputs()] == ["y"]
    for _ in range(2):
        past = np.zeros(first, np.float32)
        for feed in feeds:
            expected, past = ReferenceEvaluator(model).run(None, feed | {"past": past})
            np.testing.assert_allclose(session.run(None, feed)[0], expected, atol=1e-4)
            if update:
                assert update in ops_of(session)
                assert session.report()["output_copy_bytes"] == 0
        session.reset_state()


def test_a_full_state_is_refused_and_stays_as_it_was(tmp_path):
    compiled = kiln.compile(GROWING.SerializeToString(), state="past:present", state_capacity=4)
    compiled.save(tmp_path / "model.kiln")
    session = kiln.InferenceSession(tmp_path / "model.kiln")
    session.run(None, {"x": normal(2, 3, 3, 8)})
    with pytest.raises(kiln.Error, match="state_capacity"):
        session.run(None, {"x": normal(2, 3, 2, 8)})
    assert session.run(None, {"x": normal(2, 3, 1, 8)})[0].shape == (2, 3, 1, 4)


def test_a_state_that_a_failed_run_overwrote_is_not_used():
    model = parse("""
    g (int64[1,1] at, float[1,8] x, int64[1] row, float[5,8] past)
        => (float[1,8] y, float[5,8] present) {
      present = ScatterND(past, at, x)
      y = Gather(present, row)
    }""")
    session = kiln.InferenceSession(model.SerializeToString(), state="past:present")
    session.run(None, ROWS[0] | {"row": [3]})
    with pytest.raises(kiln.Error):
        session.run(None, ROWS[1] | {"row": [9]})
    with pytest.raises(kiln.Error, match="reset"):
        session.run(None, ROWS[0] | {"row": [0]})
    session.reset_state()
    assert not session.run(None, ROWS[0] | {"row": [0]})[0].any()


def test_state_is_kept_in_the_narrow_type():
    def state_bytes(precision):
        model = GROWING.SerializeToString()
        session = kiln.InferenceSession(model, state="past:present", precision=precision)
        session.run(None, {"x": normal(2, 3, 1, 8)})
        return session.report()["memory"]["state_bytes"]

    assert state_bytes("fp16") == pytest.approx(state_bytes("keep") / 2, rel=0.01)


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize(
    ("depth", "scales", "settings"),
    [(256, (96,), ""), (256, (4, 96), ", block_size = 64"), (230, (4, 96), ", block_size = 64")],
)
def test_quantised_weights_stay_packed(rows, depth, scales, settings):
    model = parse(
        f"""g (float[{rows},{depth}] x) => (float[{rows},96] y) {{
          w = DequantizeLinear<axis = {2 - len(scales)}{settings}>(codes, scales)
          y = MatMul(x, w)
        }}""",
        codes=(normal(depth, 96) * 20).astype(np.int8),
        scales=normal(*scales) / 100,
    )
    feed = {"x": normal(rows, depth)}
    session = kiln.InferenceSession(model.SerializeToString(), sanitize=True)
    expected = ReferenceEvaluator(model).run(None, feed)
    np.testing.assert_allclose(session.run(None, feed), expected, atol=1e-4)
    assert ops_of(session) == ["packed_matmul"]
    assert session.report()["memory"]["weight_bytes"] < 1.1 * 256 * 96


@pytest.mark.parametrize("precision", ["keep", "fp16"])
def test_a_run_without_weights_costs_the_same(root, tmp_path, precision):
    text = """g (float[4,256] x) => (float[4,256] y) {
      a = MatMul(x, w0) b = Add(a, bias) c = Tanh(b) d = Gemm<transB = 1>(c, w1) y = MatMul(d, w2)
    }"""
    weights = {f"w{i}": normal(3, 256, 256)[i] / 16 for i in range(3)} | {"bias": normal(256)}
    onnx.save(parse(text, **weights), tmp_path / "m.onnx", save_as_external_data=True, location="w")

    def cost(*flags):
        command = [root / "bazel-bin/tools/kiln", "run", "m.onnx", f"--precision={precision}"]
        subprocess.run([*command, "--json=report.json", *flags], cwd=tmp_path, check=True)
        report = json.loads((tmp_path / "report.json").read_text())
        return report["cycles"], report["memory"]

    real = cost()
    (tmp_path / "w").unlink()
    assert cost("--no_weights") == real
