"""A small rendered flight, to try the commands on and to test them against."""

from dataclasses import dataclass
from pathlib import Path

from skyspeck.core.files import output_folder
from skyspeck.core.progress import Progress, silent
from skyspeck.output.gis import gis_writer
from skyspeck.output.render.flight import FOCAL_LENGTH, Flight, Plan
from skyspeck.output.render.photo import save_with_pose
from skyspeck.output.table import open_table

TRUE_BOXES, TRUE_OBJECTS = "truth.csv", "truth.geojson"


@dataclass(frozen=True)
class Sample:
    photos: list[Path]
    objects: int


def sample(
    out: str | Path,
    *,
    lines: int = Plan.lines,
    photos: int = Plan.photos_a_line,
    seed: int = Plan.seed,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Sample:
    """Render `lines` flight lines of `photos` photos each into `out`, with every true box and position."""
    plan = Plan(lines, photos, seed=seed)
    names = [f"rendered_{number:04}.jpg" for number in range(1, lines * photos + 1)]
    folder = output_folder(out, "sample", (*names, TRUE_BOXES, TRUE_OBJECTS), overwrite)
    progress("building the scene", 0, None)
    flight = Flight(plan)
    with open_table(folder / TRUE_BOXES, ("object",)) as table:
        for done, (name, shot) in enumerate(zip(names, flight, strict=True), 1):
            save_with_pose(folder / name, shot.pixels, shot.recorded, FOCAL_LENGTH)
            table.write(name, 0, shot.truth, object=shot.objects)
            progress("rendering", done, len(names))
    with gis_writer(folder / TRUE_OBJECTS, {"object": int, "class": str}) as write:
        labels = [str(prop.label) for prop in flight.objects]
        write(flight.lonlat, {"object": range(len(labels)), "class": labels})
    return Sample([folder / name for name in names], len(flight.objects))
