"""Writing a labelled data set in another format."""

from dataclasses import dataclass
from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import output_folder, staged
from skyspeck.core.progress import Progress, silent
from skyspeck.datasets.dataset import Problem
from skyspeck.datasets.load import joined, load_splits
from skyspeck.datasets.naming import home_of
from skyspeck.jobs.saving import results_folder
from skyspeck.media.sources import RESULTS_MARK
from skyspeck.output.labels.conversion import TARGETS, losses, write_dataset


@dataclass(frozen=True)
class Conversion:
    folder: Path
    images: int
    objects: int
    losses: list[str]  # what the copy lacks, one line for each
    failures: list[Problem]  # the images that were left out


def convert(
    data: str | Path,
    to: str,
    out: str | Path | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Conversion:
    """Copy every split's images to `out`, with labels as yolo, coco or voc."""
    if to not in TARGETS:
        raise SkyspeckError(f"--to is {', '.join(TARGETS)}, not {to!r}")
    folder = output_folder(out, "convert", TARGETS[to].results, overwrite)
    splits = load_splits(data, progress)
    whole = joined(splits.values())
    image_folders = {sample.image.parent for sample in whole.samples}
    sources = {each.resolve() for each in (Path(data), *image_folders, *map(home_of, image_folders))}
    replaced = [(folder / name).resolve() for name in TARGETS[to].results]
    inside = any(map(folder.resolve().is_relative_to, sources))
    ours = out is not None and (not any(folder.glob("*")) or (folder / RESULTS_MARK).exists())
    if (inside and not ours) or any(old.is_relative_to(new) for old in sources for new in replaced):
        raise SkyspeckError(f"{folder} overlaps the data's own folders: give a new folder as --out")
    with results_folder(out, "convert", TARGETS[to].results, overwrite) as folder, staged(folder) as scratch:
        write_dataset(scratch, splits, to, progress)
        if inside:  # or the copy would be read as part of the original from now on
            (scratch / RESULTS_MARK).touch()
    objects = sum(whole.class_counts().values())
    return Conversion(folder, len(whole.samples), objects, losses(splits, to), whole.failures)
