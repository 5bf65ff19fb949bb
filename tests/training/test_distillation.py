import pytest
import torch

from skyspeck.nn.network import Level, Prediction
from skyspeck.nn.presets import build_network
from skyspeck.training.distillation import feature_loss
from skyspeck.training.team import Team


def noise(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def loss_of(own, wanted, logits=None):
    logits = torch.zeros(4, 256, 2) if logits is None else logits
    student, teacher = (Prediction(logits, None, (Level(8, 16, 16),), features=(m,)) for m in (own, wanted))
    return feature_loss(student, teacher, Team())


@pytest.mark.parametrize("side", [16, 8])
def test_features_match_under_any_mixing_of_their_channels(side):
    own = noise(4, 5, side, side)
    mixed = 30 * torch.einsum("oc,bcyx->boyx", noise(12, 5, seed=1), own) + 7
    assert loss_of(own, mixed) < 1e-4
    assert loss_of(own, noise(4, 12, side, side, seed=2)) == pytest.approx(1, abs=0.05)


def test_a_mismatch_counts_most_where_the_teacher_sees_objects():
    own, logits = noise(4, 5, 16, 16), torch.full((4, 256, 2), -9.0)
    logits[:, :128, 0] = 9
    on_objects, beside = own.clone(), own.clone()
    on_objects[:, :, :8] += noise(4, 5, 8, 16, seed=1) / 4
    beside[:, :, 8:] += noise(4, 5, 8, 16, seed=1) / 4
    assert loss_of(own, on_objects, logits) > 10 * loss_of(own, beside, logits)


def test_the_gradient_is_the_slope_of_the_loss_though_the_map_has_none():
    own, wanted = noise(4, 5, 16, 16), noise(4, 5, 16, 16) + noise(4, 5, 16, 16, seed=1)
    (slope,) = torch.autograd.grad(loss_of(own.requires_grad_(), wanted), own)
    step = slope / slope.norm()
    fall = loss_of(own + step, wanted) - loss_of(own - step, wanted)
    assert fall.item() == pytest.approx(2 * slope.norm().item(), rel=0.02)


def test_a_dead_channel_does_no_harm():
    own = noise(4, 5, 16, 16)
    own[:, 0] = 0
    loss_of(own.requires_grad_(), noise(4, 3, 16, 16, seed=1)).backward()
    assert own.grad.abs().max() < 0.01


def test_the_presets_features_pair_up():
    pixels = 255 * torch.rand(2, 3, 64, 96)
    student, teacher = (build_network(name, 2).predict(pixels) for name in ("speck-n", "speck-s"))
    assert 0 <= feature_loss(student, teacher, Team()) < 2
