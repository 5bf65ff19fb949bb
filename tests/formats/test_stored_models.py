"""Files that released versions wrote must open whole in every later one.

Each archive holds a speck-n run that was interrupted after one step, its data, and the network's output on a
fixed image. The weights repeat a short pattern, so that the archive is small.
"""

import tarfile
from pathlib import Path

import numpy as np
import pytest

import skyspeck
from skyspeck.runtime.models import open_model
from skyspeck.training.record import Record


@pytest.fixture(params=sorted(Path(__file__).parent.glob("version*.tar.xz")), ids=lambda path: path.name)
def stored(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.mark.parametrize("name", ["model.onnx", "model.safetensors"])
def test_a_stored_model_gives_the_output_that_it_gave(stored, name):
    runner, expected = open_model(stored / "run" / name, "cpu"), np.load(stored / "expected.npz")
    boxes, scores = runner(expected["images"])
    np.testing.assert_allclose(boxes, expected["boxes"], atol=0.01)
    np.testing.assert_allclose(scores, expected["scores"], rtol=1e-3)
    assert (runner.card.classes, runner.card.terms) == (("red", "blue"), ("For tests.",))


def test_a_stored_checkpoint_resumes(stored):
    trained = skyspeck.train(stored / "data", out=stored / "run", resume=True)
    assert trained.finished and trained.history[0]["step"] < trained.history[-1]["step"]
    assert trained.card.terms == ("For tests.",)


def test_a_stored_run_gains_no_calm_end(stored):
    assert Record.load(stored / "run" / "checkpoint.safetensors")[0].recipe.calm == 0
