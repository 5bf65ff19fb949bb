"""The loss of every architecture: classes, boxes, distance bins where there are any, and a teacher's view."""

import torch
from torch import Tensor
from torch.nn import functional

from skyspeck.nn.network import Prediction
from skyspeck.training.assignment import Assignment, assign
from skyspeck.training.batch import IGNORE_STRIDE, Batch
from skyspeck.training.overlap import aciou_loss
from skyspeck.training.recipe import Recipe
from skyspeck.training.team import Team

LOSS_NAMES = ("class_loss", "box_loss", "bin_loss", "teacher_loss")


def detection_loss(
    prediction: Prediction, batch: Batch, recipe: Recipe, team: Team, teacher: Prediction | None = None
) -> Tensor:
    """The weighted terms of LOSS_NAMES. Their mean over the team is the loss of the joint batch."""
    assigned = assign(prediction, batch, recipe)
    boxes = _at(prediction.boxes, assigned.cells)
    box_loss = aciou_loss(boxes, batch.boxes[:, None], recipe.area_weight) * assigned.quality
    nothing = boxes.new_zeros(())
    terms = [
        recipe.class_weight * _class_loss(prediction, batch, assigned, recipe.focal),
        recipe.box_weight * box_loss.sum(),
        nothing
        if prediction.bins is None
        else recipe.bin_weight * _bin_loss(prediction.bins, batch, assigned),
        nothing if teacher is None else recipe.teacher_weight * _teacher_loss(prediction, teacher, recipe),
    ]
    return torch.stack(terms) * team.size / team.total(assigned.quality.sum()).clip(min=1)


def _class_loss(prediction: Prediction, batch: Batch, assigned: Assignment, focal: float) -> Tensor:
    logits = prediction.logits.flatten(0, 1)
    slots = assigned.cells * logits.shape[1] + batch.class_ids[:, None]
    targets = logits.new_zeros(logits.numel())
    targets = targets.scatter_reduce(0, slots.flatten(), assigned.quality.flatten(), "amax").view_as(logits)
    counted = ~_ignored_cells(prediction, batch).flatten() | (targets.amax(1) > 0)
    loss = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    if focal:
        loss = loss * ((logits.sigmoid() - targets).abs() + 1e-6) ** focal
    return (loss.sum(1) * counted).sum()


def _ignored_cells(prediction: Prediction, batch: Batch) -> Tensor:
    """`[B, cells]`: whether each cell's centre lies in an ignored region."""
    masks = []
    for level in prediction.levels:
        rows, columns = (
            ((torch.arange(count, device=batch.ignored.device) + 0.5) * level.stride / IGNORE_STRIDE).long()
            for count in (level.height, level.width)
        )
        masks.append(batch.ignored[:, rows[:, None], columns].flatten(1))
    return torch.cat(masks, dim=1)


def _bin_loss(bins: Tensor, batch: Batch, assigned: Assignment) -> Tensor:
    """Distribution focal loss: each side's distance is shared between the two bins around it."""
    log_shares = _at(bins, assigned.cells).log_softmax(-1)  # [N, k, 4, bins]
    labels, count = batch.boxes[:, None], bins.shape[-1]
    distances = torch.cat([assigned.centres - labels[..., :2], labels[..., 2:] - assigned.centres], dim=-1)
    distances = (distances / assigned.strides[..., None]).clip(0, count - 1.01)
    wanted = (1 - (distances[..., None] - torch.arange(count, device=bins.device)).abs()).clip(min=0)
    return -((wanted * log_shares).sum(-1).mean(-1) * assigned.quality).sum()


def _teacher_loss(prediction: Prediction, teacher: Prediction, recipe: Recipe) -> Tensor:
    """Every cell is drawn to the teacher's scores, and to its box as far as the teacher sees an object."""
    scores = teacher.logits.sigmoid()
    class_loss = functional.binary_cross_entropy_with_logits(prediction.logits, scores, reduction="sum")
    belief, cells = scores.amax(-1).flatten().topk(scores[..., 0].numel() // 10, sorted=False)
    box_loss = aciou_loss(_at(prediction.boxes, cells), _at(teacher.boxes, cells), 0)
    return recipe.class_weight * class_loss + recipe.box_weight * (box_loss * belief).sum()


def _at(values: Tensor, cells: Tensor) -> Tensor:
    """`[B, cells, ...]` at positions among all the batch's cells. Plain indexing would sort its gradients."""
    return values.flatten(0, 1).index_select(0, cells.flatten()).unflatten(0, cells.shape)
