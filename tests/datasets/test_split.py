import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.labelled import dataset_of, sample_of

from skyspeck import SkyspeckError
from skyspeck.datasets.load import load_dataset
from skyspeck.datasets.split import MOST_HELD_OUT, split_by_clip


def split_names(names, class_of=lambda name: 0):
    dataset = dataset_of(*(sample_of([(0, 0, 9, 9)], [class_of(name)], name=name) for name in names))
    return [[sample.image.as_posix() for sample in part.samples] for part in split_by_clip(dataset)]


@pytest.mark.parametrize(
    "pattern",
    [
        "{clip:07}_{frame:05}_d_{clip:04}{frame:03}.jpg",
        "DJI_{clip:04}_JPG.rf.{frame}af{clip}.jpg",
        "P{clip:04}__1__{frame}___0.png",
        "flight{clip}_frame_{frame}.jpg",
        "{clip}/{frame:07}.jpg",
    ],
)
def test_no_clip_is_on_both_sides(pattern):
    clips = {pattern.format(clip=clip, frame=frame): clip for clip in range(30) for frame in range(5)}
    train, held = split_names(clips)
    assert (len(train), len(held)) == (135, 15)
    assert not {clips[name] for name in train} & {clips[name] for name in held}


def test_a_single_clip_gives_a_few_stretches():
    _, held = split_names([f"{frame}.jpg" for frame in range(400)])
    frames = {int(name[:-4]) for name in held}
    assert len(frames) == 40 and sum(frame - 1 not in frames for frame in frames) <= 4


def test_a_rare_class_is_on_both_sides_and_a_lone_one_stays_in_training():
    names = [f"{clip}/{frame}.jpg" for clip in range(40) for frame in range(3)]
    for rare, held_clips in ((("7/", "21/", "33/"), 1), (("7/",), 0)):
        _, held = split_names(names, lambda name: name.startswith(rare))  # noqa: B023
        assert sum(name.startswith(rare) for name in held) == 3 * held_clips


def test_the_slice_is_capped_without_leaking_the_rest_of_its_clip():
    train, held = split_names([f"{clip}/{frame}.jpg" for clip in range(4) for frame in range(1000)])
    assert (len(train), len(held)) == (3000, MOST_HELD_OUT)


@given(st.lists(st.text("ab1_/", min_size=1, max_size=4), min_size=2, max_size=30, unique=True))
def test_any_two_or_more_images_give_two_parts(stems):
    names = [f"x{stem}x{index % 2 * '7'}.jpg" for index, stem in enumerate(stems)]
    train, held = split_names(names)
    assert train and held and len(train) + len(held) == len(names)


def test_one_image_is_refused():
    with pytest.raises(SkyspeckError, match="one image"):
        split_names(["a.jpg"])


def test_the_slice_that_the_bundled_model_never_saw_stays_the_same(real_data):
    _, held = split_by_clip(load_dataset(real_data / "visdrone"))
    names = str([sample.image.name for sample in held.samples])
    assert hashlib.md5(names.encode()).hexdigest() == "8197fad23200bdadd08cfa5548fd4e88"
