import subprocess
import sys
from pathlib import Path

import pytest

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


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "skyspeck", "detect", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "PIL", "cv2", "onnxruntime", "torch", "av", "scipy", "matplotlib"}
