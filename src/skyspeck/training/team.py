"""The processes that train together: one, or those that torchrun started."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import torch
from torch import Tensor, distributed

from skyspeck.core.errors import SkyspeckError
from skyspeck.runtime.cores import usable_cores

MOST_LOADERS = 14


@dataclass(frozen=True)
class Team:
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    rank: int = 0
    size: int = 1
    loaders: int = (
        0  # processes that cut this one's batches; on a CPU the cores are better spent on the network
    )

    @property
    def leads(self) -> bool:
        """Whether this is the process that validates and writes."""
        return self.rank == 0

    def total(self, value: Tensor) -> Tensor:
        """The sum of `value` over the team."""
        if self.size > 1:
            distributed.all_reduce(value := value.clone())
        return value

    def agree(self, *values: float) -> list[float]:
        """The largest of each value over the team. It travels by CPU, so no GPU waits for it."""
        if self.size == 1:
            return list(values)
        distributed.all_reduce(largest := torch.tensor(values, dtype=torch.float64), distributed.ReduceOp.MAX)
        return largest.tolist()


def choose_device(name: str) -> torch.device:
    gpu = torch.cuda.is_available()
    if name == "auto":
        name = "cuda" if gpu else "cpu"
    if name not in ("cpu", "cuda"):
        raise SkyspeckError(f"training runs on auto, cpu or cuda, not {name!r}")
    if name == "cuda" and not gpu:
        raise SkyspeckError("torch finds no CUDA device here: use --device cpu")
    return (
        torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))) if name == "cuda" else torch.device(name)
    )


@contextmanager
def join_team(device_name: str) -> Iterator[Team]:
    device, loaders = choose_device(device_name), 0
    if device.type == "cuda":
        torch.cuda.set_device(device)
        loaders = min(MOST_LOADERS, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)) - 1)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team(device, loaders=max(loaders, 0))
        return
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    if distributed.get_rank():
        logging.getLogger("skyspeck").setLevel(logging.ERROR)  # the leader speaks for the team
    try:
        yield Team(device, distributed.get_rank(), distributed.get_world_size(), max(loaders, 0))
    finally:
        distributed.destroy_process_group()
