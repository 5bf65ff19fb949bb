import csv
import gc
import json
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.blobs import BlobRunner, scene
from support.clips import cut_after, pan, write_clip

import skyspeck
from skyspeck.core.card import Card
from skyspeck.media.video import open_video

BOX = (100, 80, 120, 96)


@pytest.fixture(autouse=True)
def blobs(monkeypatch):
    monkeypatch.setattr("skyspeck.jobs.following.open_model", lambda model, device: BlobRunner())


@pytest.fixture
def parked(tmp_path):
    return write_clip(tmp_path / "parked.mp4", [scene(320, 192, [BOX])] * 20)


def rows_of(folder):
    with (folder / "tracks.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("textured", [True, False], ids=["land", "water"])
def test_each_object_of_a_pan_is_counted_once_and_keeps_its_id(cli, tmp_path, textured):
    frames, count = pan(30, textured=textured)
    outcome = cli("track", write_clip(tmp_path / "pan.mp4", frames), "--scale", 1, "--out", "out", "--json")
    assert outcome.status == 0 and json.loads(outcome.stdout)["counts"] == {"red": count}
    places = {}
    for row in rows_of(tmp_path / "out"):
        assert float(row["time"]) == pytest.approx(int(row["frame"]) / 30, abs=1e-4)
        places.setdefault(row["track"], []).append(float(row["x2"]) + 20 * int(row["frame"]))
    assert len(places) == count and max(map(np.ptp, places.values())) <= 8


def test_the_files_hold_every_frame_of_an_object(cli, tmp_path, parked):
    outcome = cli("track", parked, "--scale", 1, "--draw", "--format", "mot")
    out = tmp_path / "runs" / "track"
    assert outcome.status == 0 and outcome.stdout.split() == ["1", "red"]
    rows = rows_of(out)
    assert ",".join(rows[0]) == "source,frame,x1,y1,x2,y2,score,class,time,track" and len(rows) == 20
    assert (
        (out / "mot/parked.txt").read_text().startswith("1,1,101.00,81.00,20.00,16.00,0.8524,-1,-1,-1\n2,1,")
    )
    assert len(list(open_video(out / "tracks.mp4"))) == 20
    assert sorted(path.name for path in out.glob("[!.]*")) == ["mot", "tracks.csv", "tracks.mp4"]
    assert not list(out.glob(".*partial*"))


def test_a_folder_of_frames_gives_visdrone_rows_with_the_final_class(tmp_path):
    (tmp_path / "uav01").mkdir()
    for index, class_id in enumerate([1] * 4 + [0] * 6):
        picture = scene(320, 192, [BOX, (10, 10, 30, 30)], [class_id, 2])
        Image.fromarray(picture).save(tmp_path / "uav01" / f"{index + 1:07d}.png")
    model = BlobRunner(Card("blobs", ("car", "van", "kite")))
    result = skyspeck.track(tmp_path / "uav01", model=model, scale=1, out=tmp_path, format="visdrone")
    rows = np.loadtxt(tmp_path / "visdrone/uav01.txt", delimiter=",")
    assert result.counts == {"car": 1, "kite": 1} and rows[:, 0].tolist() == list(range(1, 11))
    assert (rows[:, 2:] == [100, 80, 20, 16, 0.8524, 4, -1, -1]).all()

    only_vans = skyspeck.track(tmp_path / "uav01", model=model, scale=1, out=tmp_path / "vans", classes="van")
    assert not only_vans.counts and not rows_of(tmp_path / "vans")


def test_the_iterator_gives_each_frame_as_it_comes(parked):
    model = BlobRunner()
    frames = skyspeck.track_frames(parked, model=model, scale=1)
    early = [next(frames) for _ in range(4)]
    frames.close()
    assert len(model.shapes) < 10
    assert [frame.ids.tolist() for frame in early] == [[], [], [1], [1]]
    last = early[-1]
    assert last.found.boxes.tolist() == [list(BOX)] and last.counts == {"red": 1}
    assert last.pixels.shape == (192, 320, 3) and np.isnan(last.positions).all()


def test_a_file_that_ends_after_45_of_436_frames(cli, tmp_path):
    clip = cut_after(write_clip(tmp_path / "cut.mp4", [scene(128, 128, [BOX])] * 436), 45)
    outcome = cli("track", clip, "--scale", 1, "--out", "out", "--draw")
    assert outcome.status == 1 and "45 of its 436 frames" in outcome.stderr
    assert len(rows_of(tmp_path / "out")) == len(list(open_video(tmp_path / "out/tracks.mp4"))) == 45


def test_ctrl_c_leaves_valid_files(tmp_path, parked):
    def press(task, done, total):
        if done == 5:
            signal.raise_signal(signal.SIGINT)

    result = skyspeck.track(parked, scale=1, out=tmp_path / "out", draw=True, progress=press)
    assert 5 <= result.frames < 20 and "stopped" in result.problem
    assert len(rows_of(result.folder)) == len(list(open_video(result.folder / "tracks.mp4"))) == result.frames


def test_telemetry_beside_the_video_gives_ground_positions(cli, tmp_path):
    clip = write_clip(tmp_path / "DJI_0001.mp4", [scene(320, 192, [(150, 88, 170, 104)])] * 5)
    cue = "[latitude: 46.500000] [longitude: 7.250000] [rel_alt: 50.000 abs_alt: 900.000]"
    clip.with_suffix(".SRT").write_text(f"1\n00:00:00,000 --> 00:00:01,000\n{cue}\n\n")
    unplaced = cli("track", clip, "--scale", 1, "--out", "bare")
    assert unplaced.stderr.count("no ground position") == 1 and rows_of(tmp_path / "bare")[0]["lon"] == ""
    assert (
        cli("track", clip, "--scale", 1, "--out", "out", "--pitch", -90, "--yaw", 0, "--fov", 70).status == 0
    )
    for row in rows_of(tmp_path / "out"):
        assert (float(row["lon"]), float(row["lat"])) == pytest.approx((7.25, 46.5), abs=1e-6)
        assert 0 < float(row["error_m"]) < 20


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--format", "coco"], "mot or visdrone"),
        (["--format", "visdrone"], "visdrone"),
        (["--classes", "boat"], "no class 'boat'"),
        (["--seconds", 0], "above 0"),
        (["--interval", -1], "from 0 up"),
        (["--start", 60], "ends at 0.7 s"),
        (["camera:0"], "tracked alone"),
        (["--srt", "gone.srt"], "does not exist"),
    ],
)
def test_a_bad_call_gets_one_line_and_writes_nothing(cli, tmp_path, parked, options, cause):
    outcome = cli("track", parked, *options)
    assert outcome.status == 2 and cause in outcome.stderr and outcome.stderr.count("\n") == 1
    assert not (tmp_path / "runs").exists()


def test_results_are_replaced_only_when_asked(cli, tmp_path, parked):
    (tmp_path / "tracks.csv").write_text("mine")
    assert cli("track", parked, "--out", ".").status == 2 and (tmp_path / "tracks.csv").read_text() == "mine"
    assert cli("track", parked, "--out", ".", "--scale", 1, "--overwrite").status == 0 and rows_of(tmp_path)


def test_an_excerpt_keeps_the_videos_own_frames_and_times(tmp_path, parked):
    result = skyspeck.track(parked, scale=1, out=tmp_path / "out", start=0.2, interval=0.1, draw=True)
    rows = rows_of(result.folder)
    assert [(int(row["frame"]), float(row["time"])) for row in rows] == [(3 * k, k / 10) for k in range(2, 7)]
    assert [frame.time for frame in open_video(result.folder / "tracks.mp4")] == pytest.approx(
        np.arange(5) / 10
    )


def test_a_card_gives_its_videos_and_each_object_a_number_of_its_own(cli, tmp_path):
    for folder, boxes in (("100MEDIA", [BOX]), ("101MEDIA", [BOX, (10, 10, 30, 30)])):
        (tmp_path / "DCIM" / folder).mkdir(parents=True)
        write_clip(tmp_path / "DCIM" / folder / "DJI_0001.mp4", [scene(320, 192, boxes)] * 5)
        Image.fromarray(scene(320, 192, boxes)).save(tmp_path / "DCIM" / folder / "DJI_0002.JPG")
    (tmp_path / "DCIM/100MEDIA/DJI_0000.mp4").touch()
    status, stdout, stderr = cli("track", "DCIM", "--scale", 1, "--out", "out", "--draw", "--format", "mot")
    assert status == 1 and "DJI_0000.mp4 cannot be opened" in stderr and stdout.split()[-2:] == ["all", "3"]
    numbered = {(Path(row["source"]).parent.name, row["track"]) for row in rows_of(tmp_path / "out")}
    assert numbered == {("100MEDIA", "1"), ("101MEDIA", "2"), ("101MEDIA", "3")}
    assert len(list(tmp_path.glob("out/tracks/*/*.mp4"))) == len(list(tmp_path.glob("out/mot/*/*.txt"))) == 2


def test_a_flights_photos_are_pointed_to_survey(cli):
    outcome = cli("track", Path(__file__).parents[2] / "examples/flight", "--scale", 0.2, "--seconds", 0.01)
    assert outcome.status == 0 and "use survey" in outcome.stderr


def test_a_benchmarks_folder_gives_a_file_for_each_sequence(tmp_path):
    for name in ("uav01", "uav02"):
        (tmp_path / "sequences" / name).mkdir(parents=True)
        for index in range(4):
            Image.fromarray(scene(320, 192, [BOX])).save(tmp_path / "sequences" / name / f"{index}.png")
    result = skyspeck.track(tmp_path / "sequences", scale=1, out=tmp_path / "out", format="mot")
    assert sorted(path.name for path in (result.folder / "mot").iterdir()) == ["uav01.txt", "uav02.txt"]
    assert list(result.sources.values()) == [{"red": 1}] * 2


KILLED = """
import os, sys, skyspeck
from support.blobs import BlobRunner
die = lambda task, done, total: done == 10 and os._exit(9)
skyspeck.track(sys.argv[1], model=BlobRunner(), scale=1, out=sys.argv[2], draw=True, progress=die)
"""


def test_a_killed_run_leaves_its_rows_so_far_and_they_are_not_overwritten(cli, tmp_path, parked):
    out = tmp_path / "out"
    subprocess.run([sys.executable, "-c", KILLED, parked, out], cwd=Path(__file__).parents[1], check=False)
    assert [path.name for path in out.glob("[!.]*")] == ["tracks.unfinished.csv"]
    with (out / "tracks.unfinished.csv").open() as file:
        assert [int(row["frame"]) for row in csv.DictReader(file)] == list(range(2, 10))
    assert "--overwrite" in cli("track", parked, "--out", out).stderr


def test_memory_is_flat_over_ten_times_the_length(tmp_path):
    boxes = [(x, y, x + 8, y + 8) for x in range(8, 120, 16) for y in range(8, 88, 16)]
    clip, held = write_clip(tmp_path / "long.mp4", [scene(128, 96, boxes)] * 400), {}

    def measure(task, done, total):
        if task.startswith("tracking") and done in (40, 390):
            gc.collect()
            held[done] = tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        skyspeck.track(clip, scale=1, out=tmp_path / "out", progress=measure)
    finally:
        tracemalloc.stop()
    assert held[390] - held[40] < 250_000  # a few frames in flight; the rows alone would take 600,000
