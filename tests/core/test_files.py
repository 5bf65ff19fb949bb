from pathlib import Path

import pytest

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import atomic_path, output_folder


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    target = tmp_path / "result.csv"
    target.write_text("old")
    with pytest.raises(OSError, match="full"), atomic_path(target) as scratch:
        scratch.write_text("half")
        raise OSError("disk full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_results_are_never_replaced_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = output_folder(None, "detect", ("a.csv",))
    with atomic_path(first / "a.csv") as scratch:
        scratch.write_text("")
    assert (first, output_folder(None, "detect", ("a.csv",))) == (Path("runs/detect"), Path("runs/detect-2"))
    with pytest.raises(SkyspeckError, match="--overwrite"):
        output_folder(first, "detect", ("a.csv",))
    assert output_folder(first, "detect", ("a.csv",), overwrite=True) == first
