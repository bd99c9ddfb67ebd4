exports_files(["classifier.onnx"])
