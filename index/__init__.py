"""What is known: tables, encoders, the difference embedding, faiss and the bank on disk."""

import os

# Both libraries read these at import, and report usage without them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
