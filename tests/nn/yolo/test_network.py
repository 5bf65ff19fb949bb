"""Every switch learns, and exports."""

import numpy as np
import pytest
import torch
from support.blobs import CLASSES, scene
from torch.optim.swa_utils import update_bn

from skyspeck.core.boxes import iou
from skyspeck.core.card import Card
from skyspeck.nn.export import export_onnx
from skyspeck.nn.runner import TorchRunner
from skyspeck.nn.yolo.head import BINS
from skyspeck.nn.yolo.network import Yolo
from skyspeck.nn.yolo.spec import parse_yolo
from skyspeck.runtime.models import open_model
from skyspeck.training.batch import Batch, Tile
from skyspeck.training.learner import Learner
from skyspeck.training.recipe import recipe_for
from skyspeck.training.team import Team

# Between them they hold every switch, both offset forms, and the two papers' blocks in one network.
MODELS = ("yolo11n", "msf-yolo", "yolofly+dysample=gated")
LABELS = (([[6, 8, 26, 24], [36, 34, 58, 60]], [0, 1]), ([[34, 6, 58, 22], [8, 36, 24, 58]], [2, 0]))
STEPS = 40


@pytest.fixture(scope="module", params=MODELS)
def learnt(request):
    """A model that has been shown two images for a few steps, and those images."""
    torch.manual_seed(0)
    tiles = [
        Tile(scene(64, 64, boxes, ids), np.array(boxes), np.array(ids), np.zeros((0, 4)))
        for boxes, ids in LABELS
    ]
    batch = Batch.of(tiles)
    recipe = recipe_for(request.param, "yolofly", on_gpu=False).changed({"rate": 0.003, "schedule": "linear"})
    learner = Learner(Yolo(parse_yolo(request.param), len(CLASSES)), recipe, Team())
    for step in range(STEPS):
        learner.step(batch.pixels.permute(0, 3, 1, 2).float(), batch, step / STEPS)
    return learner.network, Card(request.param, CLASSES), batch.pixels


def test_it_learns_a_tiny_set(learnt):
    network, _, images = learnt
    with torch.no_grad():  # the batch's own statistics: running ones say little about maps of 2x2 cells
        boxes, scores = network.train()(images)
    for image, (labels, class_ids) in enumerate(LABELS):
        best = boxes[image, scores[image].argmax(0)[class_ids]]
        assert iou(best, torch.tensor(labels).float()).min() > 0.6


def test_its_export_equals_torch_at_another_size(learnt, tmp_path):
    network, card, _ = learnt
    images = np.stack([scene(96, 160, boxes, class_ids) for boxes, class_ids in (*LABELS, LABELS[0])])
    update_bn([torch.tensor(images)], network)
    export_onnx(network, card, tmp_path / "model.onnx")
    boxes, scores = TorchRunner(network, card)(images)
    exported_boxes, exported_scores = open_model(tmp_path / "model.onnx", "cpu")(images)
    assert np.abs(boxes[0] - boxes[1]).max() > 1  # the outputs do depend on the image
    np.testing.assert_allclose(exported_boxes, boxes, atol=0.01)
    np.testing.assert_allclose(exported_scores, scores, rtol=1e-3, atol=1e-6)


def test_every_weight_gets_a_gradient_and_boxes_stay_float32_under_autocast():
    network = Yolo(parse_yolo("msf-yolo+dysample=gated+c4f+dwcdetect+mpsa"), 2).place(torch.device("cpu"))
    with torch.autocast("cpu", torch.bfloat16):
        prediction = network.predict(255 * torch.rand(2, 3, 32, 64))
    (prediction.boxes.square().sum() + prediction.logits.sum()).backward()
    assert prediction.boxes.dtype == prediction.logits.dtype == prediction.bins.dtype == torch.float32
    assert [level[:3] for level in prediction.levels] == [(4, 8, 16), (8, 4, 8), (16, 2, 4), (32, 1, 2)]
    assert all(weight.grad is not None for weight in network.parameters() if weight.requires_grad)


def test_a_box_is_each_sides_expected_distance_from_its_cell():
    network = Yolo(parse_yolo("yolo11n"), 1).eval()
    bins = torch.full((4, BINS), -100.0)
    bins[0, 1] = bins[1, 2] = bins[2, 3] = bins[2, 4] = bins[3, 15] = 0
    for level in network.head.levels:
        level.regress.weight.data.zero_(), level.regress.bias.data.copy_(bins.flatten())
    boxes = network.predict(torch.zeros(1, 3, 32, 64)).boxes[0]
    assert boxes[9].tolist() == pytest.approx(
        [12 - 8, 12 - 16, 12 + 28, 12 + 120]
    )  # stride 8, row 1, column 1
    assert boxes[-1].tolist() == pytest.approx([48 - 32, 16 - 64, 48 + 112, 16 + 480])
