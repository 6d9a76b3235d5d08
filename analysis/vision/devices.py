"""Where PyTorch runs, and in what precision."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import torch

Item = TypeVar("Item")


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 on a CPU with instructions for it; emulated, it is several times slower."""
    native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def in_batches(
    network: Callable[[Sequence[Item]], torch.Tensor], items: Sequence[Item], device: torch.device
) -> np.ndarray:
    """The network's rows for all items. Callers use the cores, by calling from several threads."""
    size = 4 if device.type == "cpu" else 32
    torch.set_num_threads(1)
    with torch.inference_mode():
        rows = [network(items[start : start + size]) for start in range(0, len(items), size)]
        return torch.cat(rows).float().cpu().numpy()
