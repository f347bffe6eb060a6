"""What to train on: the device, the precision that suits it, and how many processes make its crops."""

import multiprocessing
import re

import torch

from omrkit.errors import UsageError
from omrkit.inference.model import available_cores
from omrkit.training.settings import Precision

MAX_WORKERS = 16  # each holds its own pages in memory
CORES_A_WORKER = 4  # on a CPU, making a crop costs about a quarter of learning from it


def choose_device(wanted: str | None, count: int) -> torch.device:
    if wanted is None:
        wanted = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if not re.fullmatch(r"cpu|mps|cuda(:\d+)?", wanted):
        raise UsageError(f"the device is cpu, cuda, cuda:N or mps, not {wanted!r}")
    device = torch.device(wanted)
    if device.type != "cpu":
        present = getattr(torch, device.type).device_count()
        if (device.index or 0) + count > present:
            raise UsageError(f"{count} x {wanted} was asked for, but torch finds {present} such GPUs: use --device cpu")
    return device


def choose_precision(device: torch.device) -> Precision:
    """A 16-bit type where the hardware has it. Emulated, it is several times slower than float32."""
    if device.type == "cuda":
        generation = torch.cuda.get_device_capability(device)[0]
        return "bfloat16" if generation >= 8 else "float16" if generation == 7 else "float32"  # Ampere; Volta
    # torch has no public test for it.
    return "bfloat16" if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else "float32"


def choose_workers(device: torch.device, devices: int) -> int:
    # A worker that is not forked runs the caller's script again, which few scripts are written for.
    if multiprocessing.get_all_start_methods()[0] != "fork":
        return 0
    cores = available_cores() // devices
    return min(MAX_WORKERS, max(cores - 1, 0), cores if device.type != "cpu" else max(1, cores // CORES_A_WORKER))
