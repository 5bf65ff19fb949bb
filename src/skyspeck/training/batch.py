"""One step's images and labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

NOWHERE = -1e4  # a label this far outside the image has no cell, so it adds nothing to the loss
IGNORE_STRIDE = 8  # ignored regions are kept as a mask at the stride of the finest usual level


class Tile(NamedTuple):
    """One training image or a patch for one, cut or composed from the dataset's images."""

    pixels: np.ndarray  # [H, W, 3] RGB uint8
    boxes: np.ndarray  # [N, 4] xyxy
    class_ids: np.ndarray  # [N]
    ignored: np.ndarray  # [M, 4] xyxy regions that say nothing about the background


class Batch(NamedTuple):
    """Labels are one flat list, so that a crowded image costs only its own labels."""

    pixels: Tensor  # [B, side, side, 3] uint8
    boxes: Tensor  # [N, 4]
    class_ids: Tensor  # [N]
    image_ids: Tensor  # [N] the image that each label lies in
    ignored: Tensor  # [B, side / 8, side / 8] bool

    @classmethod
    def of(cls, tiles: Sequence[Tile]) -> Batch:
        cells = tiles[0].pixels.shape[0] // IGNORE_STRIDE
        ignored = np.zeros((len(tiles), cells, cells), bool)
        regions = np.rint(np.concatenate([tile.ignored for tile in tiles]) / IGNORE_STRIDE).clip(0, cells)
        masks = (mask for mask, tile in zip(ignored, tiles, strict=True) for _ in range(len(tile.ignored)))
        for mask, (x1, y1, x2, y2) in zip(masks, regions.astype(int).tolist(), strict=True):
            mask[y1:y2, x1:x2] = True
        arrays = (
            np.stack([tile.pixels for tile in tiles]),
            np.concatenate([tile.boxes for tile in tiles], dtype=np.float32),
            np.concatenate([tile.class_ids for tile in tiles], dtype=np.int64),
            np.repeat(np.arange(len(tiles)), [len(tile.boxes) for tile in tiles]),
            ignored,
        )
        return cls(*map(torch.from_numpy, arrays))

    def to(self, device: torch.device) -> Batch:
        return Batch(*(sent(part, device) for part in self))

    def padded(self, labels: int) -> Batch:
        """The same loss from exactly `labels` labels, for a step whose shapes are fixed."""
        missing = labels - len(self.boxes)
        return self._replace(
            boxes=functional.pad(self.boxes, (0, 0, 0, missing), value=NOWHERE),
            class_ids=functional.pad(self.class_ids, (0, missing)),
            image_ids=functional.pad(self.image_ids, (0, missing)),
        )


def sent(tensor: Tensor, device: torch.device) -> Tensor:
    """`tensor` on `device`, without waiting for a GPU to finish its earlier work."""
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor
