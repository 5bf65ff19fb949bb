"""What a network costs: parameters, operations and memory, in all and by layer."""

import copy
import weakref
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from skyspeck.core.cost import COST_SIDE, Cost, LayerCost
from skyspeck.nn.network import Network

PRODUCTS = {"matmul", "__matmul__", "linear"}


class Meter(TorchFunctionMode):
    """Adds up the operations of a pass, and follows how many bytes its tensors hold.

    torch's own FlopCounterMode gives the same count, but loads the compiler first, which takes seconds.
    """

    def __init__(self) -> None:
        super().__init__()
        self.operations = self.peak_bytes = 0
        self.alive: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()

    def __torch_function__(self, func: Callable, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if func.__name__ == "conv2d":
            self.operations += 2 * result.numel() * args[1][0].numel()
        elif func.__name__ in PRODUCTS:
            self.operations += 2 * result.numel() * args[0].shape[-1]
        if isinstance(result, Tensor):
            self.alive.add(result.untyped_storage())
            self.peak_bytes = max(self.peak_bytes, sum(storage.nbytes() for storage in self.alive))
        return result


def count_parameters(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


def measure_cost(network: Network, side: int = COST_SIDE) -> Cost:
    """The cost of one square image. A layer is an outermost module that the network calls."""
    network = copy.deepcopy(network).float().place(torch.device("cpu")).eval()
    names = {module: name for name, module in network.named_modules() if name}
    meter, layers = Meter(), []
    started: list[int] = []  # the operations counted before each module that is now running

    def leave(module: nn.Module, inputs: Any, output: Any) -> None:
        gflops = (meter.operations - started.pop()) / 1e9
        if not started:
            shape = tuple(output.shape[1:]) if isinstance(output, Tensor) else ()
            kind = getattr(module, "kind", type(module).__name__)
            layers.append(LayerCost(names[module], kind, shape, count_parameters(module), gflops))

    for module in names:
        module.register_forward_pre_hook(lambda *_: started.append(meter.operations))
        module.register_forward_hook(leave)
    with torch.no_grad(), meter:
        network(torch.zeros(1, side, side, 3, dtype=torch.uint8))
    parameters = count_parameters(network)
    return Cost(parameters, meter.operations / 1e9, (4 * parameters + meter.peak_bytes) / 1e6, tuple(layers))
