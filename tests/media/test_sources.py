import pytest

from skyspeck.core.errors import SkyspeckError
from skyspeck.media.sources import RESULTS_MARK, find_sources


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def names(*arguments, **options):
    return [source.name for source in find_sources(*arguments, **options)]


def test_a_memory_card(tmp_path):
    touch(tmp_path, "101MEDIA/DJI_0001.JPG", "100MEDIA/DJI_0001.JPG", "100MEDIA/._DJI_0001.JPG", "Thumbs.db")
    touch(
        tmp_path,
        "__MACOSX/a.jpg",
        ".Trashes/b.jpg",
        "100MEDIA/DJI_0001.SRT",
        "runs/c.jpg",
        f"runs/{RESULTS_MARK}",
    )
    expected = ["100MEDIA/DJI_0001.JPG", "101MEDIA/DJI_0001.JPG"]
    assert names(tmp_path) == expected
    assert names([tmp_path / "100MEDIA", tmp_path / "101MEDIA"]) == expected
    assert names([tmp_path / name for name in expected]) == expected
    assert names(tmp_path / "runs") == ["c.jpg"]


def test_names_differ_without_their_suffix_and_case(tmp_path):
    touch(tmp_path, "a.jpg", "a.png", "a_png.bmp")
    assert names(tmp_path) == ["a.jpg", "a_png.png", "a_png_bmp.bmp"]


def test_each_file_once_even_through_a_loop_of_links(tmp_path):
    touch(tmp_path, "flight/a.jpg")
    (tmp_path / "flight" / "again").symlink_to(tmp_path)
    assert names([tmp_path, tmp_path / "flight" / "a.jpg"]) == ["flight/a.jpg"]


def test_names_never_climb_out_of_the_results(tmp_path, monkeypatch):
    touch(tmp_path, "here/a.jpg", "there/a.jpg")
    monkeypatch.chdir(tmp_path / "here")
    assert names(["a.jpg", "../there/a.jpg"]) == ["here/a.jpg", "there/a.jpg"]


def test_paths_that_yield_nothing(tmp_path):
    with pytest.raises(SkyspeckError, match="no images in"):
        find_sources(tmp_path, problems=[])
    touch(tmp_path, "a.jpg")
    with pytest.raises(SkyspeckError, match="gone does not exist"):
        find_sources([tmp_path, tmp_path / "gone"])
    problems = []
    assert names([tmp_path, tmp_path / "gone"], problems=problems) == ["a.jpg"]
    assert problems == [f"{tmp_path / 'gone'} does not exist"]


@pytest.mark.parametrize("password", ["hunter2", "hunter2" * 50], ids=["short", "too long for a file name"])
def test_a_url_is_named_without_its_password(tmp_path, password):
    touch(tmp_path, "a.jpg")
    url, problems = f"rtsp://pilot:{password}@127.0.0.1/drone", []
    assert names([tmp_path, url], problems=problems) == ["a.jpg"]
    assert problems == ["rtsp://127.0.0.1/drone is a URL, where a file or a folder is needed"]
