import csv
import errno
import pickle
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from support.squares import QUICK, write_squares, write_untrained

import skyspeck
from skyspeck.nn.checkpoint import load_model
from skyspeck.training import budget, loop, validation
from skyspeck.training.feed import Feed
from skyspeck.training.start import starting_network


class KilledError(Exception):
    pass


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_squares(tmp_path_factory.mktemp("squares"))


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    return write_untrained(tmp_path_factory.mktemp("start") / "start.safetensors")


def at_step(number, action):
    """A progress callback that does `action` after that many steps."""
    steps = []

    def progress(task, done, total):
        if task.startswith("training"):
            steps.append(done)
            if len(steps) == number:
                action()

    return progress


def test_the_budget_covers_a_finish_that_slow_validation_makes_long(data, start, tmp_path, monkeypatch):
    clock, detect = SimpleNamespace(now=(began := time.monotonic())), validation.detect_dataset

    def slowly(*arguments):
        clock.now += 30
        return detect(*arguments)

    def tick(task, done, total):
        clock.now += 15 * task.startswith("training")

    monkeypatch.setattr(budget, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(validation, "detect_dataset", slowly)
    monkeypatch.setattr("skyspeck.training.run.seconds_to_finish", lambda *_: 10.0)  # it times the real CPU
    skyspeck.train(data, model=start, minutes=10, out=tmp_path, settings=QUICK, progress=tick)
    assert 450 < clock.now - began < 600


def test_the_bundled_model_is_fine_tuned_to_new_classes(cli, data, tmp_path):
    outcome = cli("train", data, "--epochs", 40, "--set", "side=96", "--set", "batch=4")
    assert (outcome.status, outcome.stdout.strip()) == (0, str(Path("runs/train/model.onnx")))
    assert (
        outcome.stderr.index("non-commercial") < outcome.stderr.index("speck-n") < outcome.stderr.index("AP")
    )

    detector = skyspeck.Detector("runs/train/model.onnx")
    assert detector.card.classes == ("red", "blue") and "VisDrone" in detector.card.terms[0]
    assert detector.card == load_model(Path("runs/train/model.safetensors"))[1]
    unseen = write_squares(tmp_path / "unseen", seed=1)
    assert skyspeck.evaluate(unseen, model="runs/train/model.onnx").ap50 > 0.8
    rows = list(csv.DictReader(Path("runs/train/history.csv").read_text().splitlines()))
    assert float(rows[-1]["box_loss"]) < float(rows[0]["box_loss"]) and Path("runs/train/curves.png").exists()
    assert "exists" in cli("train", data, "--out", "runs/train").stderr


def test_a_killed_run_resumes_to_the_same_weights(data, start, tmp_path, monkeypatch):
    run = {"model": start, "epochs": 2, "settings": QUICK | {"calm": 0.7}}  # calm between the two kills
    unbroken = skyspeck.train(data, out=tmp_path / "unbroken", **run)
    monkeypatch.setattr(loop, "SAVE_EVERY", 0)

    def kill():
        raise KilledError

    with pytest.raises(KilledError):
        skyspeck.train(data, out=tmp_path / "broken", progress=at_step(4, kill), **run)

    def fill_disk(path, contents):
        with path.open("wb") as file:
            file.write(contents[:1000])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        fault = at_step(3, lambda: patch.setattr(Path, "write_bytes", fill_disk))
        skyspeck.train(data, out=tmp_path / "broken", resume=True, progress=fault)

    resumed = skyspeck.train(data, out=tmp_path / "broken", resume=True, **run)
    (first, first_card), (second, second_card) = load_model(unbroken.weights), load_model(resumed.weights)
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)
    assert first_card == second_card


def test_the_end_of_a_run_is_calm(data, start, tmp_path, monkeypatch):
    mixups, cut = [], Feed.__getitem__
    monkeypatch.setattr(Feed, "__getitem__", lambda feed, n: mixups.append(feed.recipe.mixup) or cut(feed, n))
    skyspeck.train(data, model=start, epochs=1, out=tmp_path, settings=QUICK | {"calm": 0.3, "mixup": 0.5})
    calm = int(0.3 * len(mixups))
    assert calm > 0 and mixups == [0.5] * (len(mixups) - calm) + [0] * calm


def test_ctrl_c_leaves_a_model_and_a_run_that_resumes_only_as_it_began(data, start, tmp_path):
    press = at_step(2, lambda: signal.raise_signal(signal.SIGINT))
    trained = skyspeck.train(data, model=start, minutes=30, out=tmp_path, settings=QUICK, progress=press)
    assert not trained.finished and trained.history[-1]["step"] == 3
    assert skyspeck.Detector(trained.model).card.terms == ()
    with pytest.raises(skyspeck.SkyspeckError, match="other labels"):
        skyspeck.train(write_squares(tmp_path / "other", seed=1), out=tmp_path, resume=True)
    with pytest.raises(skyspeck.SkyspeckError, match="keeps its budget"):
        skyspeck.train(data, out=tmp_path, resume=True, minutes=60)


def test_a_teacher_passes_on_its_terms(data, start, tmp_path):
    teacher = write_untrained(tmp_path / "teacher.safetensors", terms=("Teaching only.",))
    trained = skyspeck.train(
        data, model=start, teacher=teacher, terms="Mine.", epochs=0.5, out=tmp_path, settings=QUICK
    )
    assert trained.card.terms == ("Teaching only.", "Mine.")
    assert trained.history[-1]["teacher_loss"] > 0


def test_a_run_that_diverges_says_so_and_writes_no_model(data, start, tmp_path):
    with pytest.raises(skyspeck.SkyspeckError, match="finite"):
        skyspeck.train(data, model=start, epochs=1, out=tmp_path, settings=QUICK | {"rate": 1e30})
    assert not list(tmp_path.iterdir())


def test_known_classes_keep_what_they_learned(start):
    parent, _ = load_model(start)
    network, _ = starting_network(start, ("green", "Blue", "white"))
    for old, new in zip(parent.classifiers(), network.classifiers(), strict=True):
        assert len(new.weight) == 3 and torch.equal(new.weight[1], old.weight[1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--minutes", 1, "--epochs", 1], "not both"),
        (["--minutes", 0], "above 0"),
        (["--model", "speck-xl"], "speck-n"),
        (["--model", "model.onnx"], "model.safetensors"),
        (["--model", "weights.pt"], "is a pickle"),
        (["--set", "speed=1"], "no setting"),
        (["--recipe", "mine"], "no recipe"),
        (["--device", "abacus"], "cpu or cuda"),
        (["--resume"], "no run to resume"),
    ],
)
def test_a_mistake_gets_one_line(cli, data, arguments, cause):
    Path("weights.pt").write_bytes(pickle.dumps({"model": 1}))
    Path("model.onnx").touch()
    outcome = cli("train", data, *arguments)
    assert outcome.status == 2 and cause in outcome.stderr.splitlines()[-1]
    assert not Path("runs").exists()
