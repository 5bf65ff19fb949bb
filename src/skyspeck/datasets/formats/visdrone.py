"""VisDrone DET: rows of `left,top,width,height,score,class,truncation,occlusion`, for labels and results."""

from pathlib import Path

from skyspeck.datasets.formats.labels import IGNORED, UNSCORED, Label, Labels, numbers, quoted, read_lines

CLASSES = (
    *("pedestrian", "people", "bicycle", "car", "van"),
    *("truck", "tricycle", "awning-tricycle", "bus", "motor"),
)
_NAMES: dict[float, str] = dict(enumerate((IGNORED, *CLASSES, UNSCORED)))


def read_visdrone(path: Path) -> Labels:
    return Labels(path).extend(read_lines(path), _label)


def _label(line: str) -> Label | None:
    # Spreadsheets save with semicolons, tabs or quotes, and the official files have trailing commas.
    separator = ";" if ";" in line else "," if "," in line else None
    fields = line.replace('"', "").rstrip(",; \t").split(separator)
    if fields == [""]:
        return None
    if not 6 <= len(fields) <= 8:
        raise ValueError(
            f"expected left,top,width,height,score,class,truncation,occlusion, not {quoted(line)}"
        )
    left, top, width, height, score, number = numbers(fields[:6])
    if number not in _NAMES:
        raise ValueError(f"class {number:g} is not one of VisDrone's 0 to 11")
    return Label((left, top, left + width, top + height), _NAMES[number], score == 0, False, score)
