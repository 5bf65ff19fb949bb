"""Small networks for tests of export and of the engines."""

import functools

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from skyspeck.core.card import Card
from skyspeck.nn.export.agreement import made_up_images
from skyspeck.nn.export.graph import trace
from skyspeck.nn.layers import Conv
from skyspeck.nn.network import Network, Prediction
from skyspeck.nn.speck import Head

CARD = Card("tiny", ("röd", "蓝 <b>&"), threshold=0.3, terms=("For tests.",))


class Tiny(Network):
    """One of each thing that speck has: a stem, a depthwise layer, upsampling, a sum and a head."""

    def __init__(self, activation):
        super().__init__()
        conv = functools.partial(Conv, activation=activation)
        self.fine = nn.Sequential(conv(3, 8, 3, 2), conv(8, 16, 3, 2), conv(16, 16, 3, 2, groups=16))
        self.coarse = Conv(16, 16, 3, 2, activation=nn.Identity)
        self.head = Head(16, len(CARD.classes), stride=8, depth=1)

    def predict(self, pixels):
        fine = self.fine((pixels - 114) / 58)
        logits, boxes, level = self.head(
            (fine + functional.interpolate(self.coarse(fine), scale_factor=2)).relu()
        )
        return Prediction(logits, boxes, (level,))


def awaken(network):
    """Untrained, a network's signal dies out and any export agrees with it. This lets the image through."""
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
            nn.init.constant_(layer.weight, 0.5)  # at 1, a deep random network blows up rounding errors
            nn.init.constant_(layer.bias, 0.5)
    with torch.no_grad():
        network.train()(torch.from_numpy(np.stack([image[:160, :224] for image in made_up_images()])))
    return network.eval()


def tiny_network(activation=nn.ReLU):
    torch.manual_seed(0)
    network = Tiny(activation)
    nn.init.normal_(network.head.classify.weight, std=0.3)
    nn.init.constant_(network.head.classify.bias, -2)
    nn.init.normal_(network.head.regress.weight, std=0.1)
    return awaken(network)


@functools.cache
def tiny_graph():
    return trace(tiny_network(), CARD)
