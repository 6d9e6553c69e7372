"""Make a submission from this folder alone: python submit.py test.csv submission.csv [SECONDS]

`bank pack` copies this script into a pack. The wheels go into a temporary folder, so whatever
the machine has installed, another faiss included, is neither used nor changed.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PACK = Path(__file__).resolve().parent

RECOVER = """
import sys
from unprompt.retriever import recover

bank, pairs, out, *seconds = sys.argv[1:]
search = {"time_limit": float(seconds[0]), "effort": 256} if seconds else {}
print(recover(pairs, out, bank=bank or None, mode="leaderboard", raw=True, **search))
"""

if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as site:
        install = ["pip", "install", "--quiet", "--no-index", "--no-deps", "--target", site]
        subprocess.run([sys.executable, "-m", *install, *PACK.glob("wheels/*.whl")], check=True)
        paths = os.pathsep.join([str(PACK / "code"), site])
        settings = os.environ | {"PYTHONPATH": paths, "UNPROMPT_CACHE": str(PACK / "cache")}
        bank = PACK / "bank" if (PACK / "bank").exists() else ""
        command = [sys.executable, "-B", "-P", "-c", RECOVER, bank, *sys.argv[1:]]
        sys.exit(subprocess.run(command, env=settings).returncode)
