"""The lowest layer: reading pairs, the intents, the models, faiss and the bank on disk."""

import os

# ONNX Runtime and huggingface_hub send telemetry unless these are set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
