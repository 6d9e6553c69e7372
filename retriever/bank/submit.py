"""Make a submission from this folder alone: python submit.py test.csv submission.csv [SECONDS]

`bank pack` copies this script into a pack. The wheels go into a temporary folder, so whatever
the machine has installed, another faiss included, is neither used nor changed.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PACK = Path(__file__).resolve().parent

RECOVER = """
import logging, sys
from unprompt.retriever import UnpromptError, recover

logging.basicConfig(format="%(message)s")  # a fall from the GPU to the CPU is a warning
bank, device, pairs, out, *seconds = sys.argv[1:]
search = {"time_limit": float(seconds[0]), "effort": 256} if seconds else {}
options = {"bank": bank or None, "mode": "leaderboard", "device": device, "raw": True}
try:
    print(recover(pairs, out, **options, **search))
except UnpromptError as error:
    sys.exit(f"unprompt: {error}")
"""

if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    about, python = json.loads((PACK / "pack.json").read_text()), "{}.{}".format(*sys.version_info)
    if about["python"] != python:
        sys.exit(
            f"This pack is for Python {about['python']}, and this is {python}. "
            f"Make it again with: unprompt bank pack --python-version {python}"
        )
    if not (PACK / "wheels").is_dir():
        sys.exit("The pack's folders are missing. Upload it with: kaggle datasets create -r zip")
    with tempfile.TemporaryDirectory() as site:
        install = ["pip", "install", "--quiet", "--no-index", "--no-deps", "--target", site]
        subprocess.run([sys.executable, "-m", *install, *PACK.glob("wheels/*.whl")], check=True)
        paths = os.pathsep.join([str(PACK / "code"), site])
        settings = os.environ | {"PYTHONPATH": paths, "UNPROMPT_CACHE": str(PACK / "cache")}
        bank = PACK / "bank" if (PACK / "bank").exists() else ""
        command = [sys.executable, "-B", "-P", "-c", RECOVER, bank, about["device"], *sys.argv[1:]]
        sys.exit(subprocess.run(command, env=settings).returncode)
