import pytest
import torch
from torch import nn

from skyspeck.nn.presets import build_network
from skyspeck.training import gradients
from skyspeck.training.gradients import QuickGradients


@pytest.fixture(autouse=True)
def every_size(monkeypatch):
    monkeypatch.setattr(gradients, "PRODUCTS_ARE_FASTER", True)
    monkeypatch.setattr(gradients, "LEAST_FILTERS", 0)
    monkeypatch.setattr(gradients, "LEAST_FLOATS", 0)
    monkeypatch.setattr(gradients, "PATCH_FLOATS", 5000)  # so that batches go in uneven parts
    torch.manual_seed(0)


DENSE = [{"kernel_size": kernel, "bias": False} for kernel in [(3, 3), (3, 1), (1, 3), (2, 2), (5, 5)]]
DEPTHWISE = [
    {"kernel_size": kernel, "groups": 4, "bias": kernel[0] == 7} for kernel in [(5, 5), (7, 7), (1, 9)]
]


@pytest.mark.parametrize("kind", DENSE + DEPTHWISE, ids=str)
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("size", [(8, 12), (7, 9), (2, 2)])
def test_a_convolution_gets_torchs_own_output_and_gradients(kind, stride, size):
    padding = [length // 2 for length in kind["kernel_size"]]
    layer = nn.Conv2d(4, kind.get("groups", 6), stride=stride, padding=padding, **kind).double()
    features = torch.randn(5, *size, 4, dtype=torch.float64).permute(0, 3, 1, 2).requires_grad_()
    plain = layer(features)
    with QuickGradients():
        quick = layer(features)
    slopes, inputs = torch.randn_like(plain), (features, *layer.parameters())

    assert type(quick.grad_fn) is not type(plain.grad_fn)
    assert torch.equal(quick, plain)
    torch.testing.assert_close(*(torch.autograd.grad(output, inputs, slopes) for output in (quick, plain)))


@pytest.mark.parametrize("stride", [1, 2])
def test_a_depthwise_layer_in_bfloat16_gets_float32_gradients_close_to_the_true_ones(stride):
    layer = nn.Conv2d(16, 16, 5, stride, 2, groups=16)
    features = torch.randn(3, 10, 12, 16).permute(0, 3, 1, 2).requires_grad_()
    plain = layer(features)
    with torch.autocast("cpu", torch.bfloat16), QuickGradients():
        rough = layer(features)
    slopes, inputs = torch.randn_like(plain), (features, *layer.parameters())

    assert rough.dtype == torch.bfloat16
    found, wanted = (torch.autograd.grad(output.float(), inputs, slopes) for output in (rough, plain))
    for ours, true in zip(found, wanted, strict=True):
        assert ours.dtype == torch.float32
        assert (ours - true).norm() < 0.02 * true.norm()


@pytest.mark.parametrize("model", ["speck-n", "yolofly", "yolo11n+unshuffle+difm"])
def test_a_whole_network_gets_torchs_own_gradients(model):
    network = build_network(model, 3).place(torch.device("cpu")).double()
    pixels = 255 * torch.rand(3, 64, 96, 3, dtype=torch.float64).permute(0, 3, 1, 2)
    weights = [weight for weight in network.parameters() if weight.requires_grad]

    def slopes():
        prediction = network.predict(pixels)
        return torch.autograd.grad(prediction.logits.square().mean() + prediction.boxes.mean(), weights)

    plain = slopes()
    with QuickGradients():
        quick = slopes()
    torch.testing.assert_close(quick, plain)
