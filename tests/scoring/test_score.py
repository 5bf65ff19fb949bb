import json
from dataclasses import replace

import numpy as np
import pytest
from support.labelled import dataset_of, found, sample_of

from skyspeck.core.boxes import sizes
from skyspeck.datasets.load import load_dataset
from skyspeck.output.labels.reading import read_results
from skyspeck.scoring.mistakes import Mistakes
from skyspeck.scoring.protocols import PROTOCOLS
from skyspeck.scoring.score import score

A, B, C, NOWHERE = (10, 10, 30, 30), (100, 10, 120, 30), (200, 10, 220, 30), (900, 900, 920, 920)


def grid(count):
    return [(n % 40 * 30, n // 40 * 30, n % 40 * 30 + 20, n // 40 * 30 + 20) for n in range(count)]


def scored(sample, detections, protocol="coco", **options):
    return score(dataset_of(sample), [detections], protocol, **options)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_500_perfect_detections_score_1_and_none_score_0(protocol):
    result = scored(sample_of(grid(500)), found(grid(500)), protocol)
    assert [result.ap, result.ap50, result.ap75, result.precision, result.recall] == pytest.approx([1] * 5)
    nothing = scored(sample_of([A]), found([]), protocol)
    assert (nothing.ap, nothing.precision, nothing.recall) == (0, 0, 0)
    assert json.loads(json.dumps(nothing.to_json(), allow_nan=False))["protocol"] == protocol


def test_the_coco_cap_grows_with_a_crowd_and_visdrone_keeps_its_own():
    crowd = sample_of(grid(1600)), found(grid(1600))
    assert (scored(*crowd).ap, scored(*crowd).cap) == (pytest.approx(1), 3200)
    assert scored(*crowd, "visdrone").ap == pytest.approx(500 / 1600)


def test_a_pile_of_identical_labels():
    assert scored(sample_of([A] * 40), found([A] * 40)).ap == pytest.approx(1)


def test_classes_are_matched_by_name():
    detections = found([NOWHERE, A, B], None, [0, 2, 1], ("tree", "BUS", "Car"))
    assert scored(sample_of([A, B], [0, 1]), detections).ap == pytest.approx(1)


@pytest.mark.parametrize(
    ("protocol", "ap50"),
    [("visdrone", 5 / 9), ("voc", 5 / 9), ("coco", (34 + 33 * 2 / 3) / 101), ("dota", (4 + 3 * 2 / 3) / 11)],
)
def test_each_protocol_reads_the_curve_its_own_way(protocol, ap50):
    assert scored(sample_of([A, B, C]), found([A, NOWHERE, B]), protocol).ap50 == pytest.approx(ap50)


@pytest.mark.parametrize(
    ("protocol", "ap50"), [("voc", 1), ("dota", 1), ("visdrone", 1 / 2), ("coco", (51 + 50 * 2 / 3) / 101)]
)
def test_difficult_objects(protocol, ap50):
    assert scored(sample_of([A, B], difficult=[0, 1]), found([B, B, A]), protocol).ap50 == pytest.approx(ap50)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_detections_in_an_ignored_region_are_excused(protocol):
    assert scored(sample_of([A], ignored=[(90, 0, 300, 50)]), found([B, C, A]), protocol).ap == pytest.approx(
        1
    )


def test_voc_allows_no_second_choice_and_counts_both_end_pixels():
    neighbours = sample_of([(0, 0, 20, 20), (4, 0, 24, 20)]), found([(0, 0, 20, 20), (1, 0, 21, 20)])
    assert [scored(*neighbours, protocol).ap50 for protocol in ("coco", "voc")] == [1, 0.5]
    half = sample_of([(0, 0, 9, 9)]), found([(0, 0, 9, 4)])
    assert [scored(*half, protocol).ap50 for protocol in ("coco", "voc", "dota")] == [0, 1, 0]


def test_visdrone_weighs_classes_by_their_images_and_counts_a_file_in_its_order():
    dataset = dataset_of(sample_of([A, B], [0, 1]), sample_of([A]), sample_of([A]))
    assert score(dataset, [found([A])] * 3, "visdrone").ap == pytest.approx(3 / 4)
    late = sample_of([A]), found([NOWHERE] * 500 + [A], [0.1] * 500 + [0.9]), "visdrone"
    assert (scored(*late).ap, scored(*late, as_ordered=True).ap) == (1, 0)


def test_the_best_threshold_never_parts_equal_scores():
    detections = found([A, B, *[NOWHERE] * 4], [0.9, *[0.4] * 5])
    result = scored(sample_of([A, B]), detections)
    assert (result.best_threshold, result.precision, result.recall) == (0.9, 1, 0.5)
    assert scored(sample_of([A, B]), detections, threshold=0.3).recall == 1


def test_sizes_and_mistakes():
    tiny = (50, 50, 55, 55)
    result = scored(sample_of([A, B, tiny, C], [0, 0, 0, 1]), found([B, NOWHERE, A, C], None, [1, 0, 0, 1]))
    assert {band: each.objects for band, each in result.per_size.items()} == {"<8": 1, "16-32": 3}
    assert (result.per_size["<8"].recall, result.per_size["16-32"].recall) == (0, 2 / 3)
    mistakes = Mistakes.of(result)
    assert mistakes.confusion().tolist() == [[1, 1, 1], [0, 1, 0], [1, 0, 0]]
    assert [part.tolist() for part in mistakes.by_size(np.array([0, 8, 64]))] == [[1, 3], [0, 2], [0, 2]]
    assert mistakes.worst_images(5) == [0]


def random_scene(rng):
    """Piled boxes of every size, on whole pixels so that overlaps tie, and with scores that tie too."""
    corners, sides = (
        rng.integers(0, 60, (30, 2)),
        rng.integers(2, 12, (30, 2)) * rng.choice([1, 4, 14], (30, 1)),
    )
    sides[np.isin(sides.prod(axis=1), (32**2, 96**2))] += 1  # COCO would count these in two bands
    boxes, class_ids = np.hstack([corners, corners + sides]), rng.integers(0, 3, 30)
    rows = rng.integers(0, 30, 90)
    moved = boxes[rows] + np.tile(rng.integers(-3, 4, (90, 2)), 2)
    sample = sample_of(boxes[3:], class_ids[3:], ignored=boxes[:3], crowd_ids=[-1, 0, 1])
    return sample, found(moved, rng.random(90).round(1), class_ids[rows], ("a", "b", "c"))


@pytest.mark.parametrize("seed", range(4))
def test_coco_equals_pycocotools(seed):
    coco, cocoeval = pytest.importorskip("pycocotools.coco"), pytest.importorskip("pycocotools.cocoeval")
    samples, detections = zip(*map(random_scene, np.random.default_rng(seed).spawn(6)), strict=True)

    def row(image, box, class_id, **more):
        bbox = [*box[:2], *sizes(box)]
        return {
            "image_id": image,
            "category_id": int(class_id),
            "bbox": bbox,
            "area": bbox[2] * bbox[3],
            **more,
        }

    labels, results = [], []
    for image, (sample, each) in enumerate(zip(samples, detections, strict=True)):
        labels += [row(image, *pair, iscrowd=0) for pair in zip(sample.boxes, sample.class_ids, strict=True)]
        for box, hidden in zip(sample.ignored, sample.crowd_ids, strict=True):
            labels += [
                row(image, box, class_id, iscrowd=1) for class_id in range(3) if hidden in (-1, class_id)
            ]
        results += [
            row(image, each.boxes[n], each.class_ids[n], score=each.scores[n]) for n in range(len(each))
        ]
    truth = coco.COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": image} for image in range(len(samples))],
        "categories": [{"id": class_id} for class_id in range(3)],
        "annotations": [label | {"id": number} for number, label in enumerate(labels, start=1)],
    }
    truth.createIndex()
    peer = cocoeval.COCOeval(truth, truth.loadRes(results), "bbox")
    peer.evaluate(), peer.accumulate(), peer.summarize()

    ours = score(dataset_of(*samples, classes=("a", "b", "c")), detections)
    figures = [ours.ap, ours.ap50, ours.ap75, ours.per_size["32-96"].ap, ours.per_size["96+"].ap]
    figures += [ours.average_recall[allowed] for allowed in (1, 10, 100)]
    assert figures == pytest.approx(peer.stats[[0, 1, 2, 4, 5, 6, 7, 8]], abs=1e-12)


def test_visdrone_equals_the_official_toolkit(real_data):
    oracle = real_data / "visdrone-oracle"
    dataset = load_dataset(real_data / "visdrone", "val")
    stems = {file.stem for file in (oracle / "detections").iterdir()}
    dataset = replace(dataset, samples=tuple(each for each in dataset.samples if each.image.stem in stems))
    detections, as_ordered = read_results(oracle / "detections", dataset)
    ours = score(dataset, detections, "visdrone", as_ordered).to_json()
    official = json.loads((oracle / "scores.json").read_text())
    del official["method"]
    assert len(official) == 7 and {name: ours[name] for name in official} == pytest.approx(official, abs=1e-8)
