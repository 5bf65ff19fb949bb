import os
import socket
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(os.environ.get("SKYSPECK_DATA", Path(__file__).parents[2] / "shared" / "data"))

LOCAL_HOSTS = {None, "", "localhost", "127.0.0.1", "::1", "0.0.0.0", socket.gethostname()}
reached_for = []


def _stop_at_the_network(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in LOCAL_HOSTS:
        reached_for.append(host)
        raise OSError(f"tests have no network, so no {host}")


sys.addaudithook(_stop_at_the_network)


@pytest.fixture(autouse=True)
def no_network():
    """Every test is also a test that nothing is sent from Python, even if a library hides the failure."""
    yield
    hosts, reached_for[:] = reached_for[:], []
    assert not hosts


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
