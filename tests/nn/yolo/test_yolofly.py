import math

import numpy as np
import pytest
import torch
from scipy.special import softmax
from support.equations import conv, random_map, run, scrambled
from torch import nn

from skyspeck.nn.layers import Conv
from skyspeck.nn.yolo.blocks import Separable
from skyspeck.nn.yolo.head import LevelHead
from skyspeck.nn.yolo.network import c3k2
from skyspeck.nn.yolo.spec import YoloSpec
from skyspeck.nn.yolo.yolofly import Mpsa
from skyspeck.training.overlap import aciou_loss
from skyspeck.training.recipe import recipe_for


def filters(module):
    return [tuple(layer.weight.shape) for layer in module.modules() if isinstance(layer, nn.Conv2d)]


def psa(block, x):
    (attention,), (widen, narrow) = block
    heads, cells = len(x) // 64, x[0].size
    queries, keys, values = np.split(conv(attention.embed, x, silu=False), [32 * heads, 64 * heads])
    attended = [
        v.reshape(64, cells)
        @ softmax(q.reshape(32, cells).T @ k.reshape(32, cells) / math.sqrt(32), axis=1).T
        for q, k, v in zip(*(np.split(part, heads) for part in (queries, keys, values)), strict=True)
    ]
    placed = np.reshape(attended, x.shape) + conv(attention.position, values, silu=False)
    x = x + conv(attention.project, placed, silu=False)
    return x + conv(narrow, conv(widen, x), silu=False)


def test_c4f_follows_its_figure():
    module, x = scrambled(c3k2(YoloSpec(c4f=True), 6, 8, 10, heavy=False)), random_map(6, 5, 7)
    kept, refined = np.split(conv(module.split, x), 2)
    entry, *bottlenecks = module.unit.deep
    deep = conv(entry, refined)
    for tall, wide in bottlenecks:
        deep = deep + conv(wide, conv(tall, deep))
    unit = conv(module.unit.join.mix, np.concatenate([deep, conv(module.unit.bypass, refined)]))
    np.testing.assert_allclose(
        run(module, x), conv(module.join.mix, np.concatenate([kept, refined, unit])), atol=1e-9
    )
    assert [shape[2:] for shape in filters(module) if shape[2:] != (1, 1)] == [(3, 1), (1, 3)] * 2


def test_a_separable_convolution_has_the_weight_ratio_of_equation_1():
    separable, full = (
        sum(map(math.prod, filters(layer))) for layer in (Separable(128, 64), Conv(128, 64, 3))
    )
    assert separable / full == pytest.approx(1 / 64 + 1 / 3**2)


def test_dwcdetect_changes_the_box_branch_alone():
    usual, light = (filters(LevelHead(128, 64, 10, 16, dwcdetect)) for dwcdetect in (False, True))
    assert light[:4] == [(128, 1, 3, 3), (64, 128, 1, 1), (64, 64, 3, 3), (64, 64, 1, 1)]
    assert light[2:] == usual[1:]


def test_mpsa_joins_the_bypass_and_two_chained_blocks_by_weight():
    module, x = scrambled(Mpsa(256)), random_map(256, 3, 4)
    module.fusion.copy_(torch.tensor([1.0, 2.0, 3.0], dtype=torch.float64).log())
    bypass, attended = np.split(conv(module.split, x), 2)
    once = psa(module.first, attended)
    joined = np.concatenate([0.5 * bypass, 1.0 * once, 1.5 * psa(module.second, once)])
    np.testing.assert_allclose(run(module, x), conv(module.join.mix, joined), atol=1e-9)


def loss(box, label, weight):
    return float(aciou_loss(torch.tensor(box).double(), torch.tensor(label).double(), weight))


def test_aciou_follows_equations_2_to_5():
    iou = 6 * 4 / (10 * 6 + 8 * 12 - 6 * 4)
    distance = ((5 - 8) ** 2 + (3 - 8) ** 2) / (12**2 + 14**2)
    v = 4 / math.pi**2 * (math.atan(10 / 6) - math.atan(8 / 12)) ** 2
    ciou = iou - distance - v / (1 - iou + v) * v
    assert loss([0, 0, 10, 6], [4, 2, 12, 14], 0.3) == pytest.approx(1 - ciou + 0.3 * (96 - 60) / 96)


def test_aciou_prefers_the_box_nearer_in_area_where_ciou_ties():
    # Squares that miss the label, with centres equally far from its centre and hulls of one diagonal.
    label, same_area = [-1, -1, 1, 1], [7, -1, 9, 1]
    half = -1 + (math.sqrt(10**2 + 2**2) - 8) / math.sqrt(2)
    diagonal = [8 / math.sqrt(2) - half] * 2 + [8 / math.sqrt(2) + half] * 2
    assert loss(same_area, label, 0) == pytest.approx(loss(diagonal, label, 0))
    assert loss(same_area, label, 0.5) < loss(diagonal, label, 0.5) - 0.3


@pytest.mark.parametrize(
    ("model", "optimiser", "weight"),
    [
        ("yolo11n", "sgd", 0),
        ("msf-yolo", "sgd", 0),
        ("yolofly", "adamw", 0.5),
        ("yolo11n+aciou=2", "adamw", 2),
    ],
)
def test_a_models_name_chooses_its_recipe_and_its_loss(model, optimiser, weight):
    recipe = recipe_for(model, None, on_gpu=False)
    assert (recipe.optimiser, recipe.area_weight, recipe.sees, recipe.side) == (
        optimiser,
        weight,
        "frames",
        640,
    )
