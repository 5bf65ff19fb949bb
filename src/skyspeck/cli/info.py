"""`skyspeck info`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from skyspeck.cli import options
from skyspeck.cli.console import print_json, results
from skyspeck.cli.tables import print_table

if TYPE_CHECKING:
    from skyspeck.jobs.info import Info


def command(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A bundled model, a file, or an architecture: yolo11n+ilff.")
    ] = "aerial",
    json: options.Json = False,
) -> None:
    """Show a model's classes, terms of use and cost by layer."""
    from skyspeck.jobs.info import info

    about = info(model)
    if json:
        print_json(about.summary())
        return
    rows = (
        (layer.name, layer.kind, "x".join(map(str, layer.shape)), layer.parameters, f"{layer.gflops:.2f}")
        for layer in about.layers
    )
    print_table(("layer", "block", "output", "parameters", "GFLOPs"), rows)
    for name, value in _facts(about):
        results.print(f"{name:13}{value}", soft_wrap=True)


def _facts(about: Info) -> Iterator[tuple[str, str]]:
    yield "architecture", about.architecture
    yield "parameters", f"{about.parameters:,}"
    yield (
        "at 640x640",
        f"{about.gflops:.1f} GFLOPs, {about.memory_mb:.0f} MB of weights and tensors in float32",
    )
    if (card := about.card) is None:
        yield "classes", str(len(about.classes))
        return
    yield "classes", ", ".join(card.classes)
    if card.view.kind == "frames":
        yield "sees", f"whole frames, resized to {card.view.frame_size} pixels"
    else:
        yield "sees", f"windows, of frames about {card.view.frame_size} pixels wide"
    yield "threshold", f"{card.threshold:g}"
    yield "trained on", card.origin or "not recorded"
    yield from (("score", f"{name}: {value:g}") for name, value in card.scores.items())
    yield from (("terms", terms) for terms in card.terms)
