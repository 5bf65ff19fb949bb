import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(os.environ.get("SKYSPECK_DATA", Path(__file__).parents[2] / "shared" / "data"))


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str


@pytest.fixture(scope="session")
def real_data():
    """Other people's data, which the project does not hold."""
    if not REAL_DATA.is_dir():
        pytest.skip("no real data: set SKYSPECK_DATA")
    return REAL_DATA


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs `skyspeck ARGUMENTS...` in this process, from an empty folder."""
    import logging

    from skyspeck.cli.app import main

    logger = logging.getLogger("skyspeck")
    for attribute in ("handlers", "propagate"):
        monkeypatch.setattr(logger, attribute, getattr(logger, attribute))
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["skyspeck", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
