"""Muon: momentum whose step is orthogonalised, so that every direction of a layer learns at one pace.

torch's own takes only matrices, and always computes in bfloat16, which most CPUs emulate slowly.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan's quintic, which drives singular values towards 1
ITERATIONS = 5
ADAM_SIZED = 0.2  # the usual RMS of an Adam step, so that both take one learning rate


def orthogonalised(matrices: Tensor, kind: torch.dtype = torch.float32) -> Tensor:
    """`[count, rows, columns]` with the same singular vectors, and singular values near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT, kind).mT
    x = (matrices / matrices.norm(dim=(1, 2), keepdim=True).clip(min=1e-12)).to(kind)
    a, b, c = NEWTON_SCHULZ
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.float()


class Muon(torch.optim.Optimizer):
    def __init__(self, groups: Iterable[dict[str, Any]], momentum: float, kind: torch.dtype) -> None:
        super().__init__(groups, {"momentum": momentum})
        self.kind = kind

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)  # layers of one shape go through the iteration together
            for weight in group["params"]:
                by_shape[weight.shape].append(weight)
            for weights in by_shape.values():
                gradients = torch.stack([weight.grad for weight in weights]).flatten(2)
                state = self.state[weights[0]]
                if not state:
                    state["velocity"] = torch.zeros_like(gradients)
                velocity = state["velocity"].lerp_(gradients, 1 - group["momentum"])
                steps = orthogonalised(gradients.lerp_(velocity, group["momentum"]), self.kind)
                size = group["lr"] * ADAM_SIZED * max(steps.shape[1:]) ** 0.5
                torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
                torch._foreach_sub_(weights, (steps * size).reshape(-1, *weights[0].shape).unbind())
