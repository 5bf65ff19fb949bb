import copy
from dataclasses import replace

import pytest
import torch
from support.squares import write_squares

from skyspeck.core.card import View
from skyspeck.datasets.load import load_dataset
from skyspeck.nn.presets import build_network
from skyspeck.training.feed import Feed
from skyspeck.training.learner import Learner
from skyspeck.training.recipe import recipe_for
from skyspeck.training.replay import Replayed
from skyspeck.training.team import Team

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("architecture", ["speck-n", "yolo11n", "msf-yolo", "yolofly"])
def test_replayed_steps_follow_the_rate_and_the_labels_as_plain_ones_do(tmp_path, monkeypatch, architecture):
    monkeypatch.setattr("skyspeck.training.replay.SPARE_LABELS", 0.9)  # so that crowded batches record again
    team, squares = Team(torch.device("cuda")), load_dataset(write_squares(tmp_path, images=20))
    recipe = replace(recipe_for(architecture, None, True), side=128, batch=32, frozen=0)
    network = build_network(architecture, len(squares.classes))
    replayed, plain = (Learner(copy.deepcopy(network), recipe, team) for _ in range(2))
    replayed._descend = Replayed(replayed._descent)  # as `compile` does, without its minutes of compiling
    batches = Feed(squares, View(recipe.sees, 128), recipe, team).batches()
    for step in range(8):
        plain.restore({name: tensor.cpu().contiguous() for name, tensor in replayed.state().items()})
        before, (pixels, batch) = weights(replayed), next(batches)
        if step == 6:
            batch = batch.padded(4 * len(batch.boxes) + 64)
        losses = [learner.step(pixels, batch, step / 8) for learner in (replayed, plain)]
        torch.testing.assert_close(*losses, rtol=0.05, atol=1e-3)
        moved, expected = (weights(learner) - before for learner in (replayed, plain))
        assert moved.norm() == pytest.approx(expected.norm().item(), rel=0.05)
        assert torch.cosine_similarity(moved, expected, dim=0) > 0.7


def weights(learner):
    return torch.cat([weight.detach().flatten().cpu() for weight in learner.network.parameters()])
