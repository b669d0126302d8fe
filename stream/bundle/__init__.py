"""Model bundles: ONNX graphs with their manifest."""
