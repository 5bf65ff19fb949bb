from dataclasses import replace

import pytest
import torch
from support.squares import write_squares

from skyspeck.core.card import View
from skyspeck.datasets.load import load_dataset
from skyspeck.nn.presets import build_network
from skyspeck.training.feed import Feed
from skyspeck.training.learner import Learner
from skyspeck.training.precision import working_type
from skyspeck.training.recipe import Recipe
from skyspeck.training.team import Team


def pretend_native(monkeypatch, native=True):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})


@pytest.mark.parametrize(
    ("native", "settings", "kind"),
    [
        (True, {}, torch.bfloat16),
        (False, {}, torch.float32),
        (True, {"bfloat16": "false"}, torch.float32),
        (True, {"compile": "true"}, torch.float32),
    ],
)
def test_a_cpu_trains_in_bfloat16_only_where_that_is_faster(monkeypatch, native, settings, kind):
    pretend_native(monkeypatch, native)
    assert working_type(torch.device("cpu"), Recipe().changed(settings)) == kind


@pytest.mark.parametrize("model", ["speck-n", "msf-yolo"])
def test_a_step_in_bfloat16_keeps_float32_weights_and_nearly_the_same_loss(tmp_path, monkeypatch, model):
    pretend_native(monkeypatch)
    data, recipe = load_dataset(write_squares(tmp_path, images=3)), Recipe(side=64, batch=4)

    def first_loss(recipe):
        torch.manual_seed(0)
        learner = Learner(build_network(model, 2), recipe, Team())
        losses = learner.step(*next(Feed(data, View(frame_size=128), recipe, Team()).batches()), progress=0.5)
        weights = list(learner.network.parameters())
        assert all(weight.dtype == torch.float32 and weight.isfinite().all() for weight in weights)
        return losses.sum().item()

    rough, exact = first_loss(recipe), first_loss(replace(recipe, bfloat16=False))
    assert rough != exact
    assert rough == pytest.approx(exact, rel=0.1)
