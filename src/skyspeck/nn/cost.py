"""What a network costs: parameters and floating-point operations, in all and by layer."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from skyspeck.core.cost import COST_SIDE, Cost, LayerCost
from skyspeck.nn.network import Network


def count_parameters(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


def measure_cost(network: Network, side: int = COST_SIDE) -> Cost:
    """The cost of one square image. A layer is an outermost module that the network calls."""
    names = {module: name for name, module in network.named_modules() if name}
    counter = FlopCounterMode(display=False)
    started: list[int] = []  # the operations counted before each module that is now running
    layers = []

    def enter(module: nn.Module, inputs: Any) -> None:
        started.append(counter.get_total_flops())

    def leave(module: nn.Module, inputs: Any, output: Any) -> None:
        gflops = (counter.get_total_flops() - started.pop()) / 1e9
        if not started:
            shape = tuple(output.shape[1:]) if isinstance(output, Tensor) else ()
            layers.append(
                LayerCost(names[module], type(module).__name__, shape, count_parameters(module), gflops)
            )

    hooks = [module.register_forward_pre_hook(enter) for module in names]
    hooks += [module.register_forward_hook(leave) for module in names]
    was_training = network.training
    try:
        with torch.no_grad(), counter:
            network.eval().predict(torch.zeros(1, 3, side, side, device=next(network.parameters()).device))
    finally:
        network.train(was_training)
        for hook in hooks:
            hook.remove()
    return Cost(count_parameters(network), counter.get_total_flops() / 1e9, tuple(layers))
