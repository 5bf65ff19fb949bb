"""Run as a script under torchrun, this takes one step and saves the weights."""

import subprocess
import sys
from pathlib import Path

import torch

from skyspeck.core.card import View
from skyspeck.datasets.load import load_dataset
from skyspeck.nn.checkpoint import read_tensors, write_tensors
from skyspeck.nn.presets import build_network
from skyspeck.training.feed import Feed
from skyspeck.training.learner import Learner
from skyspeck.training.recipe import Recipe
from skyspeck.training.team import Team, join_team


def change_in_one_step(data, team):
    torch.manual_seed(0)
    recipe = Recipe(side=64, batch=5, optimiser="sgd", rate=0.1, decay=0, warm_up=0, frozen=0, bfloat16=False)
    learner = Learner(build_network("speck-n", 2), recipe, team)
    learner.network.eval()  # freezes the statistics of BatchNorm, which each process gathers alone
    before = torch.nn.utils.parameters_to_vector(
        weight.contiguous() for weight in learner.network.parameters()
    )
    learner.step(*next(Feed(load_dataset(data), View(frame_size=128), recipe, team).batches()), progress=0)
    return torch.cat([weight.flatten() for weight in learner.network.parameters()]).detach() - before.detach()


def test_two_processes_take_the_step_of_one_with_the_joint_batch(tmp_path):
    from support.squares import write_squares

    data = write_squares(tmp_path / "data")
    launch = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    local = ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run(
        [sys.executable, *launch, *local, __file__, data, tmp_path / "step"], check=True, timeout=200
    )
    together, alone = read_tensors(tmp_path / "step")[0]["change"], change_in_one_step(data, Team())
    assert alone.norm() > 0.01
    assert (together - alone).norm() < 1e-3 * alone.norm()


if __name__ == "__main__":
    with join_team("cpu") as pair:
        change = change_in_one_step(Path(sys.argv[1]), pair)
        if pair.leads:
            write_tensors(Path(sys.argv[2]), {"change": change}, {"skyspeck": ""})
