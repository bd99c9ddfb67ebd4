"""What a user of onnxruntime expects of a session."""

import html
import pickle
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import kiln

W = np.random.default_rng(0).standard_normal((8, 8), np.float32)
X = np.random.default_rng(1).standard_normal((4, 8), np.float32)
NEGATE_BF16 = b"input %x : bf16[2,2] %y = elementwise(%x) {formula = <neg($0)>} output %y"


def layer(x):
    return np.maximum(x @ W, 0) + x


def model(rows="4"):
    made = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]>
        layer (float[{rows}, 8] x) => (float[{rows}, 8] y) {{
            product = MatMul(x, w)
            clipped = Relu(product)
            y = Add(clipped, x)
        }}"""
    )
    made.graph.initializer.append(numpy_helper.from_array(W, "w"))
    return made


def close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_metadata_survives_a_compiled_file(tmp_path):
    source = model()
    source.producer_name, source.domain, source.model_version = "maker", "org.example", 7
    source.doc_string, source.graph.doc_string = "größe", "inner"
    onnx.helper.set_model_props(source, {"labels": "a,b"})
    expected = kiln.ModelMetadata(
        "maker", "layer", "org.example", "größe", "inner", 7, {"labels": "a,b"}
    )
    kiln.compile(source).save(tmp_path / "m.kiln")
    assert kiln.InferenceSession(source).get_modelmeta() == expected
    assert kiln.InferenceSession(tmp_path / "m.kiln").get_modelmeta() == expected


def test_takes_the_first_provider_that_it_has():
    with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
        providers = [("CUDAExecutionProvider", {"device_id": 1}), "CPUExecutionProvider"]
        session = kiln.InferenceSession(model(), kiln.SessionOptions(1), providers)
    assert session.get_providers() == ["KilnExecutionProvider"]
    with pytest.raises(kiln.Error, match="none of the providers"):
        kiln.InferenceSession(model(), providers=["CUDAExecutionProvider"])


@pytest.mark.parametrize("rows", ["4", "n"])
def test_an_output_on_the_device_feeds_the_next_run(rows):
    value = kiln.OrtValue.ortvalue_from_numpy(X, "npu")
    with kiln.InferenceSession(model(rows), sanitize=True) as session:
        binding = session.io_binding()
        binding.bind_output("y", "npu")
        for _ in range(2):
            binding.bind_ortvalue_input("x", value)
            session.run_with_iobinding(binding)
            (value,) = binding.get_outputs()
    assert value.device_name() == "npu"
    close(value.numpy(), layer(layer(X)))
    close(kiln.InferenceSession(model()).run(None, {"x": value})[0], layer(layer(layer(X))))


def test_bound_memory_is_read_and_written_in_place():
    session, x, y = kiln.InferenceSession(model()), X.copy(), np.zeros_like(X)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_ortvalue_output("y", kiln.OrtValue.ortvalue_from_numpy(y))
    x *= 2
    session.run_with_iobinding(binding)
    close(y, layer(2 * X))
    on_device = kiln.OrtValue.ortvalue_from_shape_and_type([4, 8], np.float32, "npu")
    binding.bind_ortvalue_input("x", on_device)
    session.run_with_iobinding(binding)
    on_device.update_inplace(X)
    session.run_with_iobinding(binding)
    close(y, layer(X))
    binding.bind_ortvalue_output("y", kiln.OrtValue.ortvalue_from_numpy(np.zeros((8, 8), "f")))
    with pytest.raises(kiln.Error, match=r'"y" has the shape \[4, 8\]'):
        session.run_with_iobinding(binding)


def test_bfloat16_passes_through_ml_dtypes_and_dlpack():
    x = np.array([[1.5, -2], [3e38, 0.007]], ml_dtypes.bfloat16).T
    session = kiln.InferenceSession(NEGATE_BF16)
    (y,) = session.run_with_ort_values(None, {"x": x})
    np.testing.assert_array_equal(y.numpy(), -x.astype("f"))

    class Foreign:
        __dlpack__, __dlpack_device__ = y.__dlpack__, y.__dlpack_device__

    assert kiln.OrtValue.from_dlpack(Foreign()).data_type() == "tensor(bfloat16)"
    np.testing.assert_array_equal(session.run(None, {"x": Foreign()})[0], x.astype("f"))


def test_gives_an_intermediate_tensor_by_its_name(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(model(), path)
    session = kiln.InferenceSession(path)
    product, y = session.run(["product", "y"], {"x": X})
    close(product, X @ W)
    close(y, layer(X))
    assert len(session.run(None, {"x": X})) == 1
    with pytest.raises(kiln.Error, match='did you mean "clipped"'):
        session.run(["cliped"], {"x": X})
    kiln.compile(path, extra_outputs=["clipped"]).save(tmp_path / "m.kiln")
    stored = kiln.InferenceSession(tmp_path / "m.kiln")
    close(stored.run(None, {"x": X})[1], np.maximum(X @ W, 0))
    with pytest.raises(kiln.Error, match="extra_outputs"):
        stored.run(["product"], {"x": X})
    onnx.save(model("5"), path)
    with pytest.raises(kiln.Error, match="has changed"):
        session.run(["clipped"], {"x": X})


def test_a_report_shows_the_page_of_its_own_run():
    session = kiln.InferenceSession(model())
    session.run(None, {"x": X})
    report = session.report()
    assert html.escape(session.page()) in report._repr_html_()
    assert pickle.loads(pickle.dumps(report)) == report
    session.run(None, {"x": X})
    assert report._repr_html_() is None


def test_a_sweep_sends_external_data_and_varies_the_streams(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(model(), path, save_as_external_data=True, location="weights", size_threshold=0)
    local = kiln.sweep(path, streams=[1, 2])

    class Elsewhere(ThreadPoolExecutor):
        def submit(self, *task):
            (tmp_path / "weights").unlink(missing_ok=True)
            return super().submit(*task)

    with Elsewhere() as executor:
        assert kiln.sweep(path, streams=[1, 2], executor=executor) == local
    assert [(row["streams"], row["error"]) for row in local] == [(1, None), (2, None)]


def test_an_intermediate_is_of_the_same_model_whatever_was_asked_before(tmp_path):
    (tmp_path / "kept").write_text("product")
    session = kiln.InferenceSession(model(), precision="fp16", keep_dtype=f"@{tmp_path}/kept")
    cycles = []
    for names in ["clipped"], ["clipped", "product"], ["clipped"]:
        session.run(names, {"x": X})
        cycles.append(session.report()["cycles"])
    assert cycles[0] == cycles[2] != cycles[1]
    (tmp_path / "kept").write_text("")
    with pytest.raises(kiln.Error, match="has changed"):
        session.run(["product"], {"x": X})


def test_refuses_an_output_that_the_caller_would_never_see():
    session = kiln.InferenceSession(model())
    binding, strided = session.io_binding(), np.zeros((8, 8), "f")[::2]
    with pytest.raises(kiln.Error, match="contiguous"):
        binding.bind_ortvalue_output("y", kiln.OrtValue.ortvalue_from_numpy(strided))
    with pytest.raises(kiln.Error, match="contiguous"):
        kiln.OrtValue.from_dlpack(strided.__dlpack__())
    with pytest.raises(TypeError, match="OrtValue"):
        binding.bind_ortvalue_output("y", np.zeros(1))
    with pytest.raises(kiln.Error, match="no output is bound"):
        session.run_with_iobinding(binding)
    with pytest.raises(kiln.Error, match="is a state"):
        kiln.compile(model(), state=["x:y"], extra_outputs=["y", "product"])


def test_dlpack_copies_when_it_is_asked_to():
    x = X.copy()
    value = kiln.OrtValue.ortvalue_from_numpy(x)
    assert np.shares_memory(np.from_dlpack(value), x)
    assert not np.shares_memory(np.from_dlpack(value, copy=True), x)
    with pytest.raises(BufferError):
        np.from_dlpack(kiln.OrtValue.ortvalue_from_numpy(x, "npu"), copy=False)
