import errno
import os
from pathlib import Path

import pytest
from PIL import Image
from support.blobs import BlobRunner, scene
from support.flights import fly, ground_with, parked_cars
from support.labelled import put, voc_xml

import skyspeck
from skyspeck.media.sources import files_under

BOX = (20, 20, 50, 44)
JOBS = {
    "check": lambda **options: skyspeck.check("data", **options),
    "convert": lambda **options: skyspeck.convert("data", "yolo", **options),
    "eval": lambda **options: skyspeck.evaluate("data", model=BlobRunner(), scale=1, **options),
    "compare": lambda **options: skyspeck.compare(BlobRunner(), BlobRunner(), "data", scale=1, **options),
    "track": lambda **options: skyspeck.track("data", model=BlobRunner(), scale=1, **options),
    "survey": lambda **options: skyspeck.survey("card", model=BlobRunner(), scale=1, **options),
}


@pytest.fixture(params=JOBS)
def job(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("skyspeck.output.score_plots.save_plots", lambda *_: None)  # slow, and tested apart
    Image.fromarray(scene(200, 100, [BOX])).save(
        put(tmp_path / "data/a.xml", voc_xml([("red", BOX)])).with_suffix(".png")
    )
    if request.param == "survey":
        fly(tmp_path / "card", ground_with(parked_cars(), mottled=False), [(0, 0, 0)])
    return request.param


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_run_that_starts_during_another_gets_a_folder_of_its_own(job):
    others = [JOBS[job]]
    JOBS[job](progress=lambda *_: others and others.pop()())
    assert not others and files_in(f"runs/{job}").keys() == files_in(f"runs/{job}-2").keys() != set()
    assert not files_under(Path("runs"), {".jpg", ".png"})  # no later search takes them for photos


def test_of_two_runs_with_one_out_only_the_first_to_get_there_writes(job):
    others = [JOBS[job]]
    with pytest.raises(skyspeck.SkyspeckError, match="--overwrite"):
        JOBS[job](out="out", progress=lambda *_: others and others.pop()(out="out"))


@pytest.mark.parametrize("job", sorted(JOBS.keys() - {"convert"}), indirect=True)
def test_a_full_disk_leaves_the_earlier_results_whole(job, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    JOBS[job](out="out")
    before = files_in("out")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        JOBS[job](out="out", overwrite=True)
    assert files_in("out") == before
