import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def serving(command):
    """The server must in the end stop at Ctrl-C, having logged no text and no traceback."""

    @contextmanager
    def serving(*options, env=None):
        words = [*command, "serve", "--port", "0", *map(str, options)]
        with tempfile.NamedTemporaryFile() as file:
            log = Path(file.name)
            # A shell that runs the tests in the background would leave Ctrl-C ignored.
            listen = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
            server = subprocess.Popen(words, stderr=file, env=env, preexec_fn=listen)
            try:
                while "http://" not in log.read_text():
                    assert server.poll() is None, log.read_text()
                    time.sleep(0.05)
                yield log.read_text().split()[-1]
                server.send_signal(signal.SIGINT)
                assert server.wait(60) == 130
            finally:
                server.kill()
            assert "SECRET" not in log.read_text()
            assert "Traceback" not in log.read_text(), log.read_text()

    return serving


@pytest.fixture(scope="session")
def url(serving, starter):
    with serving() as address:
        yield address


@pytest.fixture(scope="module")  # Playwright's event loop would be in other modules' way
def browser(need):
    path = shutil.which("chromium")
    need(path, "Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, url):
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: "//127.0.0.1:" in r.url or faults.append(r.url))
    page.goto(url)
    yield page
    context.close()
    assert faults == []
