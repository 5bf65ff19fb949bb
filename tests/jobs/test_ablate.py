import csv
import signal

import pytest
from PIL import Image
from support.blobs import scene

import skyspeck
from skyspeck.nn.checkpoint import save_model

SETTINGS = {"side": 64, "batch": 2, "patience": 0}
ROWS = "yolo11n+mpsa+c4f,yolo11n"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for split, left in (("train", 8), ("train", 24), ("val", 16)):
        for part in ("images", "labels"):
            (folder / split / part).mkdir(parents=True, exist_ok=True)
        Image.fromarray(scene(64, 64, [[left, 16, left + 32, 48]])).save(
            folder / split / "images" / f"{left}.png"
        )
        (folder / split / "labels" / f"{left}.txt").write_text(f"0 {(left + 16) / 64} 0.5 0.5 0.5")
    (folder / "data.yaml").write_text("train: train/images\nval: val/images\nnames: [red]")
    return folder


def save_weights(network, card, training, validation, folder):
    """The end of a run without its INT8 export, which is slow and which an ablation does not read."""
    save_model(network, card, folder / "model.safetensors")


def test_an_interrupted_ablation_goes_on_where_it_stopped(data, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("skyspeck.training.ablation.TIMING_ROUNDS", 1)
    monkeypatch.setattr("skyspeck.training.run.write_models", save_weights)
    folder, steps = tmp_path / "runs" / "ablate-yolofly", []

    def stop_in_the_second_row(task, done, total):
        if task.startswith("training") and (folder / "yolo11n+c4f+mpsa" / "scores.json").exists():
            steps.append(done)
            if len(steps) == 1:
                signal.raise_signal(signal.SIGINT)

    first = skyspeck.ablate(
        "yolofly", data, epochs=4, rows=ROWS, settings=SETTINGS, progress=stop_in_the_second_row
    )
    assert not first.finished and [row.model for row in first.rows] == ["yolo11n+c4f+mpsa"]
    written = (folder / "yolo11n+c4f+mpsa" / "model.safetensors").stat().st_mtime_ns

    options = ["--rows", ROWS, *(f"--set={name}={value}" for name, value in SETTINGS.items())]
    status, stdout, _ = cli("ablate", "yolofly", data, "--epochs", 4, *options)
    assert status == 0 and "(22.56)" in stdout
    assert (folder / "yolo11n+c4f+mpsa" / "model.safetensors").stat().st_mtime_ns == written
    with (folder / "table.csv").open() as file:
        table = list(csv.DictReader(file))
    assert [(row["model"], row["epochs"], row["published_gflops"]) for row in table] == [
        ("yolo11n+c4f+mpsa", "4.0", "5.8"),
        ("yolo11n", "4.0", "6.5"),
    ]
    assert all(float(row[name]) > 0 for row in table for name in ("gflops", "latency_ms", "memory_mb"))

    for change, cause in (
        (["--epochs", 5], "another budget"),
        (["--epochs", 4, "--set=seed=1"], "another recipe"),
    ):
        status, _, stderr = cli("ablate", "yolofly", data, *change, *options)
        assert status == 2 and cause in stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["yolo"], "msf-yolo or yolofly"),
        (["yolofly", "--rows", "yolo11n,yolo11n+c5f"], "not a switch"),
        (["yolofly", "--set", "area_weight=1"], "aciou="),
        (["yolofly", "--protocol", "kitti"], "coco"),
        (["yolofly", "--test", "nowhere"], "nowhere"),
        (["yolofly", "--minutes", 1, "--epochs", 1], "not both"),
        (["yolofly", "--out", "."], "table.md exists"),
    ],
)
def test_a_mistake_is_refused_before_any_training(data, cli, tmp_path, arguments, cause):
    (tmp_path / "table.md").write_text("someone's notes")
    status, _, stderr = cli("ablate", arguments[0], data, *arguments[1:])
    assert status == 2 and cause in stderr
    assert [path.name for path in tmp_path.iterdir()] == ["table.md"]
