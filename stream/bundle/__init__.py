"""Model bundles: ONNX graphs with their manifest."""

from .folder import Bundle, open_bundle
from .networks import Device, Networks

__all__ = ["Bundle", "Device", "Networks", "open_bundle"]
