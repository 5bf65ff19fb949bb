"""`skyspeck.export`: a model in another format, checked against the original."""

import logging
import math
import re
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from skyspeck.core.errors import SkyspeckError, require_extra
from skyspeck.core.files import atomic_path, local_path, output_folder
from skyspeck.core.progress import Progress, silent
from skyspeck.jobs.saving import results_folder
from skyspeck.runtime.formats import SUFFIXES
from skyspeck.runtime.models import open_model
from skyspeck.runtime.runner import STRIDE, fixed_size

if TYPE_CHECKING:
    from skyspeck.nn.export.accuracy import Change
    from skyspeck.nn.export.agreement import Disagreement

logger = logging.getLogger(__name__)

COMPANIONS = {"onnx": (), "openvino": (".bin",), "ncnn": (".bin", ".json")}  # files beside the main one
SIDES = (64, 4096)
COMPARED_PHOTOS = 2


@dataclass(frozen=True)
class Export:
    path: Path  # what to give as --model
    precision: str  # float32, float16 or int8
    size: tuple[int, int] | None  # width and height, where they are fixed
    disagreement: Disagreement
    changes: dict[str, Change]  # "all", then by object size; empty without data


def export(
    model: str | Path,
    to: str = "onnx",
    *,
    out: str | Path | None = None,
    int8: bool = False,
    float16: bool = False,
    data: str | Path | None = None,
    size: str | tuple[int, int] | None = None,
    max_loss: float = 1.0,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Export:
    """Write `model` for "onnx", "openvino" or "ncnn", to a file or a folder.

    The export is run beside the original, and nothing is written if they disagree. Given labelled `data`,
    which `int8` needs, both are scored, and a loss of over `max_loss` points of AP is refused.
    `size`, as "1376x768" or a pair, fixes the input's width and height.
    """
    _check_options(to, int8, float16, data, max_loss)
    fixed = None if size is None else _input_size(size)
    out, names = _target(out, to)
    output_folder(out, "export", names, overwrite)  # refuse before the work, not after it
    for extra in ("train", to) if to != "onnx" else ("train",):
        require_extra(extra, f"export to {to}")
    from skyspeck.nn.export import accuracy, agreement, writing

    original = writing.open_original(model)
    card = original.runner.card
    fixed = fixed or fixed_size(original.runner)
    if fixed_size(original.runner) not in (None, fixed):
        raise SkyspeckError(f"{model} has a fixed size already: export from its .safetensors file")
    precision = "int8" if int8 else "float16" if float16 else original.precision
    if to == "ncnn" and not fixed:  # its converter keeps no shape free
        fixed = _input_size((card.view.frame_size, card.view.frame_size * 9 // 16))
    photos, scored = accuracy.split_data(data, card, progress) if data is not None else ([], None)

    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, f"model{SUFFIXES[to]}")
        progress("exporting", 0, None)
        writing.write_export(original, draft, to, precision, fixed, photos)
        runner = open_model(draft, "cpu")
        images = photos[:COMPARED_PHOTOS] or agreement.made_up_images()
        disagreement = agreement.check_agreement(original.runner, runner, images, precision)
        changes = accuracy.measure_changes(original.runner, runner, scored, progress) if scored else {}
        accuracy.check_changes(changes, max_loss)
        del runner  # Windows cannot delete the files that an engine has mapped
        with results_folder(out, "export", names, overwrite) as folder:
            _publish(draft, [folder / name for name in names])
    if to == "openvino" and precision == "int8" and not fixed:
        logger.warning(
            "In your own code, fix this model's shape before OpenVINO compiles it: see docs/export.md."
        )
    for term in card.terms:
        logger.info("The export inherits these terms: %s", term)
    return Export(folder / names[0], precision, fixed, disagreement, changes)


def _check_options(to: str, int8: bool, float16: bool, data: str | Path | None, max_loss: float) -> None:
    if to not in COMPANIONS:
        raise SkyspeckError(f"--to is one of {', '.join(COMPANIONS)}, not {to}")
    if int8 and float16:
        raise SkyspeckError("choose --int8 or --float16, not both")
    if int8 and to == "ncnn":
        raise SkyspeckError(
            "ncnn's INT8 needs its own tools, ncnn2table and ncnn2int8: export in float first"
        )
    if int8 and data is None:
        raise SkyspeckError("--int8 needs --data: labelled images, to calibrate on and to measure the loss")
    if not max_loss >= 0:
        raise SkyspeckError(f"--max-loss is a number of AP points from 0 up, not {max_loss}")


def _input_size(size: str | tuple[int, int]) -> tuple[int, int]:
    """Rounded up to the network's stride."""
    text = size if isinstance(size, str) else "x".join(map(str, size))
    match = re.fullmatch(r"([0-9]{1,5})(?:x([0-9]{1,5}))?", text.lower())
    sides = [int(side) for side in match.groups(match[1])] if match else [0]
    if not all(SIDES[0] <= side <= SIDES[1] for side in sides):
        raise SkyspeckError(f"--size is WIDTHxHEIGHT, each from {SIDES[0]} to {SIDES[1]}, not {text}")
    width, height = (math.ceil(side / STRIDE) * STRIDE for side in sides)
    return width, height


def _target(out: str | Path | None, to: str) -> tuple[str | Path | None, tuple[str, ...]]:
    """The folder and its files, the main one first. `out` is that file if it has the format's suffix."""
    name, suffix = f"model{SUFFIXES[to]}", Path(out or "").suffix.lower()
    if out is not None and suffix == SUFFIXES[to]:
        out, name = local_path(out).parent, Path(out).name
    elif suffix in SUFFIXES.values():
        raise SkyspeckError(f"--out for {to} is a folder or a {SUFFIXES[to]} file, not {out}")
    return out, (name, *(Path(name).with_suffix(companion).name for companion in COMPANIONS[to]))


def _publish(draft: Path, paths: list[Path]) -> None:
    """Every file is whole before any takes its name, and the first comes last."""
    with ExitStack() as files:
        for path in paths:
            written = draft.with_suffix(path.suffix.lower()).read_bytes()
            files.enter_context(atomic_path(path)).write_bytes(written)
