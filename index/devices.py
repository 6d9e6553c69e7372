"""Find a GPU, choose the device, and report when a stage cannot use the GPU."""

import ctypes
import sys
from functools import cache
from typing import Literal, NamedTuple, get_args

from .errors import DeviceError, require_choice
from .progress import log

Device = Literal["auto", "cpu", "cuda"]

_MAJOR, _MINOR = 75, 76  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_*
_WORTH_CUDA = 5.0  # seconds of work on one core; CUDA takes a few to start


class Gpu(NamedTuple):
    capability: float  # its compute capability, such as 7.5


@cache
def first_gpu() -> Gpu | None:
    """The first NVIDIA GPU, or None. Only the driver is asked, so no CUDA library is loaded."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    gpu, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    failed = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.pointer(gpu), 0)
        or driver.cuDeviceGetAttribute(ctypes.pointer(major), _MAJOR, gpu)
        or driver.cuDeviceGetAttribute(ctypes.pointer(minor), _MINOR, gpu)
    )
    return None if failed else Gpu(float(f"{major.value}.{minor.value}"))


def gpu_for(device: Device) -> Gpu | None:
    """The GPU that a stage should attempt. Raises if CUDA is demanded and absent."""
    require_choice("device", device, get_args(Device))
    if device == "cuda" and not first_gpu():
        raise DeviceError("No NVIDIA GPU with a working driver was found. Use --device cpu.")
    return None if device == "cpu" else first_gpu()


def device_for(device: Device, seconds: float) -> Device:
    """The device for a job of `seconds` on one core. Under `auto`, a short job gets the CPU."""
    return "cpu" if device == "auto" and seconds < _WORTH_CUDA else device


@cache  # Otherwise every index and model would repeat the warning.
def cuda_failed(device: Device, stage: str, reason: str, remedy: str) -> None:
    """Report that a stage cannot use the GPU: raise under `cuda`, and warn once under `auto`."""
    if device == "cuda":
        raise DeviceError(f"{stage} cannot run on CUDA ({reason}). Use --device auto. {remedy}")
    log.warning("%s runs on the CPU, not the GPU (%s). %s", stage, reason, remedy)
