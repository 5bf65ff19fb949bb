import cv2
import numpy as np
import pytest
import torch
from scipy.ndimage import map_coordinates
from scipy.special import expit
from support.equations import conv, convolve, random_map, run, scrambled
from torch import nn

from skyspeck.nn.yolo.msf import OFFSET_GROUPS, Difm, DySample, Ilff, Unshuffle, UnshuffleDown


def cam(module, x):
    narrow, _, widen = module.weigh
    pooled = (x.mean((1, 2), keepdims=True), x.max((1, 2), keepdims=True))
    return x * expit(sum(convolve(widen, convolve(narrow, part).clip(min=0)) for part in pooled))


def sam(module, x):
    return x * expit(convolve(module.weigh, np.stack([x.mean(0), x.max(0)])))


def test_unshuffling_loses_nothing():
    module, x = scrambled(Unshuffle(3, 12)), random_map(3, 6, 10)
    module.weight.copy_(torch.eye(12).reshape(12, 3, 2, 2))  # a 1x1 that passes all 4C channels on
    assert np.array_equal(nn.PixelShuffle(2)(torch.tensor(run(module, x))), x)


def test_unshuffle_downsampling_is_a_1x1_over_the_papers_sub_maps():
    module, x = scrambled(UnshuffleDown(3, 4)), random_map(3, 6, 8)
    dense, unshuffle, norm, silu = module
    f = conv(dense, x)
    joined = np.concatenate([f[:, 0::2, 0::2], f[:, 0::2, 1::2], f[:, 1::2, 0::2], f[:, 1::2, 1::2]])
    pointwise = nn.Conv2d(16, 4, 1, bias=False)
    pointwise.weight = nn.Parameter(unshuffle.weight.permute(0, 2, 3, 1).reshape(4, 16, 1, 1), False)
    np.testing.assert_allclose(run(module, x), conv((pointwise, norm, silu), joined), atol=1e-9)


@pytest.mark.parametrize("gated", [False, True])
def test_dysample_with_zero_offsets_is_bilinear_upsampling(gated):
    module, x = scrambled(DySample(8, gated)), random_map(8, 5, 7)
    module.offset.weight.zero_(), module.offset.bias.zero_()
    bilinear = [cv2.resize(plane, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR) for plane in x]
    np.testing.assert_allclose(run(module, x), bilinear, atol=1e-5)


@pytest.mark.parametrize("gated", [False, True])
def test_dysample_samples_at_the_grid_plus_the_offsets(gated):
    module, x = scrambled(DySample(8, gated)), random_map(8, 5, 7)
    reach = 0.5 * expit(convolve(module.gate, x)) if gated else 0.25
    offsets = (reach * convolve(module.offset, x)).reshape(OFFSET_GROUPS, 2, 2, 2, 5, 7)
    rows, columns = np.indices((5, 7))
    expected = np.empty((8, 10, 14))
    for channel, i, j in np.ndindex(8, 2, 2):
        dx, dy = offsets[channel // 2, :, i, j]
        grid_y, grid_x = ((-(2 - 1) + 2 * index) / (2 * 2) for index in (i, j))
        points = [rows + grid_y + dy, columns + grid_x + dx]
        expected[channel, i::2, j::2] = map_coordinates(x[channel], points, order=1, mode="nearest")
    np.testing.assert_allclose(run(module, x), expected, atol=1e-5)


def test_dysample_keeps_the_images_of_a_batch_apart():
    module, batch = scrambled(DySample(8)), random_map(3, 8, 4, 6)
    together = module(torch.tensor(batch).contiguous(memory_format=torch.channels_last))
    np.testing.assert_allclose(together, [run(module, image) for image in batch], atol=1e-5)


def test_dysample_places_its_points_in_float32_under_autocast():
    module = DySample(4)
    nn.init.zeros_(module.offset.weight), nn.init.zeros_(module.offset.bias)
    stripes = (torch.arange(400) % 2).expand(1, 4, 2, 400).bfloat16()
    with torch.autocast("cpu", torch.bfloat16):
        row = module(stripes)[0, 0, 0, 1:-1]
    assert set(row.tolist()) == {0.25, 0.75}


def test_difm_follows_its_equations():
    module, x1, x2 = scrambled(Difm(12, 8, 6)), random_map(8, 9, 8), random_map(4, 9, 8)
    reduced = conv(module.reduce.mix, np.concatenate([x1, x2]))
    assert [depthwise[0].weight.shape for depthwise, _ in module.scales] == [(8, 1, k, k) for k in (3, 5, 7)]
    scales = sum(conv(pointwise, conv(depthwise, reduced)) for depthwise, pointwise in module.scales)
    expected = conv(module.output, cam(module.channel, reduced) + sam(module.spatial, scales))
    np.testing.assert_allclose(run(module, x1, x2), expected, atol=1e-9)


def test_ilff_follows_its_equations():
    module = scrambled(Ilff(6, 4, nn.Upsample(scale_factor=2)))
    low, high = random_map(6, 4, 5), random_map(4, 8, 10)
    merged = np.concatenate([low.repeat(2, axis=1).repeat(2, axis=2), high])
    expected = conv(module.output, cam(module.channel, merged) + sam(module.spatial, merged))
    np.testing.assert_allclose(run(module, low, high), expected, atol=1e-9)
