"""Whether there is a GPU to ask for."""

import ctypes
import sys
from functools import cache
from typing import Literal, get_args

from ..errors import DeviceError, require_choice

Device = Literal["auto", "cpu", "cuda"]


def gpu_present() -> bool:
    return gpu_bytes() > 0


@cache
def gpu_bytes() -> int:
    """The first GPU's memory, or 0.

    Ask the driver itself, which spares a laptop the loading of any CUDA library.
    """
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    gpu, size = ctypes.c_int(), ctypes.c_size_t()
    failed = driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(gpu), 0)
    return 0 if failed or driver.cuDeviceTotalMem_v2(ctypes.byref(size), gpu) else size.value


def try_cuda(device: Device) -> bool:
    """Whether a stage should attempt CUDA. Raises if CUDA is demanded and absent."""
    require_choice("device", device, get_args(Device))
    if device == "cuda" and not gpu_present():
        raise DeviceError("No NVIDIA GPU with a working driver was found. Use --device cpu.")
    return device != "cpu" and gpu_present()


def cuda_failed(device: Device, stage: str, reason: str) -> None:
    """A stage could not start on CUDA: fine under `auto`, an error under `cuda`."""
    if device == "cuda":
        raise DeviceError(f"{stage} cannot run on CUDA ({reason}). Use --device auto or cpu.")
