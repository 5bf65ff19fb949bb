"""Which GPUs torch can reach."""

import torch


def gpu_count(kind: str) -> int:
    """Of NVIDIA's ("cuda") or Apple's ("mps")."""
    if kind == "cuda":
        return torch.cuda.device_count() if torch.cuda.is_available() else 0
    return int(torch.backends.mps.is_available())
