"""Install the checkout into the running Python's environment. scripts/setup runs this.

pip cannot choose by the hardware, so pyproject.toml asks for the GPU builds wherever they exist.
Here a machine with NVIDIA's driver gets those and the extra `gpu`, and any other the CPU builds.
"""

import ctypes
import re
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path

ROOT, STAMP = Path(__file__).parents[1], Path(sys.prefix, "installed")
GPU_BUILDS, CPU_BUILDS = ("faiss-gpu", "onnxruntime-gpu"), ("faiss-cpu", "onnxruntime")


def has_driver() -> bool:
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def requirements(project: dict, extras: list[str], on_gpu: bool) -> list[str]:
    lines, wanted = list(project["dependencies"]), [*extras, *["gpu"] * on_gpu]
    for extra in wanted:
        if extra not in project["optional-dependencies"]:
            sys.exit(f"Unknown extra {extra!r}. Use: {', '.join(project['optional-dependencies'])}")
        for line in project["optional-dependencies"][extra]:
            own = re.findall(r"^unprompt\[(\w+)\]", line)
            wanted += own
            lines += [] if own else [line]
    if on_gpu:
        return lines
    lines = [line for line in lines if not line.startswith(GPU_BUILDS)]
    return [line.partition(";")[0] if line.startswith(CPU_BUILDS) else line for line in lines]


def python(*arguments: str, check: bool = True) -> bool:
    command = [sys.executable, "-m", *arguments]
    return not subprocess.run(command, stdout=sys.stderr, check=check).returncode


def install_cpu_torch(wanted: list[str]) -> None:
    """On Linux, pip would take torch's CUDA build of several gigabytes. uv finds its CPU build."""
    python("pip", "install", "--quiet", "uv")
    options = "--quiet", "--no-deps", "--torch-backend=cpu", f"--python={sys.executable}"
    if not python("uv", "pip", "install", *options, *wanted, check=False):
        print("torch's CPU build is out of reach, so pip chooses one.", file=sys.stderr)


def main(extras: list[str]) -> None:
    on_gpu, settings = has_driver(), (ROOT / "pyproject.toml").read_text("utf-8")
    wanted = requirements(tomllib.loads(settings)["project"], extras, on_gpu)
    before = STAMP.read_text("utf-8").splitlines() if STAMP.exists() else []
    builds = "GPU builds" if on_gpu else "CPU builds"
    now = [builds, *wanted, *settings.splitlines()]
    if set(now) <= set(before):
        return
    print(f"Installing unprompt into .venv, with the {builds} ...", file=sys.stderr)
    if builds not in before and find_spec("faiss"):  # the two kinds overwrite each other
        python("pip", "uninstall", "--quiet", "--yes", *GPU_BUILDS, *CPU_BUILDS)
    torch = [line for line in wanted if line.startswith("torch")]
    if torch and sys.platform == "linux" and not on_gpu and not find_spec("torch"):
        install_cpu_torch(torch)
    python("pip", "install", "--quiet", "--no-warn-conflicts", *wanted)
    python("pip", "install", "--quiet", "--no-deps", "--editable", str(ROOT))
    STAMP.write_text("\n".join(now), "utf-8")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
