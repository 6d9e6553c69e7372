"""Pretrained models: download, export to ONNX, and run on a device."""
