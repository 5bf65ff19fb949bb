"""Running a network with torch, for the Detector."""

import numpy as np
import torch

from skyspeck.core.card import Card
from skyspeck.nn.network import Network


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 layers on a GPU that has them; float32 everywhere else."""
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast("cuda" if native else "cpu", torch.bfloat16, enabled=native)


class TorchRunner:
    def __init__(self, network: Network, card: Card, device: str | torch.device = "cpu") -> None:
        self.card = card
        self.device = torch.device(device)
        self.batch = 8 if self.device.type == "cuda" else 1
        self.network = network.place(self.device).eval()

    @torch.inference_mode()
    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        boxes, scores = self.network(torch.tensor(images, device=self.device))
        return boxes.cpu().numpy(), scores.cpu().numpy()
