"""Time a call, or a whole process with its peak memory."""

import os
import subprocess
import sys
import time
from collections.abc import Callable

from ..index.devices import Device
from ..index.files import StrPath

COMMAND = ["-c", "from unprompt.app.cli import main; main()"]

# A child's peak memory includes its parent's, so the command is started from this small script.
_WATCH = """
import subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
took, peak = time.perf_counter() - start, float("nan")
if sys.platform != "win32":
    import resource
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(took, peak / (2**20 if sys.platform == "darwin" else 2**10))
"""


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def process(arguments: list[str], **settings: str) -> tuple[float, float]:
    """Run Python with `arguments`, and return its seconds and peak megabytes.

    `settings` are further environment variables.
    """
    python = [sys.executable, "-P"]
    printed = subprocess.check_output(
        [*python, "-c", _WATCH, *python, *arguments], env=os.environ | settings
    )
    took, peak = map(float, printed.split())
    return took, peak


def one_pair(pair: tuple[str, str], bank: StrPath | None, device: Device) -> list[str]:
    """The arguments for `process` that run `unprompt recover` on one pair."""
    texts = [f"--original={pair[0][:5000]}", f"--rewritten={pair[1][:5000]}"]
    return [*COMMAND, "recover", *texts, "--device", device, *([f"--bank={bank}"] if bank else [])]
