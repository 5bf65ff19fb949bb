import pytest
from support.labelled import dataset_of, found, objects_of, sample_of

from skyspeck import SkyspeckError
from skyspeck.datasets.classes import keep_classes, merge_classes, merge_detections, parse_merges

CLASSES = ("car", "person", "Small-Vehicle")
BOX, NEAR, FAR = (0, 0, 20, 20), (1, 0, 21, 20), (50, 50, 70, 70)
VEHICLE = parse_merges("vehicle = car, small vehicle,absent")


def test_labels_and_crowds_follow_their_class():
    sample = sample_of([BOX, NEAR, FAR], [2, 1, 0], ignored=[BOX, NEAR, FAR], crowd_ids=[2, 1, -1])
    merged = merge_classes(dataset_of(sample, classes=CLASSES), VEHICLE)
    assert objects_of(merged) == [("vehicle", BOX), ("person", NEAR), ("vehicle", FAR)]
    people = keep_classes(merged, "Person")
    assert objects_of(people) == [("person", NEAR)]
    assert people.samples[0].ignored_class_ids.tolist() == [0, -1]


def test_one_object_under_two_merged_names_becomes_one_row_and_other_classes_are_untouched():
    merged = merge_detections(found([BOX, NEAR, FAR, BOX, NEAR], None, [0, 2, 2, 1, 1], CLASSES), VEHICLE)
    assert merged.labels.tolist() == ["vehicle", "vehicle", "person", "person"]
    assert len(merge_detections(found([], classes=CLASSES), VEHICLE)) == 0


@pytest.mark.parametrize("merges", [["vehicle"], ["=car"], ["a=car", "b=Car"]])
def test_a_bad_merge_is_refused(merges):
    with pytest.raises(SkyspeckError, match="--merge"):
        parse_merges(merges)
