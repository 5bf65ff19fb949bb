import csv
import gc
import json
import signal
import tracemalloc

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
        (out / "mot/parked.txt").read_text().startswith("1,1,101.00,81.00,20.00,16.00,0.9000,-1,-1,-1\n2,1,")
    )
    assert len(list(open_video(out / "tracks.mp4"))) == 20
    assert sorted(path.name for path in out.iterdir()) == ["mot", "tracks.csv", "tracks.mp4"]


def test_a_folder_of_frames_gives_visdrone_rows_with_the_final_class(tmp_path):
    (tmp_path / "uav01").mkdir()
    for index, class_id in enumerate([1] * 4 + [0] * 6):
        picture = scene(320, 192, [BOX, (10, 10, 30, 30)], [class_id, 2])
        Image.fromarray(picture).save(tmp_path / "uav01" / f"{index + 1:07d}.png")
    model = BlobRunner(Card("blobs", ("car", "van", "kite")))
    result = skyspeck.track(tmp_path / "uav01", model=model, scale=1, out=tmp_path, format="visdrone")
    rows = np.loadtxt(tmp_path / "visdrone/uav01.txt", delimiter=",")
    assert result.counts == {"car": 1, "kite": 1} and rows[:, 0].tolist() == list(range(1, 11))
    assert (rows[:, 2:] == [100, 80, 20, 16, 0.9, 4, -1, -1]).all()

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
        (["--format", "visdrone"], "no number"),
        (["--classes", "boat"], "no class 'boat'"),
        (["--seconds", 0], "above 0"),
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
