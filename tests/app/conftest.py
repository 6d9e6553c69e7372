import subprocess
from contextlib import contextmanager

import pytest


@pytest.fixture(scope="session")
def serving(command):
    @contextmanager
    def serving(*options):
        words = [*command, "serve", "--port", "0", *map(str, options)]
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
            try:
                yield next(line for line in server.stderr if "http://" in line).split()[-1]
            finally:
                server.terminate()
            assert "SECRET" not in server.stderr.read()

    return serving


@pytest.fixture(scope="session")
def url(serving, starter):
    with serving() as address:
        yield address
