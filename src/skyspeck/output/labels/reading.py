"""Reading result files, ours or another tool's, as detections on a dataset's images."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skyspeck.core.detections import Detections
from skyspeck.core.errors import SkyspeckError
from skyspeck.datasets.dataset import Dataset, Sample, plain_name
from skyspeck.datasets.formats.files import uncollected
from skyspeck.datasets.formats.labels import UNSCORED, quoted
from skyspeck.datasets.formats.yolo import may_describe
from skyspeck.datasets.naming import ImageNames
from skyspeck.datasets.recognise import by_format
from skyspeck.media.sources import files_under
from skyspeck.output.labels.result_coco import coco
from skyspeck.output.labels.result_table import table
from skyspeck.output.labels.result_texts import CLASS_FILE, Named, per_class, per_image, refuse_faults
from skyspeck.output.results import COCO_RESULTS, YOLO_SCORED

log = logging.getLogger(__name__)

KNOWN = "detections.csv, COCO JSON, or a folder of VisDrone, YOLO, DOTA or VOC result files"


class Results(NamedTuple):
    detections: list[Detections]  # one for each sample
    as_ordered: bool  # a VisDrone submission, in which the order of the rows counts


@uncollected()
def read_results(path: Path, dataset: Dataset) -> Results:
    if not path.exists():
        raise SkyspeckError(f"{path} does not exist")
    if path.is_dir():
        own = (path / name for name in ("detections.csv", COCO_RESULTS, YOLO_SCORED))
        path = next((each for each in own if each.exists()), path)
    files = files_under(path, {".txt", ".json", ".csv"}) if path.is_dir() else [path]
    texts = [file for file in files if file.suffix.lower() == ".txt" and not may_describe(file)]
    formats = by_format(texts)
    whole = [file for file in files if file.suffix.lower() in (".csv", ".json")]
    if class_files := [file for file in texts if CLASS_FILE.fullmatch(file.stem)]:
        named = per_class(class_files)
    elif "visdrone" in formats or "yolo" in formats or (texts and not whole):
        named = per_image(path, formats, dataset)
    elif len(whole) == 1:
        named = table(whole[0]) if whole[0].suffix.lower() == ".csv" else coco(whole[0], dataset)
    else:
        raise SkyspeckError(f"{path} holds {'several' if whole else 'no'} result files: expected {KNOWN}")
    refuse_faults(problem for labels in named.values() for problem in labels.problems)
    return Results(_detections(path, named, dataset), "visdrone" in formats and not class_files)


def _detections(path: Path, named: Named, dataset: Dataset) -> list[Detections]:
    images = ImageNames(sample.image for sample in dataset.samples).match(named, path)
    if named and not images:
        example = dataset.samples[0].image.name
        raise SkyspeckError(
            f"{path} is about other images: {quoted(next(iter(named)))}, not such as {example!r}"
        )
    rows: dict[Path, str] = {}
    for name, image in images.items():
        if (other := rows.setdefault(image, name)) != name:
            raise SkyspeckError(f"{path}: both {other!r} and {name!r} could mean {image}")
    if strangers := len(named) - len(images):
        log.warning("%s also has results for %d images outside the data scored; passed over", path, strangers)
    if absent := len(dataset.samples) - len(images):
        log.warning(
            "%d of %d images have no results; their objects count as missed", absent, len(dataset.samples)
        )
    used = set().union(*(each.rows.names for each in named.values()))
    ids = {name: index for index, name in enumerate(sorted(used))}
    classes = tuple("others" if name == UNSCORED else plain_name(name) for name in ids)
    if any(np.isnan(each.rows.scores).any() for each in named.values()):
        log.warning("rows of %s have no score and count as certain, which lowers AP", path)

    def detections(sample: Sample) -> Detections:
        if sample.image not in rows:
            return Detections.empty(classes)
        own = named[rows[sample.image]]
        boxes = own.rows.boxes * ([sample.width, sample.height] * 2) if own.fractions else own.rows.boxes
        class_ids = np.fromiter(map(ids.__getitem__, own.rows.names), np.int64, len(boxes))
        return Detections(boxes, np.where(np.isnan(own.rows.scores), 1, own.rows.scores), class_ids, classes)

    return list(map(detections, dataset.samples))
