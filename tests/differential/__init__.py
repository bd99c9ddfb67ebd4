"""Compares Kiln with onnxruntime on seeded random ONNX graphs."""
