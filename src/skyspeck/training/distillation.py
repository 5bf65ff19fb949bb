"""What a student learns from a teacher that sees the same pixels: its answers, and its features."""

import torch
from torch import Tensor
from torch.nn import functional

from skyspeck.nn.network import Prediction, at_cells
from skyspeck.training.overlap import aciou_loss
from skyspeck.training.recipe import Recipe
from skyspeck.training.team import Team

BACKGROUND = 0.03  # the weight of a cell where the teacher sees nothing; a sure object's is 1 more
RIDGE = 1e-3


def answer_loss(student: Prediction, teacher: Prediction, recipe: Recipe) -> Tensor:
    """Every cell is drawn to the teacher's scores, and to its box as far as the teacher sees an object."""
    scores = teacher.logits.sigmoid()
    class_loss = functional.binary_cross_entropy_with_logits(student.logits, scores, reduction="sum")
    belief, cells = scores.amax(-1).flatten().topk(scores[..., 0].numel() // 10, sorted=False)
    box_loss = aciou_loss(at_cells(student.boxes, cells), at_cells(teacher.boxes, cells), 0)
    return recipe.class_weight * class_loss + recipe.box_weight * (box_loss * belief).sum()


def feature_loss(student: Prediction, teacher: Prediction, team: Team) -> Tensor:
    """How much of each of the teacher's maps no linear map of the student's can give, mostly near objects.

    Scores say little about most cells, and nothing of why. Features do, so few images teach far more.
    """
    finest = teacher.levels[0]
    belief = teacher.logits[:, : finest.height * finest.width].amax(-1).sigmoid()
    belief = belief.view(-1, 1, finest.height, finest.width)
    loss = belief.new_zeros(())
    for own, wanted in zip(student.features, teacher.features, strict=True):
        weights = functional.max_pool2d(belief, finest.height // own.shape[2]).view(-1, 1) + BACKGROUND
        weights = weights / team.total(weights.sum())
        own, wanted = (_standardised(maps, weights, team) for maps in (own, wanted))
        loss = loss + _unexplained(own, wanted, team)
    return loss


def _standardised(maps: Tensor, weights: Tensor, team: Team) -> Tensor:
    """`[B, C, H, W]` to a weighted row for each cell, such that each column has mean 0 and length 1."""
    rows = maps.permute(0, 2, 3, 1).flatten(0, 2).float()
    rows = (rows - team.total((weights * rows.detach()).sum(0))) * weights.sqrt()
    return rows / (team.total(rows.detach().square().sum(0)) + 1e-6).sqrt()


def _unexplained(own: Tensor, wanted: Tensor, team: Team) -> Tensor:
    """The map is solved afresh for each batch, so it has no weights to train or store.

    Being the best one, it needs no gradient either.
    """
    with torch.no_grad():
        gram = team.total(own.T @ own) + RIDGE * torch.eye(own.shape[1], device=own.device)
        best = torch.linalg.solve_ex(gram, team.total(own.T @ wanted)).result
    return (own @ best - wanted).square().sum() / wanted.shape[1]
