"""How to use this machine."""

import ctypes
import platform
from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    batch: int
    readers: int  # threads that decode pictures ahead of the updates

    @property
    def is_gpu(self) -> bool:
        return self.device.type == "cuda"

    @property
    def name(self) -> str:
        return "GPU" if self.is_gpu else "CPU"


def choose_hardware(*, has_pictures: bool) -> Hardware:
    cores = torch.get_num_threads()
    if torch.cuda.is_available():
        readers = min(8, max(1, cores - 1)) if has_pictures else 1
        return Hardware(torch.device("cuda"), batch=256, readers=readers)
    # The gradients of unlikely bumps underflow, and Intel's CPUs are very slow with such numbers.
    torch.set_flush_denormal(True)
    if not has_pictures:
        # The layers are too small to share out, and threads that wait for a busy core crawl.
        torch.set_num_threads(1)
        return Hardware(torch.device("cpu"), batch=256, readers=0)
    _reuse_freed_memory()
    readers = max(1, cores // 4)
    torch.set_num_threads(max(1, cores - readers))
    return Hardware(torch.device("cpu"), batch=64, readers=readers)


def _reuse_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and faulting it in again costs a tenth."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 256 << 20)
        libc.mallopt(mmap_threshold, 32 << 20)
