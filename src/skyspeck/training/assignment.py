"""Task-aligned assignment: which cells answer for which label.

Each label looks only at the cells around its centre, so time and memory grow with the number of labels and
not with labels times cells. No shape depends on a value, so a GPU is never read back.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from skyspeck.core.boxes import centres, iou, sizes
from skyspeck.nn.network import Level, Prediction
from skyspeck.training.batch import Batch
from skyspeck.training.recipe import Recipe

REACH = {"windows": 3, "frames": 6}  # cells that a label looks at on each side of its centre, on each level
TINY = 1e-30


class Assignment(NamedTuple):
    """The `top_k` cells of each of N labels."""

    cells: Tensor  # [N, k] positions among all the batch's cells
    quality: Tensor  # [N, k] the score that each should give; 0 where the cell is not this label's
    centres: Tensor  # [N, k, 2] pixel x and y
    strides: Tensor  # [N, k]


@torch.no_grad()
def assign(prediction: Prediction, batch: Batch, recipe: Recipe) -> Assignment:
    first = batch.image_ids[:, None] * prediction.logits.shape[1]
    parts = []
    for level in prediction.levels:
        cells, points, allowed = _candidates(batch.boxes, level, recipe)
        parts.append((first + cells, points, allowed, torch.full_like(points[..., 0], level.stride)))
        first = first + level.height * level.width
    cells, points, allowed, strides = (torch.cat(part, dim=1) for part in zip(*parts, strict=True))

    logits, boxes = prediction.logits.flatten(0, 1), prediction.boxes.flatten(0, 1)
    overlap = iou(boxes[cells], batch.boxes[:, None]).clip(min=1e-3) * allowed
    scores = logits[cells, batch.class_ids[:, None]].sigmoid()
    alignment = scores**recipe.score_power * overlap**recipe.iou_power
    alignment, best = alignment.topk(min(recipe.top_k, alignment.shape[1]), dim=1)
    cells, overlap, strides = cells.gather(1, best), overlap.gather(1, best), strides.gather(1, best)

    # A cell that several labels want goes to the one that its box overlaps most.
    strongest = overlap.new_zeros(len(boxes)).scatter_reduce(0, cells.flatten(), overlap.flatten(), "amax")
    won = overlap >= strongest[cells]
    alignment, overlap = alignment * won, overlap * won
    quality = alignment / alignment.amax(1, keepdim=True).clip(min=TINY) * overlap.amax(1, keepdim=True)
    return Assignment(cells, quality, points.take_along_dim(best[..., None], dim=1), strides)


def _candidates(boxes: Tensor, level: Level, recipe: Recipe) -> tuple[Tensor, Tensor, Tensor]:
    """Each box's nearby cells `[N, K]`, their centres `[N, K, 2]`, and which lie inside it `[N, K]`."""
    reach = REACH[recipe.sees]
    steps = torch.arange(-reach, reach + 1, device=boxes.device)
    middle = centres(boxes)[:, None]
    grid = (middle // level.stride).long() + torch.cartesian_prod(steps, steps)
    points = (grid + 0.5) * level.stride
    # A box smaller than a cell may hold no cell centre: widened, it still gets trained.
    inside = ((points - middle).abs() < sizes(boxes)[:, None].clip(min=recipe.smallest_box) / 2).all(-1)
    column, row = grid.unbind(-1)
    inside &= (column >= 0) & (column < level.width) & (row >= 0) & (row < level.height)
    if level.smallest:
        inside &= sizes(boxes).amax(-1, keepdim=True) >= level.smallest
    return (row * level.width + column) * inside, points, inside
