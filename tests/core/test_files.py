from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import atomic_path, claimed_folder, output_folder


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


def test_a_name_as_long_as_the_system_allows(tmp_path):
    with atomic_path(target := tmp_path / f"{'x' * 251}.jpg") as scratch:
        scratch.write_text("whole")
    assert target.read_text() == "whole"


def test_runs_side_by_side_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(8) as runs:
        folders = set(runs.map(lambda _: claimed_folder(None, "eval", ()), range(16)))
    assert len(folders) == 16 and all(folder.is_dir() for folder in folders)


def test_a_url_is_no_folder_for_results():
    with pytest.raises(SkyspeckError, match=r"^s3://bucket/x is a URL"):
        output_folder("s3://key:secret@bucket/x", "detect", ())
