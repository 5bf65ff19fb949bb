"""Which optimiser moves which weights, and how fast over the run."""

import math
from collections import defaultdict

import torch
from torch.optim import Optimizer

from skyspeck.nn.network import Network
from skyspeck.training.muon import Muon
from skyspeck.training.precision import working_type
from skyspeck.training.recipe import Recipe

NARROWEST_FOR_MUON = 24  # thinner layers (depthwise filters, the outputs) have too few directions to even out
FINAL_RATE = 0.01
STEP_EPOCHS, STEP_FACTOR = 10, 0.9


def make_optimisers(network: Network, recipe: Recipe) -> list[Optimizer]:
    """Each group carries its `peak` rate. Biases and normalisation layers do not decay.

    Rates are tensors, and on a GPU nothing is read back, so that a step can be recorded as a CUDA graph.
    """
    device = next(network.parameters()).device
    on_gpu = device.type == "cuda"
    outputs = {id(layer.weight) for layer in network.classifiers()}
    sorted_weights = defaultdict(list)
    for name, weight in network.named_parameters():
        if weight.requires_grad:
            wide = weight.ndim > 1 and min(len(weight), weight[0].numel()) >= NARROWEST_FOR_MUON
            by_muon = (
                recipe.optimiser == "muon" and wide and weight.shape[1] > 1 and id(weight) not in outputs
            )
            peak = recipe.rate * (recipe.trunk_rate if name.startswith("trunk.") else 1)
            sorted_weights[by_muon, peak, recipe.decay if weight.ndim > 1 else 0.0].append(weight)
    groups = defaultdict(list)
    for (by_muon, peak, decay), weights in sorted_weights.items():
        rate = torch.tensor(peak, device=device)
        groups[by_muon].append({"params": weights, "lr": rate, "peak": peak, "weight_decay": decay})
    if recipe.optimiser == "sgd":
        return [
            torch.optim.SGD(
                groups[False], momentum=recipe.momentum, nesterov=recipe.momentum > 0, fused=on_gpu
            )
        ]
    adam = torch.optim.AdamW(groups[False], betas=(recipe.momentum, 0.99), fused=True, capturable=on_gpu)
    if not groups[True]:
        return [adam]
    return [adam, Muon(groups[True], recipe.momentum, working_type(device, recipe))]


def rate_share(recipe: Recipe, progress: float) -> float:
    """The learning rate as a share of its peak. A recipe's whole schedule is fitted into any budget."""
    warmed = min(1.0, 0.05 + progress / recipe.warm_up) if recipe.warm_up else 1.0
    if recipe.schedule == "steps":
        return warmed * STEP_FACTOR ** math.floor(progress * recipe.epochs / STEP_EPOCHS)
    return warmed * (1 - (1 - FINAL_RATE) * progress)
