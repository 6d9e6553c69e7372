"""Downloads from a stand-in for the hub, and damage to what was cached."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from unprompt.index.encoder.pair_encoder import PairEncoder
from unprompt.index.pair import Pair

CONTENT = b"weights" * 100
FETCH = """
from unprompt.index.errors import ModelError
from unprompt.index.models.hub import fetch
try:
    print(fetch("owner/model", "model.bin"))
except ModelError as error:
    print(error)
"""


@pytest.fixture
def fetch(tmp_path):
    """Fetch a file in a new process, from a hub that first answers with these statuses."""
    failures = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            status, wait = failures.pop(0) if failures else (200, 0)
            self.send_response(status)
            self.send_header("Retry-After", str(wait))
            self.send_header("ETag", hashlib.sha256(CONTENT).hexdigest())
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(CONTENT)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {
            name: value for name, value in os.environ.items() if "proxy" not in name.lower()
        }
        settings["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        settings["HF_HUB_CACHE"] = settings["UNPROMPT_CACHE"] = str(tmp_path)

        def run(*statuses):
            failures[:] = statuses
            return subprocess.check_output(
                [sys.executable, "-c", FETCH], env=settings, text=True
            ).strip()

        yield run
        server.shutdown()


def test_a_busy_hub_is_asked_again(fetch):
    assert Path(fetch((429, 0), (503, 0))).read_bytes() == CONTENT


@pytest.mark.parametrize("statuses", [[(429, 3600)], [(404, 0)]])
def test_a_long_wait_or_a_missing_file_is_not_waited_for(fetch, statuses):
    assert fetch(*statuses).startswith("Cannot download owner/model")


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0x40
    path.write_bytes(content)


def test_a_damaged_download_is_fetched_again(fetch):
    flip_a_bit(Path(fetch()))
    assert Path(fetch()).read_bytes() == CONTENT


def test_a_damaged_graph_or_tokenizer_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("UNPROMPT_CACHE", str(tmp_path))
    pairs = [Pair("We leave at six.", "Arr, we sail at six!")]
    before = PairEncoder("cpu").embed(pairs).values
    files = {
        file: file.read_bytes()
        for file in tmp_path.glob("models/*/*")
        if file.suffix != ".checksums"
    }
    assert {file.name for file in files} == {"int8.onnx", "tokenizer.json"}
    for file in files:
        flip_a_bit(file)
    np.testing.assert_array_equal(PairEncoder("cpu").embed(pairs).values, before)
    assert all(file.read_bytes() == content for file, content in files.items())
