import importlib
import inspect
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.labelled import on_disk, voc_xml

import skyspeck
from skyspeck.cli.app import COMMANDS

PHOTO = Path(__file__).parents[2] / "examples/flight/rendered_0001.jpg"
URL = "https://pilot:SEC RET@drone.example/live?key=SECRET"


@pytest.mark.parametrize(
    "arguments",
    [
        [URL],
        ["info", URL],
        ["track", "a.mp4", URL],
        ["locate", PHOTO, 1, URL],
        ["compare", URL, "aerial", PHOTO],
        ["detect", PHOTO, f"--model={URL}"],
        *(["detect", PHOTO, option, URL] for option in ("--model", "--terrain", "--conf", "--classes")),
    ],
)
def test_a_url_in_the_wrong_place_keeps_its_password(cli, arguments):
    status, stdout, stderr = cli(*arguments)
    assert status == 2 and stderr.startswith("error: ")
    assert "SEC" not in stdout + stderr and "pilot" not in stderr


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["detcet"], "Did you mean 'detect'?"),
        (["detect"], "see skyspeck detect --help"),
        (["detect", PHOTO, "--modle", "thermal"], "--model"),
        (["detect", PHOTO, "--conf", "high"], "--conf"),
    ],
)
def test_a_mistaken_call_gets_one_line(cli, arguments, advice):
    status, stdout, stderr = cli(*arguments)
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert advice in stderr


def test_without_arguments_the_commands_are_listed(cli):
    status, stdout, _ = cli()
    assert status == 0 and all(f"  {name} " in stdout for name in COMMANDS.split())


def test_without_a_terminal_progress_comes_as_lines(cli, monkeypatch):
    assert "detecting" not in cli("detect", PHOTO, "--device", "cpu").stderr
    monkeypatch.setattr("skyspeck.cli.console.PROGRESS_EVERY", 0)
    _, stdout, stderr = cli("detect", PHOTO, "--device", "cpu", "--json")
    assert "detecting: 100%\n" in stderr
    summary = json.loads(stdout)
    assert (Path(summary["folder"]), summary["images"], summary["failures"]) == (Path("runs/detect-2"), 1, [])
    assert sum(summary["counts"].values()) == Path("runs/detect-2/detections.csv").read_text().count("\n") - 1


def test_a_library_that_does_not_load_is_named(cli, tmp_path, monkeypatch):
    (tmp_path / "mismatched.py").write_text("raise RuntimeError('operator nms\\ndoes not exist')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("skyspeck.jobs.info.info", lambda model: __import__("mismatched"))
    status, _, stderr = cli("info")
    assert status == 2 and stderr.startswith("error: mismatched is installed but") and stderr.count("\n") == 1


def test_a_fault_of_ours_keeps_its_traceback(cli, monkeypatch):
    monkeypatch.setattr("skyspeck.jobs.info.info", lambda model: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        cli("info")


def test_sigterm_leaves_no_scratch_file(cli, tmp_path, monkeypatch):
    on_disk(tmp_path / "data", "voc")
    monkeypatch.setattr("skyspeck.jobs.check.save_photo", lambda *_: signal.raise_signal(signal.SIGTERM))
    assert cli("check", "data").status == 130
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("command", COMMANDS.split())
def test_each_option_is_a_keyword_of_the_function(command):
    options = inspect.signature(importlib.import_module(f"skyspeck.cli.{command}").command).parameters
    keywords = inspect.signature(getattr(skyspeck, {"eval": "evaluate"}.get(command, command))).parameters
    assert set(options) - {"json", "sources"} <= set(keywords)


def test_names_that_the_output_cannot_hold_are_escaped(tmp_path):
    on_disk(tmp_path, "voc", voc_xml([("café 船", (20, 10, 60, 30))]))
    command = [sys.executable, "-m", "skyspeck", "check", tmp_path, "--no-save"]
    done = subprocess.run(
        command, capture_output=True, check=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "café \\u8239" in done.stdout.decode("cp1252")


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "skyspeck", "detect", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "PIL", "cv2", "onnxruntime", "torch", "av", "scipy", "matplotlib"}
