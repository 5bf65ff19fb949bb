"""COCO JSON, written image by image."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from skyspeck.core.boxes import sizes
from skyspeck.output.labels.folder import bare_stems


class JsonList:
    """The items of a list, streamed into a file. The caller writes the brackets."""

    def __init__(self, file: TextIO) -> None:
        self.file, self.count = file, 0

    def extend(self, items: list[dict[str, Any]]) -> None:
        if items:
            self.file.write(
                ("," if self.count else "") + "\n" + json.dumps(items, separators=(",", ":"))[1:-1]
            )
            self.count += len(items)


class CocoIndex:
    """Categories count from 1. So do images, unless all are named by distinct numbers, as COCO's own are."""

    def __init__(self, file: TextIO, names: Sequence[str]) -> None:
        self.annotations = JsonList(file)
        self.images: list[dict[str, Any]] = []
        stems = bare_stems(names)
        numbers = {name: int(stem) for name, stem in stems.items() if stem.isdecimal() and len(stem) < 16}
        self._ids = numbers if len(set(numbers.values())) == len(names) else {}
        self._last_id = max(self._ids.values(), default=0)

    def add(
        self,
        name: str,
        width: int,
        height: int,
        boxes: np.ndarray,
        class_ids: np.ndarray,
        **columns: list[Any],
    ) -> list[dict[str, Any]]:
        """Gives the annotations that it wrote. Each of `columns` has a value for each box."""
        self._last_id += name not in self._ids
        image_id = self._ids.get(name, self._last_id)
        self.images.append({"id": image_id, "file_name": name, "width": width, "height": height})
        bboxes = np.hstack([boxes[:, :2], sizes(boxes)]).astype(float).round(2).tolist()
        annotations = [
            {
                "id": self.annotations.count + row + 1,
                "image_id": image_id,
                "category_id": class_id + 1,
                "bbox": bbox,
                "area": round(bbox[2] * bbox[3], 2),
                "iscrowd": 0,
                **{key: values[row] for key, values in columns.items()},
            }
            for row, (bbox, class_id) in enumerate(zip(bboxes, class_ids.tolist(), strict=True))
        ]
        self.annotations.extend(annotations)
        return annotations


@contextmanager
def coco_index(path: Path, classes: Sequence[str], names: Sequence[str]) -> Iterator[CocoIndex]:
    """`names` are the images to come, as far as they are known."""
    path.parent.mkdir(parents=True, exist_ok=True)
    categories = [{"id": number, "name": name} for number, name in enumerate(classes, start=1)]
    with path.open("w", encoding="ascii") as file:
        file.write(
            f'{{"info": {{}}, "licenses": [], "categories": {json.dumps(categories)},\n"annotations": ['
        )
        index = CocoIndex(file, names)
        yield index
        file.write(f'\n],\n"images": {json.dumps(index.images)}}}\n')
