"""A network in training: its optimisers, its averaged weights, and one step."""

import copy
from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from skyspeck.nn.network import Network
from skyspeck.training.batch import Batch
from skyspeck.training.gradients import QuickGradients, gradients_are_slow
from skyspeck.training.loss import detection_loss
from skyspeck.training.optimiser import make_optimisers, rate_share
from skyspeck.training.precision import working_type
from skyspeck.training.recipe import Recipe
from skyspeck.training.replay import Replayed
from skyspeck.training.team import Team

GRADIENT_LIMIT = 10.0


class Objective(nn.Module):
    """From a batch to its loss terms, as one module, which is what DistributedDataParallel wraps."""

    def __init__(self, network: Network, recipe: Recipe, team: Team, teacher: Network | None = None) -> None:
        super().__init__()
        self.network, self.recipe, self.team = network, recipe, team
        faster = partial(torch.compile, dynamic=False) if recipe.compile else lambda function: function
        self.predict = faster(network.predict)
        self.quick = gradients_are_slow(team.device) and not recipe.compile
        self.mixed = working_type(team.device, recipe) == torch.bfloat16
        self.teach = faster(teacher.place(team.device).eval().predict) if teacher else None

    def forward(self, pixels: Tensor, batch: Batch) -> Tensor:
        precision = torch.autocast(self.team.device.type, torch.bfloat16, enabled=self.mixed)
        with precision, QuickGradients() if self.quick else nullcontext():
            with torch.no_grad():
                lesson = self.teach(pixels) if self.teach else None
            prediction = self.predict(pixels)
        return detection_loss(prediction, batch, self.recipe, self.team, lesson)


class Learner:
    def __init__(self, network: Network, recipe: Recipe, team: Team, teacher: Network | None = None) -> None:
        self.recipe, self.steps = recipe, 0
        self.network = network.place(team.device).train()
        self.averaged = copy.deepcopy(network).eval().requires_grad_(False)
        for layer in network.early_layers(recipe.frozen):
            layer.eval().requires_grad_(False)
        self.optimisers = make_optimisers(network, recipe)
        self.objective: nn.Module = Objective(network, recipe, team, teacher)
        if team.size > 1:
            self.objective = DistributedDataParallel(self.objective)
        self._live, self._smooth = (
            [tensor for tensor in model.state_dict().values() if tensor.is_floating_point()]
            for model in (self.network, self.averaged)
        )
        self._weights = list(network.parameters())
        replays = recipe.compile and team.device.type == "cuda" and team.size == 1
        self._descend = Replayed(self._descent) if replays else self._descent

    def step(self, pixels: Tensor, batch: Batch, progress: float) -> Tensor:
        """Learn from one batch, `progress` of the way through the run. Returns the loss terms."""
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"].fill_(group["peak"] * rate_share(self.recipe, progress))
        terms = self._descend(pixels, batch)
        self.steps += 1
        # The average spans a fixed share of the steps so far, so it suits a run of any length.
        torch._foreach_lerp_(self._smooth, self._live, 1 / (1 + self.recipe.average * self.steps))
        return terms

    def _descent(self, pixels: Tensor, batch: Batch) -> Tensor:
        terms = self.objective(pixels, batch)
        # SGD feels the size of the loss, and the YOLO recipes give its rate for a sum over the images.
        (terms.sum() * (self.recipe.batch if self.recipe.optimiser == "sgd" else 1)).backward()
        nn.utils.clip_grad_norm_(self._weights, GRADIENT_LIMIT, foreach=True)
        for optimiser in self.optimisers:
            optimiser.step()
            optimiser.zero_grad()
        return terms.detach()

    def state(self) -> dict[str, Tensor]:
        """All that a later `restore` needs, under names that do not depend on the order of the weights."""
        tensors = {"steps": torch.tensor(self.steps)}
        for prefix, model in (("live", self.network), ("averaged", self.averaged)):
            tensors |= {f"{prefix}/{name}": tensor for name, tensor in model.state_dict().items()}
        for name, weight in self.network.named_parameters():
            for optimiser in self.optimisers:
                tensors |= {
                    f"moment/{name}/{key}": value for key, value in optimiser.state.get(weight, {}).items()
                }
        return tensors

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        self.steps = int(tensors["steps"])
        self.network.load_state_dict(under(tensors, "live"))
        self.averaged.load_state_dict(under(tensors, "averaged"))
        names = {weight: name for name, weight in self.network.named_parameters()}
        for optimiser in self.optimisers:
            weights = [weight for group in optimiser.param_groups for weight in group["params"]]
            moments = {
                index: _laid_out_as(weight, under(tensors, f"moment/{names[weight]}"))
                for index, weight in enumerate(weights)
            }
            optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})


def _laid_out_as(weight: Tensor, moments: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Files hold tensors row by row, but a fused optimiser needs each moment in its weight's layout."""
    return {
        key: torch.empty_like(weight).copy_(moment) if moment.shape == weight.shape else moment
        for key, moment in moments.items()
    }


def under(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    """The tensors named `prefix/NAME`, by NAME."""
    return {
        name.removeprefix(f"{prefix}/"): t for name, t in tensors.items() if name.startswith(f"{prefix}/")
    }
