"""Trained networks to a checked ONNX bundle."""
