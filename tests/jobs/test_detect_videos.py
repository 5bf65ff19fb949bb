import csv
import json
import shutil
import signal
import sys
from collections import Counter

import av
import pytest
from PIL import Image
from support import rtsp
from support.blobs import BlobRunner, scene
from support.clips import cut_after, write_clip

import skyspeck
from skyspeck.media.video import open_video

BOX = (150, 88, 170, 104)  # in the middle of the picture
PICTURE = scene(320, 192, [BOX])

needs_server = pytest.mark.skipif(not shutil.which("mediamtx"), reason="needs the RTSP server MediaMTX")


@pytest.fixture(autouse=True)
def runner(monkeypatch):
    blobs = BlobRunner()
    for module in ("detection.detector", "jobs.following"):
        monkeypatch.setattr(f"skyspeck.{module}.open_model", lambda model, device: blobs)
    return blobs


@pytest.fixture
def card(tmp_path):
    """A photo, and videos of 6 and 20 frames."""
    (folder := tmp_path / "card").mkdir()
    Image.fromarray(PICTURE).save(folder / "still.png")
    write_clip(folder / "a.mp4", [PICTURE] * 6)
    write_clip(folder / "b.MOV", [PICTURE] * 20)
    return folder


def rows_in(folder):
    with (folder / "detections.csv").open() as file:
        return list(csv.DictReader(file))


def listing(folder):
    return sorted(path.name for path in folder.iterdir())


def ctrl_c_at(frames, name=""):
    def press(task, done, total):
        if task.endswith(name) and done == frames:
            signal.raise_signal(signal.SIGINT)

    return press


def test_each_frame_has_its_own_boxes_time_and_drawing(cli, tmp_path):
    frames = [scene(320, 192, [(20 * index, 80, 20 * index + 20, 96)]) for index in range(4)]
    write_clip(tmp_path / "pan.mp4", frames, times=[0, 40, 100, 500])
    outcome = cli("detect", "pan.mp4", "--scale", 1, "--draw", "--out", out := tmp_path / "out")
    assert outcome.status == 0 and "frames: 4;" in outcome.stderr
    assert listing(out) == ["detections.csv", "drawn"]
    assert [[row[key] for key in ("source", "frame", "x1", "time")] for row in rows_in(out)] == [
        ["pan.mp4", str(index), f"{20 * index}.00", f"{time:.4f}"]
        for index, time in enumerate([0, 0.04, 0.1, 0.5])
    ]
    with av.open(out / "drawn/pan.mp4") as container:
        assert container.streams.video[0].codec_context.name == "h264"
    drawn = list(open_video(out / "drawn/pan.mp4"))
    assert [frame.time for frame in drawn] == pytest.approx([0, 0.04, 0.1, 0.5])
    assert drawn[3].pixels[79, 62:78].mean() > frames[3][79, 62:78].mean() + 15  # the outline


def test_a_folder_of_photos_and_videos(card):
    result = skyspeck.detect(card, scale=1, out=card / "out", draw=True, format="yolo,coco")
    assert (result.images, result.frames, result.counts, result.failures) == (1, 26, {"red": 27}, [])
    still, first, *_ = rows_in(result.folder)
    assert (still["frame"], still["time"], first["source"]) == ("0", "", str(card / "a.mp4"))
    assert listing(result.folder / "drawn")[1:] == ["a.mp4", "b.mp4", "still.jpg"]
    assert listing(result.folder / "yolo/labels") == ["a.mp4", "b.MOV", "still.txt"]
    assert listing(result.folder / "yolo/labels/a.mp4")[-1] == "000005.txt"
    assert (
        len({row["image_id"] for row in json.loads((result.folder / "coco/results.json").read_text())}) == 27
    )
    again = skyspeck.detect(card, scale=1, out=card / "again", seconds=0.09)
    assert (again.images, again.frames) == (1, 6)  # and not our own drawings


@pytest.mark.parametrize("name", ["a.SRT", "elsewhere.srt"])
def test_telemetry_gives_ground_positions(card, tmp_path, name):
    cue = "[latitude: 46.500000] [longitude: 7.250000] [rel_alt: 50.000 abs_alt: 900.000]"
    (card / name).write_text(f"1\n00:00:00,000 --> 00:00:01,000\n{cue}\n\n")
    options = {"pitch": -90, "yaw": 0, "fov": 70, "srt": None if name == "a.SRT" else card / name}
    skyspeck.detect([card / "a.mp4", card / "still.png"], scale=1, out=tmp_path, format="geojson", **options)
    still, *rows = rows_in(tmp_path)
    assert still["lon"] == "" and len(rows) == 6
    for row in rows:
        assert (float(row["lon"]), float(row["lat"])) == pytest.approx((7.25, 46.5), abs=1e-6)
    features = json.loads((tmp_path / "detections.geojson").read_text())["features"]
    assert [feature["properties"]["frame"] for feature in features] == list(range(6))


def test_a_cut_file_gives_its_readable_frames(cli, tmp_path):
    clip = cut_after(write_clip(tmp_path / "cut.mp4", [PICTURE] * 40), 15)
    outcome = cli("detect", clip, "--scale", 1, "--out", out := tmp_path / "out", "--draw")
    assert outcome.status == 1 and "15 of its 40 frames" in outcome.stderr
    assert len(rows_in(out)) == len(list(open_video(out / "drawn/cut.mp4"))) == 15


def test_a_video_that_cannot_be_opened_ends_nothing(cli, card, tmp_path):
    (card / "a.mp4").write_bytes(b"not a video")
    outcome = cli("detect", card, "--scale", 1, "--out", "out")
    assert outcome.status == 1 and "a.mp4 cannot be opened" in outcome.stderr
    assert len(rows_in(tmp_path / "out")) == 21


def test_without_the_video_extra_the_photos_finish(card, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    result = skyspeck.detect(card, scale=1, out=tmp_path / "out")
    assert result.images == 1 and "a.mp4 needs the video extra" in result.failures[0]


def test_ctrl_c_leaves_valid_files_and_the_job_goes_on(card, tmp_path, runner):
    out = tmp_path / "out"
    result = skyspeck.detect(card, scale=1, out=out, draw=True, progress=ctrl_c_at(5, "b.MOV"))
    assert result.failures == [f"stopped after 5 frames of {card / 'b.MOV'}"]
    assert len(rows_in(out)) == 1 + 6 + 5 and len(list(open_video(out / "drawn/b.mp4"))) == 5
    runner.shapes.clear()
    result = skyspeck.detect(card, scale=1, out=out, draw=True)
    assert len(runner.shapes) == 20 and len(rows_in(out)) == 27 and not result.failures
    assert listing(out) == ["detections.csv", "drawn"]


@needs_server
def test_two_streams_are_watched_at_once_until_ctrl_c(card, tmp_path):
    port, seen, out = rtsp.free_port(), Counter(), tmp_path / "out"
    label = f"rtsp://127.0.0.1:{port}/drone"

    def press(task, done, total):
        seen[task] = done
        if task == label and min(seen[label], seen[f"{label} (2)"]) >= 3:
            signal.raise_signal(signal.SIGINT)

    sources = [card / "still.png", *(f"{rtsp.url(port)}?channel={number}" for number in (1, 2))]
    with rtsp.serving(tmp_path, port, PICTURE):
        result = skyspeck.detect(sources, scale=1, out=out, draw=True, seconds=60, progress=press)
    rows = Counter(row["source"] for row in rows_in(out))
    assert not result.failures and listing(out) == ["detections.csv", "drawn"]
    for source, name in ((label, "stream-1"), (f"{label} (2)", "stream-2")):
        assert rows[source] == len(list(open_video(out / f"drawn/{name}.mp4"))) >= 3
    assert not any(rtsp.PASSWORD.encode() in path.read_bytes() for path in out.rglob("*.*"))


@needs_server
@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("detect URL", 2),
        ("detect card URL --scale 1", 1),
        ("detect card/a.mp4 --srt URL", 2),
        ("track URL", 2),
        ("survey URL", 2),
        ("compare aerial aerial card URL --scale 1", 1),
    ],
)
def test_a_password_is_neither_printed_nor_written(cli, card, tmp_path, command, status):
    port = rtsp.free_port()
    with rtsp.serving(tmp_path, port, PICTURE):
        outcome = cli(*command.replace("URL", rtsp.url(port, "wrong-word")).split())
    assert outcome.status == status and f"rtsp://127.0.0.1:{port}/drone" in outcome.stderr
    assert "wrong-word" not in outcome.stdout + outcome.stderr
    assert not any(b"wrong-word" in path.read_bytes() for path in tmp_path.glob("runs/**/*.*"))
