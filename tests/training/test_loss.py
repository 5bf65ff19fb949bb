import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from skyspeck.nn.network import Level, Prediction, cell_centres
from skyspeck.training.assignment import assign
from skyspeck.training.batch import Batch, Tile
from skyspeck.training.loss import detection_loss
from skyspeck.training.muon import orthogonalised
from skyspeck.training.recipe import Recipe
from skyspeck.training.team import Team

LEVELS = (Level(8, 16, 16), Level(32, 4, 4, smallest=80))
CENTRES = torch.cat([cell_centres(level, torch.device("cpu")) for level in LEVELS])


def batch_of(*images, ignored=()):
    pixels, regions = np.zeros((128, 128, 3), np.uint8), np.reshape(ignored, (-1, 4))
    return Batch.of([Tile(pixels, np.reshape(b, (-1, 4)), np.zeros(len(b), int), regions) for b in images])


def untrained(images=1):
    logits = torch.full((images, len(CENTRES), 2), -4.0, requires_grad=True)
    boxes = torch.cat([CENTRES - 10, CENTRES + 10], dim=1).repeat(images, 1, 1).requires_grad_()
    return Prediction(logits, boxes, LEVELS)


@given(st.floats(0, 120), st.floats(0, 120), st.floats(2, 8), st.floats(2, 8))
def test_a_box_smaller_than_a_cell_is_trained_by_a_cell_beside_it(x, y, width, height):
    assigned = assign(untrained(), batch_of([[x, y, x + width, y + height]]), Recipe())
    cells = assigned.cells[assigned.quality > 0]
    assert len(cells) >= 1
    assert (CENTRES[cells] - torch.tensor([x + width / 2, y + height / 2])).abs().max() < 8


def test_a_cell_answers_for_one_label():
    assigned = assign(untrained(), batch_of([[10, 10, 34, 34], [18, 10, 44, 34]]), Recipe())
    first, second = (set(c[q > 0].tolist()) for c, q in zip(assigned.cells, assigned.quality, strict=True))
    assert first and second and not first & second


def test_a_crowd_costs_only_its_own_labels():
    corners = np.random.default_rng(0).uniform(0, 120, (5000, 2))
    batch = batch_of(np.hstack([corners, corners + 6]), *[[[5, 5, 20, 20]]] * 7)
    assigned = assign(untrained(8), batch, Recipe())
    assert assigned.cells.shape == (5007, Recipe().top_k)
    assert torch.equal(assigned.cells[:, 0] // len(CENTRES), batch.image_ids)


def test_ignored_regions_teach_nothing_but_their_labels_do():
    prediction = untrained()
    detection_loss(
        prediction, batch_of([[8, 8, 24, 24]], ignored=[0, 0, 64, 128]), Recipe(), Team()
    ).sum().backward()
    pull = prediction.logits.grad[0, :, 0]
    far_from_label = CENTRES[:, 1] > 32
    assert (pull[(CENTRES[:, 0] < 64) & far_from_label] == 0).all()
    assert (pull[CENTRES[:, 0] > 64] > 0).all()
    assert pull.min() < 0


@pytest.mark.parametrize("labels", [[], [[5, 5, 5, 5]], [[0, 0, 128, 128]]])
def test_the_loss_is_finite_on_odd_labels(labels):
    prediction = untrained()
    terms = detection_loss(prediction, batch_of(labels), Recipe(), Team())
    terms.sum().backward()
    assert terms.isfinite().all() and prediction.boxes.grad.isfinite().all()


def test_a_teacher_pulls_scores_and_boxes_its_way():
    student, other = untrained(), untrained()
    teacher = Prediction(other.logits.detach() + 5, other.boxes.detach() + 3, LEVELS)
    detection_loss(student, batch_of([]), Recipe(), Team(), teacher)[3].backward()
    assert (student.logits.grad < 0).all()
    assert student.boxes.grad.sum() < 0


@pytest.mark.parametrize("shape", [(3, 24, 80), (1, 80, 24)])
def test_muon_evens_out_singular_values(shape):
    matrices = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * torch.linspace(
        0.2, 3, shape[2]
    )
    values = torch.linalg.svdvals(orthogonalised(matrices))
    assert values.min() > 0.6 and values.max() < 1.25


def test_padding_changes_neither_the_loss_nor_its_gradient():
    batch, results = batch_of([[0, 0, 14, 20]], [[30, 30, 120, 100], [2, 2, 9, 9]]), []
    for labels in (batch, batch.padded(50)):
        prediction = untrained(2)
        loss = detection_loss(prediction, labels, Recipe(area_weight=0.5), Team())
        results.append((loss, *torch.autograd.grad(loss.sum(), (prediction.logits, prediction.boxes))))
    torch.testing.assert_close(*results)
